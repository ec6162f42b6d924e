"""Learning the healthy building."""

import logging
import zipfile
from collections.abc import Iterator
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

import numpy as np

from afterquake.api.inputs import PathLike, Reference, as_list, as_reference
from afterquake.errors import InputError
from afterquake.methods import method_named
from afterquake.nouns.baseline import Baseline, building_of
from afterquake.nouns.building import Building
from afterquake.nouns.mode import Mode
from afterquake.nouns.record import Record
from afterquake.parallel import one_blas_thread, ordered_map
from afterquake.pipeline.learn import SHORTEST_EARTHQUAKE_SECONDS, Lesson, baseline_from, lesson_of
from afterquake.pipeline.reference import model_modes, reference_modes
from afterquake.pipeline.screen import screen
from afterquake.pipeline.windows import with_tail_joined
from afterquake.readers.sources import Source, find_sources, read_chunks
from afterquake.store.baseline_file import MANIFEST, is_baseline, save_baseline

SAMPLES = 8  # windows that the reference modes come from

log = logging.getLogger("afterquake")


def learn(
    building: Reference,
    healthy: Any = (),
    *,
    method: str | None = None,
    out: PathLike | None = None,
    simulations: int | None = None,
    epochs: int | None = None,
) -> Baseline:
    """Learn from one healthy record or a list of them: paths, arrays, streams or records.

    A baseline in place of the building is extended, by its own method. The default method is `modal`.
    """
    reference = as_reference(building)
    earlier = reference if isinstance(reference, Baseline) else None
    described = building_of(reference)
    method = method or (earlier.method if earlier else "modal")
    given = {name: value for name, value in (("simulations", simulations), ("epochs", epochs)) if value is not None}
    _check(described, earlier, method, given, None if out is None else Path(out))
    inputs = as_list(healthy)
    if absent := [each for each in inputs if isinstance(each, str | Path) and not Path(each).exists()]:
        raise InputError(f"{absent[0]}: there is no such file or folder. Check the path.")
    sources = find_sources(inputs, described) if inputs else []
    if not sources and (earlier or method != "cvae"):
        raise InputError("No healthy record was given. Name one or more, of a minute or longer.")

    failures: list[str] = []
    with one_blas_thread():
        samples, tasks = _sampled(sources, described, method, failures)
        modes = earlier.modes if earlier and earlier.observations else _modes(samples, described, method, failures)
        results = ordered_map(partial(_lessons, described, method, modes), tasks, "Learning")
        lessons = list(chain.from_iterable(_noting_failures(results, failures)))
        if 2 * len(failures) > len(sources):
            raise InputError(failures[0])
        for failure in failures:
            log.warning(f"Left out {failure}")
        baseline = baseline_from(
            lessons, described, method, modes, (earlier.options if earlier else {}) | given, earlier
        )
    if out is not None:
        save_baseline(baseline, out)
    return baseline


def _check(
    building: Building, earlier: Baseline | None, method: str, options: dict[str, int], out: Path | None
) -> None:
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
    if out and out.exists() and out.stat().st_size and not _may_replace(out):
        raise InputError(
            f"{out}: exists and is not a baseline, so it was left as it is. Choose another name for --out."
        )


def _may_replace(path: Path) -> bool:
    """A baseline, or what is left of one."""
    if path.is_dir() or not is_baseline(path):
        return False
    try:
        with zipfile.ZipFile(path) as archive:
            return MANIFEST in archive.namelist()
    except zipfile.BadZipFile:
        return True


def _pieces(source: Source, building: Building, method: str) -> Iterator[Record]:
    seconds = method_named(method).HEALTHY_WINDOW_SECONDS
    return with_tail_joined(read_chunks(source, building, seconds), seconds)


def _sampled(
    sources: list[Source], building: Building, method: str, failures: list[str]
) -> tuple[list[Record], Iterator[Source | Record]]:
    """The first windows of a few sources; and all the work, in which those come cut already, to be read once."""
    chosen = set(np.linspace(0, len(sources) - 1, min(SAMPLES, len(sources))).astype(int).tolist())
    samples: list[Record] = []
    work: list[Iterator[Source | Record]] = []
    for index, source in enumerate(sources):
        if index in chosen:
            pieces = _until_failure(_pieces(source, building, method), failures)
            head = list(islice(pieces, SAMPLES // len(chosen)))
            samples += head
            work.append(chain(head, pieces))
        else:
            work.append(iter([source]))
    return samples, chain.from_iterable(work)


def _until_failure(pieces: Iterator[Record], failures: list[str]) -> Iterator[Record]:
    try:
        yield from pieces
    except InputError as error:
        failures.append(str(error))


def _modes(samples: list[Record], building: Building, method: str, failures: list[str]) -> tuple[Mode, ...]:
    if not samples:
        if failures:
            raise InputError(failures[0])
        return model_modes(building)
    longest = max(samples, key=lambda sample: sample.duration)
    if longest.duration < SHORTEST_EARTHQUAKE_SECONDS:
        raise InputError(
            f"{longest.name}: too short to learn from, at {longest.duration:.3g} s. Give a minute or more."
        )
    screened = [screen(sample, building) for sample in samples]
    modes = reference_modes(screened, building)
    if not modes and method == "modal":
        faults = " ".join(problem.detail for problem in screened[0].problems[:3])
        raise InputError(
            f"{longest.name}: no mode of the building shows in {longest.duration:.3g} s. The record is too short, or "
            f"too quiet for these sensors. Give a longer or a stronger one. {faults}".strip()
        )
    return modes


def _lessons(
    building: Building, method: str, modes: tuple[Mode, ...], task: Source | Record
) -> tuple[list[Lesson], list[str]]:
    failures: list[str] = []
    pieces = [task] if isinstance(task, Record) else _until_failure(_pieces(task, building, method), failures)
    return [lesson_of(piece, building, method, modes) for piece in pieces], failures


def _noting_failures(results: Iterator[tuple[list[Lesson], list[str]]], failures: list[str]) -> Iterator[list[Lesson]]:
    for lessons, failed in results:
        failures += failed
        yield lessons
