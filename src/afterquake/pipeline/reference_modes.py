"""The healthy modes that every later window is searched for."""

from collections.abc import Iterator, Sequence

import numpy as np

from afterquake.core.building import Building
from afterquake.core.measurement import Measurement
from afterquake.core.mode import Mode, TrackedMode
from afterquake.oma.automatic import identify_modes
from afterquake.pipeline.screen import Screened
from afterquake.pipeline.split import split
from afterquake.quality.shapes import WORST_SHAPE_ERROR
from afterquake.signals.sway import first_frequency
from afterquake.structure.builder import building_model
from afterquake.updating.sensitivity import Solution

MOST_MODES_A_DIRECTION = 10
MOST_IDENTIFICATIONS = 4
SAME_FREQUENCY, SAME_SHAPE, ALIKE_SHAPE = 0.02, 0.9, 0.6
WANDERING = 0.04
MODEL_DAMPING = 0.05


def reference_modes(samples: Sequence[Screened], building: Building) -> tuple[Mode, ...]:
    """Identify modes in a few samples, and keep the set that the other samples bear out best."""
    cleanest = sorted(samples, key=lambda sample: (-len(sample.measurement.sensors), bool(sample.event)))
    tried = 2 * MOST_IDENTIFICATIONS if cleanest[0].event else MOST_IDENTIFICATIONS
    most = MOST_MODES_A_DIRECTION * len({sensor.axis for sensor in building.sensors if sensor.floor} - {"z"})
    sets = [_identified(sample, building)[:most] for sample in cleanest[:tried]]
    sets = sorted(sets, key=lambda modes: -len(modes))[:MOST_IDENTIFICATIONS]
    merit = 0.0
    best: tuple[Mode, ...] = ()
    for modes in sets:
        # Tracking is the costly part, and in ambient vibration most sets are the same modes again.
        if modes and (cleanest[0].event or not all(any(_repeats(mode, kept) for kept in best) for mode in modes)):
            merit, best = max((merit, best), _confirmed(modes, samples, building), key=lambda pair: pair[0])
    return best


def model_modes(building: Building) -> tuple[Mode, ...]:
    """Where nothing healthy was recorded."""
    solution = Solution.of(building_model(building))
    seen = solution.model.sensor_map.any(1)
    return tuple(
        Mode(float(np.exp(log)), 0.0, MODEL_DAMPING, np.where(seen, shape / shape[abs(shape).argmax()], np.nan))
        for log, shape in zip(solution.log_frequencies[: min(4, building.storeys)], solution.seen, strict=False)
        if shape.any()
    )


def _identified(sample: Screened, building: Building) -> list[Mode]:
    measurement = split(sample.measurement, building, None, ()).measurement
    above = measurement.above
    if not above.any():
        return []
    values = measurement.acceleration
    ground = measurement.ground()
    rows = [building.sensors.index(sensor) for sensor in measurement.sensors if sensor.floor]
    modes = []
    for mode in identify_modes(values[above], measurement.sample_rate, ground=ground):
        shape = np.full(len(building.sensors), np.nan)
        shape[rows] = mode.shape if measurement.synchronised else np.nan
        modes.append(Mode(mode.frequency, mode.frequency_sd, mode.damping, shape))
    if sample.event and len(ground):
        modes += _missed_first_modes(measurement, building, modes)
    return sorted(modes, key=lambda mode: mode.frequency)


def _missed_first_modes(measurement: Measurement, building: Building, found: list[Mode]) -> Iterator[Mode]:
    """In a real earthquake the first mode can wander too much to give a stable pole, and still be the plainest peak."""
    for axis in "xy":
        along = sorted((each for each in measurement.sensors if each.axis == axis), key=lambda each: each.floor)
        if len(along) < 2 or along[0].floor or not along[-1].floor:
            continue
        top, ground = (measurement.acceleration[measurement.sensors.index(each)] for each in (along[-1], along[0]))
        frequency = first_frequency(top, ground, measurement.sample_rate, building.storeys)
        sway = [(each.axis == axis) * each.floor / along[-1].floor for each in building.sensors]
        shape = np.where([each.floor and each in measurement.sensors for each in building.sensors], sway, np.nan)
        row = building.sensors.index(along[-1])
        if not any(mode.frequency < 1.15 * frequency and abs(mode.shape[row]) > 0.5 for mode in found):
            yield Mode(frequency, 0.0, MODEL_DAMPING, shape)


def _confirmed(modes: list[Mode], samples: Sequence[Screened], building: Building) -> tuple[float, tuple[Mode, ...]]:
    """The modes that most samples show, as their medians; and the set's merit, in which low modes count most."""
    segments = [split(sample.measurement, building, sample.event, modes).modes for sample in samples]
    kept: list[Mode] = []
    merit = 0.0
    for row, mode in enumerate(modes):
        found = [each for seen in segments if seen and (each := seen[row]) and _alike(each, mode)]
        if 2 * len(found) < len(samples):
            continue
        logs = np.log([each.frequency for each in found])
        # The lowest mode may wander with the shaking. A higher one that does is some peak or other each time.
        if not kept or np.median(abs(logs - np.median(logs))) < WANDERING:
            kept.append(_typical(found))
            merit += len(found) * (1 + 20 / mode.frequency)
    return merit, tuple(sorted(kept, key=lambda mode: mode.frequency))


def _repeats(mode: Mode, kept: Mode) -> bool:
    return abs(mode.frequency / kept.frequency - 1) < SAME_FREQUENCY and mode.mac(kept) > SAME_SHAPE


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
    return Mode(float(frequency), float(sd / np.sqrt(len(found))), float(damping), parts[0], quadrature=parts[1])
