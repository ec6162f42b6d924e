"""From healthy windows to a baseline."""

import hashlib
import logging
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from afterquake.errors import CannotSay, InputError
from afterquake.methods import method_named
from afterquake.nouns.baseline import Baseline, Spectrum
from afterquake.nouns.building import Building
from afterquake.nouns.evidence import Observation
from afterquake.nouns.mode import Mode
from afterquake.nouns.record import Record
from afterquake.nouns.shaking import FELT_RMS
from afterquake.pipeline.healthy_range import range_of
from afterquake.pipeline.screen import screen, window_of
from afterquake.pipeline.spectrum import FREQUENCIES, spectrum_of
from afterquake.pipeline.steps import lasting_step

SHORTEST_AMBIENT_SECONDS, SHORTEST_EARTHQUAKE_SECONDS = 30.0, 8.0
MOST_WARNINGS = 10

log = logging.getLogger("afterquake")


@dataclass(frozen=True, eq=False)
class Lesson:
    """What one healthy window gave."""

    name: str
    digest: str
    observation: Observation | None = None
    frequencies: tuple[float, ...] = ()
    spectrum: Spectrum | None = None
    faults: frozenset[str] = frozenset()  # the channels that were left out
    remark: str = ""  # why, or why there is no observation
    warnings: tuple[str, ...] = ()  # of the reader


def lesson_of(record: Record, building: Building, method: str, modes: Sequence[Mode]) -> Lesson:
    name = f"{record.name} at {record.start:.0f} s" if record.start else record.name
    lesson = Lesson(
        name,
        hashlib.sha256(np.ascontiguousarray(record.values[:, ::16]).data).hexdigest()[:20],
        warnings=record.warnings,
    )
    screened, window = window_of(screen(record, building), building, modes)
    shaken = screened.event or window.amplitude > FELT_RMS
    if record.duration < (SHORTEST_EARTHQUAKE_SECONDS if shaken else SHORTEST_AMBIENT_SECONDS):
        return replace(lesson, remark=f"too short, at {record.duration:.3g} s. Give a minute or more.")
    horizontal = {sensor.channel for sensor in building.sensors if sensor.axis != "z"}
    faults = [problem for problem in screened.problems if problem.excluded and problem.channel in horizontal]
    lesson = replace(
        lesson,
        faults=frozenset(problem.channel for problem in faults),
        remark=" ".join(dict.fromkeys(problem.detail for problem in faults)),
    )
    if not window.sightings:
        return replace(lesson, remark=f"no horizontal sensor above the ground is working. {lesson.remark}")
    try:
        observation = method_named(method).observe(window)
    except CannotSay as reason:
        return replace(lesson, remark=str(reason))
    calm = not window.sightings[0].shaken
    frequencies = tuple(mode.frequency if mode and calm else np.nan for mode in window.modes)
    return replace(lesson, observation=observation, frequencies=frequencies, spectrum=spectrum_of(window))


def baseline_from(
    lessons: Iterable[Lesson],
    building: Building,
    method: str,
    modes: tuple[Mode, ...],
    options: dict[str, int],
    earlier: Baseline | None,
) -> Baseline:
    taken = list(lessons)
    kept = list(_sound(taken, set(earlier.sources) if earlier else set()))
    if taken and not kept and not (earlier and all(lesson.digest in earlier.sources for lesson in taken)):
        raise InputError(f"Nothing could be learnt. {taken[0].name}: {taken[0].remark}")
    observations = [lesson.observation for lesson in kept if lesson.observation]
    if all(observation.time is not None for observation in observations):
        kept.sort(key=lambda lesson: (lesson.observation and lesson.observation.time) or 0)
    if step := lasting_step(
        [lesson.frequencies for lesson in kept], [mode.frequency for mode in modes] if earlier else None
    ):
        log.warning(
            f"The healthy data hold a lasting step: the frequencies change by {step[1]:+.1%} from {kept[step[0]].name} "
            "on. If the building was damaged or altered then, learn again from one side of that step only."
        )
    observations = [
        *(earlier.observations if earlier else ()),
        *(each.observation for each in kept if each.observation),
    ]
    if all(observation.time is not None for observation in observations):
        observations.sort(key=lambda observation: observation.time or 0)
    return Baseline(
        building,
        method,
        modes,
        observations,
        method_named(method).fit(building, observations, options),
        (earlier and earlier.spectrum) or _typical([lesson.spectrum for lesson in kept if lesson.spectrum]),
        (*(earlier.sources if earlier else ()), *(lesson.digest for lesson in kept)),
        options,
        sum(observation.duration for observation in observations),
        range_of(method, observations, len(modes)),
    )


def _sound(lessons: list[Lesson], known: set[str]) -> Iterator[Lesson]:
    """Leaves out a window with a faulty sensor, unless most windows lack that sensor."""
    channels = [channel for lesson in lessons for channel in lesson.faults]
    usual = {channel for channel in set(channels) if 2 * channels.count(channel) > len(lessons)}
    remarks = [f"{lesson.name}: {lesson.remark}" for lesson in lessons if usual & lesson.faults][:1]
    remarks += dict.fromkeys(warning for lesson in lessons for warning in lesson.warnings)
    for lesson in lessons:
        if lesson.digest in known:
            remarks.append(f"{lesson.name} was left out: the same samples are in the baseline already.")
        elif lesson.observation is None or lesson.faults - usual:
            remarks.append(f"{lesson.name} was left out: {lesson.remark}")
        else:
            known.add(lesson.digest)
            yield lesson
    for remark in remarks[:MOST_WARNINGS]:
        log.warning(remark)
    if len(remarks) > MOST_WARNINGS:
        log.warning(f"{len(remarks) - MOST_WARNINGS} more warnings like these are not shown.")


def _typical(spectra: list[Spectrum]) -> Spectrum | None:
    if not spectra:
        return None
    spectra = spectra[:: 1 + len(spectra) // 200]
    densities = np.array([np.interp(FREQUENCIES, each.frequencies, each.density, np.nan, np.nan) for each in spectra])
    kept = np.isfinite(densities).mean(0) >= 0.5
    return Spectrum(FREQUENCIES[kept], np.nanmedian(densities[:, kept], axis=0))
