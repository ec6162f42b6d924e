"""Learning the healthy building."""

import logging
from functools import partial
from pathlib import Path
from typing import Any

from afterquake.api.healthy import HealthyRecords
from afterquake.api.inputs import PathLike, Reference, as_list, as_reference
from afterquake.core.baseline import Baseline, building_of
from afterquake.core.building import Building
from afterquake.core.mode import Mode
from afterquake.errors import InputError
from afterquake.methods import method_named
from afterquake.parallel import one_blas_thread
from afterquake.pipeline.healthy_window import SHORTEST_EARTHQUAKE_SECONDS, healthy_window
from afterquake.pipeline.learn import baseline_from
from afterquake.pipeline.reference_modes import model_modes, reference_modes
from afterquake.readers.sources import Source, find_sources
from afterquake.store.baseline_file import baseline_output, save_baseline

log = logging.getLogger("afterquake")


def learn(
    building: Reference,
    healthy: Any = (),
    *,
    method: str | None = None,
    out: PathLike | None = None,
    simulations: int | None = None,
    epochs: int | None = None,
    force: bool = False,
) -> Baseline:
    """Learn the healthy building.

    Parameters
    ----------
    building
        A building or its file. A baseline in its place is extended, by its own method; with no healthy records it is
        only written again, in the current format.
    healthy
        One record or a list of them: paths, arrays, streams or `Record`s.
    method
        "modal" (the default), "cvae" or "kdme".
    out
        Where to write the baseline. It replaces only a baseline of a building of the same name.
    simulations, epochs
        For "cvae": how many earthquakes to simulate, and how long to train.
    force
        Let `out` replace any file.
    """
    reference = as_reference(building)
    earlier = reference if isinstance(reference, Baseline) else None
    described = building_of(reference)
    method = method or (earlier.method if earlier else "modal")
    given = {name: value for name, value in (("simulations", simulations), ("epochs", epochs)) if value is not None}
    _check(described, earlier, method, given)
    if out is not None:
        baseline_output(Path(out), described, force).check()
    inputs = as_list(healthy)
    if absent := [each for each in inputs if isinstance(each, str | Path) and not Path(each).exists()]:
        raise InputError(f"{absent[0]}: there is no such file or folder. Check the path.")
    sources = find_sources(inputs, described) if inputs else []
    if sources or (method == "cvae" and not earlier):
        with one_blas_thread():
            baseline = _learnt(sources, described, method, (earlier.options if earlier else {}) | given, earlier)
    elif earlier and out and not (inputs or given):
        log.warning("No healthy record was given, so the baseline is only written again, in the current format.")
        baseline = earlier
    else:
        raise InputError("No healthy record was given. Name one or more, of a minute or longer.")
    if out is not None:
        save_baseline(baseline, out, force=force)
    return baseline


def _learnt(
    sources: list[Source], building: Building, method: str, options: dict[str, int], earlier: Baseline | None
) -> Baseline:
    records = HealthyRecords(sources, building, method_named(method).HEALTHY_WINDOW_SECONDS, method == "modal")
    modes = earlier.modes if earlier and earlier.observations else _modes(records, building, method)
    windows = list(records.observed(partial(healthy_window, building=building, method=method, modes=modes)))
    if 2 * len(records.failures) > len(sources):
        raise InputError(records.failures[0])
    for failure in records.failures:
        log.warning(f"Left out {failure}")
    return baseline_from(windows, building, method, modes, options, earlier, records.passed_over)


def _check(building: Building, earlier: Baseline | None, method: str, options: dict[str, int]) -> None:
    method_named(method)
    if earlier and method != earlier.method:
        raise InputError(f"This baseline was learnt by {earlier.method}. For {method}, start from the building file.")
    for name, value in options.items():
        if method != "cvae":
            raise InputError(f"--{name} belongs to --method cvae. Leave it out, or choose that method.")
        if value < 1:
            raise InputError(f"--{name} must be 1 or more, not {value}.")
    if not any(sensor.floor and sensor.axis != "z" for sensor in building.sensors):
        raise InputError(f"{building.name}: no horizontal sensor is above the ground, so there is nothing to learn.")


def _modes(records: HealthyRecords, building: Building, method: str) -> tuple[Mode, ...]:
    if not records.samples:
        if records.failures:
            raise InputError(records.failures[0])
        return model_modes(building)
    samples, screened = zip(*records.samples, strict=True)
    longest = max(samples, key=lambda sample: sample.duration)
    if longest.duration < SHORTEST_EARTHQUAKE_SECONDS:
        raise InputError(
            f"{longest.name}: too short to learn from, at {longest.duration:.3g} s. Give a minute or more."
        )
    modes = reference_modes(screened, building)
    if not modes and method == "modal":
        faults = " ".join(problem.detail for problem in screened[0].problems[:3])
        raise InputError(
            f"{longest.name}: no mode of the building shows in {longest.duration:.3g} s. The record is too short, or "
            f"too quiet for these sensors. Give a longer or a stronger one. {faults}".strip()
        )
    return modes
