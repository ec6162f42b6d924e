from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import afterquake
from afterquake.pipeline.assess import measure_record
from afterquake.pipeline.match import match_channels
from afterquake.quality.signal_checks import check_signals
from afterquake.readers.building_file import read_building
from afterquake.response.event import find_event
from afterquake.response.measure import measure_shaking
from benchmarks.suites.imperial_county import BUILDING, FLOOR_1, published
from benchmarks.suites.painter_street import BRIDGE, COLUMN_HEIGHT, agency_displacements


@pytest.mark.parametrize("name", ["petrolia_25apr1992", "nc73821036"])
def test_painter_street_displacement_is_the_agencys(data, name):
    path = data / "structures" / "painter-street-bridge" / f"{name}_ce89324p.zip"
    theirs = agency_displacements(path)
    (drift,) = measure_record(afterquake.read(path, BRIDGE), BRIDGE).drifts
    assert drift.peak * COLUMN_HEIGHT == pytest.approx(np.abs(theirs["7"] - theirs["3"]).max(), rel=0.1)


def test_the_shake_table_frame_has_sound_sensors_and_stays_under_its_limit(data):
    building = read_building(Path(__file__).parents[2] / "examples" / "ncree-frame.toml")
    measurement = match_channels(afterquake.read(data / "damage" / "ncree-frame" / "Case1.xlsx", building), building)
    for first in range(0, 120, 30):
        assert check_signals(measurement.between(first, first + 30)) == ()
    shaking = measure_shaking(measurement, building, find_event(measurement, building))
    assert shaking.event.steady
    assert not shaking.exceeded
    assert shaking.unmeasured is None
    # Twice the motion would have passed the limit, and nothing at the ground could have shown it.
    doubled = replace(measurement, acceleration=2 * measurement.acceleration)
    assert measure_shaking(doubled, building, find_event(doubled, building)).unmeasured


def test_imperial_county_drifted_most_in_its_ground_storey_and_at_its_east_end(data):
    folder = data / "damage" / "imperial-county"
    drifts = measure_record(afterquake.read(folder, BUILDING), BUILDING).drifts
    along, across = (max((one for one in drifts if one.direction == axis), key=lambda one: one.peak) for axis in "xy")
    assert (along.storey, across.storey, across.side) == (1, 1, "+x")
    assert along.displacement == pytest.approx(np.abs(published(FLOOR_1, folder)).max(), rel=0.1)
