"""The healthy modes that every later window is searched for."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import chain

import numpy as np

from afterquake.core.building import Building
from afterquake.core.measurement import Measurement
from afterquake.core.mode import FUNDAMENTALS, Mode, TrackedMode
from afterquake.oma.automatic import building_modes
from afterquake.oma.tracking.soil import ON_ROCK, sway_of
from afterquake.oma.tracking.twins import along_the_axes
from afterquake.pipeline.screen import Screened
from afterquake.pipeline.split import split
from afterquake.quality.shapes import WORST_SHAPE_ERROR
from afterquake.signals.gaps import bridge_gaps
from afterquake.signals.sway import first_frequency
from afterquake.structure.builder import building_model
from afterquake.updating.sensitivity import Solution

MOST_MODES_A_DIRECTION = 10
MOST_EARTHQUAKES_TRIED = 4
MANY_WINDOWS = 6  # of so many that agree, it is enough to track the modes in every other one
SAME_FREQUENCY = 0.02
FAITHFUL_SHAPE, SAME_SHAPE, ALIKE_SHAPE = 0.98, 0.9, 0.6  # MAC
WANDERING = 0.04
MODEL_DAMPING = 0.05
LEVELLED_BY = 32  # channels at most


def reference_modes(samples: Sequence[Screened], building: Building) -> tuple[Mode, ...]:
    """Identify the healthy modes from a few windows, and keep those that the windows bear out.

    Ambient windows are pooled, since a longer record and more kinds of load show more modes. Earthquakes are not:
    each softens the building by its own amount, and one with its ground motion is enough.

    Parameters
    ----------
    samples : sequence of Screened
        Healthy windows, spread over the healthy data.
    building : Building

    Returns
    -------
    tuple of Mode
        By rising frequency. Shapes follow the building's sensors.
    """
    cleanest = min(samples, key=lambda sample: (-len(sample.measurement.sensors), _is_earthquake(sample)))
    shaken = _is_earthquake(cleanest)
    alike = [sample for sample in samples if _is_earthquake(sample) == shaken]
    parts = [_horizontal(sample) for sample in alike]
    most = MOST_MODES_A_DIRECTION * len({sensor.axis for sensor in building.sensors if sensor.floor} - {"z"})
    own = _identified([_horizontal(cleanest)], building)
    if on_soil := not shaken and _stands_on_soil(cleanest, own, building):
        # With the base's motion as input, some of the modes found would be those of a footing that cannot sway.
        parts = [part.without([sensor.channel for sensor in part.sensors if not sensor.floor]) for part in parts]
    sets = [
        own if sample is cleanest and not on_soil else _identified([part], building)
        for sample, part in zip(alike, parts, strict=True)
    ]
    if shaken:
        sets = [_with_first_modes(modes, part, building)[:most] for modes, part in zip(sets, parts, strict=True)]
        tried = [
            (modes, _tracked(modes, samples, building)) for modes in sorted(sets, key=len)[-MOST_EARTHQUAKES_TRIED:]
        ]
        modes, tracked = max(tried, key=lambda pair: _merit(pair[1]))
    else:
        agreeing = _agreeing(parts, sets)
        modes, sets = _identified([parts[n] for n in agreeing], building)[:most], [sets[n] for n in agreeing]
        tracked = _tracked(modes, [alike[n] for n in agreeing[:: 1 + len(agreeing) // MANY_WINDOWS]], building)
    kept: list[Mode] = []
    for mode, found, votes in zip(modes, tracked, _votes(modes, sets), strict=True):
        # Tracking blends some close modes, and seldom finds others. They must still be known as they are.
        # The lowest stand on the pooled windows alone: two sways at one frequency have other shapes in each window.
        repeated = votes > max(len(sets) / 2, 1) if shaken else votes > 1 or len(kept) < FUNDAMENTALS < len(sets)
        if found and (shaken or _is_faithful(_typical(found), mode)):
            kept.append(_typical(found))
        elif found:
            kept.append(_with_footing(mode, _typical(found)))
        elif repeated:
            kept.append(replace(mode, from_ground=shaken and not cleanest.measurement.above.all()))
    return tuple(sorted(kept, key=lambda mode: mode.frequency))


def model_modes(building: Building) -> tuple[Mode, ...]:
    """Where nothing healthy was recorded."""
    solution = Solution.of(building_model(building))
    seen = solution.model.sensor_map.any(1)
    return tuple(
        Mode(float(np.exp(log)), 0.0, MODEL_DAMPING, np.where(seen, shape / shape[abs(shape).argmax()], np.nan))
        for log, shape in zip(solution.log_frequencies[: min(4, building.storeys)], solution.seen, strict=False)
        if shape.any()
    )


def _is_earthquake(sample: Screened) -> bool:
    return bool(sample.event and not sample.event.steady)


def _stands_on_soil(sample: Screened, modes: list[Mode], building: Building) -> bool:
    if sample.measurement.above.all():
        return False
    tracked = _tracked(modes[: 2 * FUNDAMENTALS], [sample], building)
    sways = [sway_of(found[0], building.sensors) for found in tracked if found]
    return 2 * sum(sway > ON_ROCK for sway in sways) > len(sways)


def _with_footing(identified: Mode, tracked: Mode) -> Mode:
    """Only tracking gives a shape its entries at the footing."""
    scale = np.nansum(identified.shape**2) / (np.nansum(identified.shape * tracked.shape) or 1)
    shape = np.where(np.isnan(identified.shape), scale * tracked.shape, identified.shape)
    return replace(identified, shape=shape, from_ground=tracked.from_ground)


def _horizontal(sample: Screened) -> Measurement:
    return sample.measurement.without([sensor.channel for sensor in sample.measurement.sensors if sensor.axis == "z"])


def _identified(parts: list[Measurement], building: Building) -> list[Mode]:
    sizes = [np.nanstd(part.acceleration[:: 1 + len(part.sensors) // LEVELLED_BY], axis=1).mean() for part in parts]

    def levelled() -> Iterator[Measurement]:
        """To the first one's size."""
        yield parts[0]
        for part, size in zip(parts[1:], sizes[1:], strict=True):
            yield replace(part, acceleration=part.acceleration * (sizes[0] / size))

    modes = building_modes(levelled, building) if parts[0].above.any() else ()
    if parts[0].synchronised:
        return along_the_axes(modes, building.sensors)
    return [replace(mode, shape=np.nan * mode.shape) for mode in modes]


def _agreeing(parts: list[Measurement], sets: list[list[Mode]]) -> list[int]:
    """The largest group of like windows whose lowest modes are the same. One may be damaged, or have a bad sensor."""

    def agree(one: int, other: int) -> bool:
        first, second = ((part.sensors, part.sample_rate, part.synchronised) for part in (parts[one], parts[other]))
        repeated = [any(_repeats(mode, each) for each in sets[other]) for mode in sets[one][:FUNDAMENTALS]]
        return first == second and 2 * sum(repeated) >= len(repeated)

    groups = [[other for other in range(len(sets)) if agree(one, other)] for one in range(len(sets))]
    return groups[max(range(len(sets)), key=lambda n: (bool(sets[n]), len(parts[n].sensors), len(groups[n])))]


def _votes(modes: list[Mode], sets: list[list[Mode]]) -> list[int]:
    """How many of the sets hold each mode. One mode of a set speaks only for the nearest."""
    votes = [0] * len(modes)
    for each in chain(*sets):
        if like := [row for row, mode in enumerate(modes) if _repeats(each, mode)]:
            votes[min(like, key=lambda row: abs(modes[row].frequency - each.frequency))] += 1
    return votes


def _with_first_modes(modes: list[Mode], measurement: Measurement, building: Building) -> list[Mode]:
    """In a real earthquake the first mode can wander too much to give a stable pole, and still be the plainest peak."""
    added = []
    for axis in "xy" if measurement.synchronised else "":
        along = sorted((each for each in measurement.sensors if each.axis == axis), key=lambda each: each.floor)
        if len(along) < 2 or along[0].floor or not along[-1].floor:
            continue
        top, ground = bridge_gaps(measurement.acceleration[[measurement.sensors.index(along[n]) for n in (-1, 0)]])
        frequency = first_frequency(top, ground, measurement.sample_rate, building.storeys)
        sway = [(each.axis == axis) * each.floor / along[-1].floor for each in building.sensors]
        shape = np.where([each.floor and each in measurement.sensors for each in building.sensors], sway, np.nan)
        row = building.sensors.index(along[-1])
        if not any(mode.frequency < 1.15 * frequency and abs(mode.shape[row]) > 0.5 for mode in modes):
            added.append(Mode(frequency, 0.0, MODEL_DAMPING, shape))
    return sorted(modes + added, key=lambda mode: mode.frequency)


def _tracked(modes: list[Mode], samples: Sequence[Screened], building: Building) -> list[list[TrackedMode]]:
    """Each mode as the samples show it; nothing for one that most of them do not."""
    tracked = [split(sample.measurement, building, sample.event, modes).modes for sample in samples if modes]
    confirmed: list[list[TrackedMode]] = []
    for row, mode in enumerate(modes):
        found = [each for seen in tracked if seen and (each := seen[row]) and _alike(each, mode)]
        logs = np.log([each.frequency for each in found])
        # The lowest mode may wander with the shaking. A higher one that does is some peak or other each time.
        seen = 2 * len(found) >= len(samples) and (
            not any(confirmed) or np.median(abs(logs - np.median(logs))) < WANDERING
        )
        confirmed.append(found if seen else [])
    return confirmed


def _merit(confirmed: list[list[TrackedMode]]) -> float:
    """Low modes count most."""
    return sum(1 + 20 / each.frequency for each in chain(*confirmed))


def _repeats(mode: Mode, kept: Mode) -> bool:
    return abs(mode.frequency / kept.frequency - 1) < SAME_FREQUENCY and mode.mac(kept) > SAME_SHAPE


def _is_faithful(tracked: Mode, identified: Mode) -> bool:
    return (
        abs(tracked.frequency / identified.frequency - 1) < SAME_FREQUENCY and tracked.mac(identified) > FAITHFUL_SHAPE
    )


def _alike(found: TrackedMode, known: Mode) -> bool:
    sound = found.shape_error < WORST_SHAPE_ERROR or not np.isfinite(found.shape + known.shape).any()
    near = abs(np.log(found.frequency / known.frequency)) < 0.25
    return bool(sound and near and found.mac(known) > ALIKE_SHAPE)


def _typical(found: list[TrackedMode]) -> Mode:
    frequency, sd, damping = np.median([(mode.frequency, mode.frequency_sd, mode.damping) for mode in found], axis=0)
    fullest = max(found, key=lambda mode: np.isfinite(mode.shape).sum()).shape
    parts = np.full((2, len(fullest)), np.nan)
    if (used := np.isfinite(fullest)).any():
        shapes = np.array([(mode.shape, mode.quadrature) for mode in found if np.isfinite(mode.shape[used]).all()])[
            :, :, used
        ]
        scales = np.sign(shapes[:, 0] @ fullest[used]) / np.linalg.norm(shapes[:, 0], axis=1)
        parts[:, used] = np.median(shapes * scales[:, None, None], axis=0)
        parts /= parts[0, np.nanargmax(abs(parts[0]))]
    head = float(frequency), float(sd / np.sqrt(len(found))), float(damping)
    return Mode(
        *head, parts[0], quadrature=parts[1], from_ground=2 * sum(mode.from_ground for mode in found) > len(found)
    )
