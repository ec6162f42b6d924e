import json
from dataclasses import replace

import numpy as np
import pytest

from afterquake.core.building import Building, Sensor
from afterquake.core.measurement import Measurement
from afterquake.pipeline.histories import frequency_track
from afterquake.quality.polarity import check_against_ground
from afterquake.quality.signal_checks import check_signals
from afterquake.response.event import find_event
from afterquake.response.measure import measure_shaking
from afterquake.response.stiffness import follow_stiffness
from tests.kit.histories import earthquake, linear

QUAKE = linear(earthquake(30, 4.0, 50.0, before=15, lasts=20, after=15), 50.0).acceleration


def odd_record(seed):
    """Any layout, length and rate, with gaps, dead channels and offsets."""
    rng = np.random.default_rng(seed)
    floors = rng.integers(0, 6, rng.integers(1, 7))
    sensors = tuple(
        Sensor(
            str(row),
            int(floor),
            rng.choice(list("xxxyz")),
            position=tuple(rng.integers(-9, 9, 2)) if seed % 2 else None,
        )
        for row, floor in enumerate(floors)
    )
    first = rng.choice([0, 800, 900])
    values = QUAKE[floors, first : first + rng.choice([3, 40, 130, 600, 2500, 2500])] * rng.choice([1e-6, 1, 1, 100])
    for row in values:
        start = rng.integers(len(row))
        row[start * rng.integers(2) : start + rng.choice([0, 0, 0, 1, 30, 9999])] = rng.choice([np.nan, np.nan, 0.0])
        row += rng.choice([0, 9.81])
    rate = float(rng.choice([1, 5, 20, 50, 50, 119.88, 1000]))
    building = Building("Odd", 5, sensors, (3.0,) * 5 if seed % 5 else None, acceleration_limit=[None, 2.0][seed % 2])
    return Measurement(sensors, values, rate, synchronised=bool(seed % 7)), building


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("screened", [True, False])
def test_odd_records_give_finite_answers(screened):
    events = 0
    for seed in range(150):
        measurement, building = odd_record(seed)
        problems = check_signals(measurement)
        if screened:
            measurement = measurement.without([problem.channel for problem in problems if problem.excluded])
        if event := find_event(measurement, building):
            events += 1
            assert 0 <= event.onset <= event.strong_end <= event.end <= measurement.duration, seed
            check_against_ground(measurement)
            shaking = measure_shaking(measurement, building, event)
            tracks = [
                vars(replace(track, times=list(track.times), frequencies=list(track.frequencies)))
                for track in map(frequency_track, follow_stiffness(measurement, building, event))
            ]
            json.dumps([shaking.to_dict(), [vars(drift) for drift in shaking.drifts], tracks], allow_nan=False)
    assert events > 30
