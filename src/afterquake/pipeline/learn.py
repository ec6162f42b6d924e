"""From healthy windows to a baseline."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import lru_cache

import numpy as np

from afterquake.core.assessment import DEFAULT_FALSE_ALARM_RATE
from afterquake.core.baseline import Baseline, Spectrum
from afterquake.core.building import Building
from afterquake.core.evidence import Observation
from afterquake.core.mode import Mode
from afterquake.errors import InputError
from afterquake.methods import method_named
from afterquake.pipeline.assess import scores_of
from afterquake.pipeline.consensus import MOST_COMPARED, Learner, dissenters, outsiders, without
from afterquake.pipeline.healthy_range import range_of
from afterquake.pipeline.lesson import Lesson
from afterquake.pipeline.spectrum import FREQUENCIES
from afterquake.pipeline.steps import lasting_step
from afterquake.pipeline.verdict import why_blind

MOST_WARNINGS = 10
MOST_CHECKED, MOSTLY = 6, 0.75  # of the baseline's own windows

log = logging.getLogger("afterquake")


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
    if all(lesson.observation and lesson.observation.time is not None for lesson in kept):
        kept.sort(key=lambda lesson: (lesson.observation and lesson.observation.time) or 0)
    known = list(earlier.observations) if earlier else []

    @lru_cache(maxsize=2)
    def learnt(by: str, some: tuple[Lesson, ...]) -> Baseline:
        given = [lesson.observation if by == method else lesson.modal for lesson in some]
        return _fitted(building, by, modes, [*known, *filter(None, given)], options)

    def by_default(some: Sequence[Lesson]) -> Baseline:
        return learnt("modal", tuple(some[:: 1 + len(some) // MOST_COMPARED]))

    if earlier and known:
        left = _outside(earlier, kept, by_default if method == "modal" else lambda _: earlier)
    elif sum(lesson.modal is not None for lesson in kept) > 1:
        left = dissenters(kept, learnt(method, tuple(kept)) if method == "modal" else by_default(kept), by_default)
    else:
        left = []
    _warn([f"{lesson.name} was left out: it differs from the other healthy data as damage would." for lesson in left])
    kept = without(left, kept)
    if step := lasting_step(
        [lesson.frequencies for lesson in kept], [mode.frequency for mode in modes] if earlier else None
    ):
        log.warning(
            f"The healthy data hold a lasting step: the frequencies change by {step[1]:+.1%} from {kept[step[0]].name} "
            "on. If the building was damaged or altered then, learn again from one side of that step only."
        )
    baseline = replace(
        learnt(method, tuple(kept)),
        spectrum=(earlier and earlier.spectrum) or _typical([lesson.spectrum for lesson in kept if lesson.spectrum]),
        sources=(*(earlier.sources if earlier else ()), *(lesson.digest for lesson in kept)),
    )
    _check_against_its_own(baseline)
    return baseline


def _fitted(
    building: Building, method: str, modes: tuple[Mode, ...], observations: list[Observation], options: dict[str, int]
) -> Baseline:
    if all(observation.time is not None for observation in observations):
        observations = sorted(observations, key=lambda observation: observation.time or 0)
    return Baseline(
        building,
        method,
        modes,
        observations,
        method_named(method).fit(building, observations, options),
        options=options,
        seconds=sum(observation.duration for observation in observations),
        healthy=range_of(method, observations, len(modes)),
    )


def _outside(earlier: Baseline, lessons: list[Lesson], relearn: Learner) -> list[Lesson]:
    left = outsiders(earlier, lessons, relearn)
    if lessons and len(left) == len(lessons):
        raise InputError(
            f"{left[0].name} differs from the baseline as damage or another building would, so nothing was added. "
            "Assess it. If the building is sound and has changed for good, learn anew from its building file."
        )
    return left


def _check_against_its_own(baseline: Baseline) -> None:
    """A baseline that cannot clear the records it was learnt from will not clear others."""
    observations = baseline.observations[:: 1 + len(baseline.observations) // MOST_CHECKED]
    doubts: Counter[str] = Counter()
    for observation in observations:
        evidence = scores_of(observation, baseline).evidence(DEFAULT_FALSE_ALARM_RATE)
        if doubt := "They look damaged beside the others." if evidence.changed else why_blind(evidence):
            doubts[doubt] += 1
    if doubts.total() > (1 - MOSTLY) * len(observations):
        log.warning(
            f"This baseline does not clear {doubts.total()} of the {len(observations)} healthy windows that it was "
            f"checked on, so expect few all-clears from it. {doubts.most_common(1)[0][0]}"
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
    _warn(remarks)


def _warn(remarks: list[str]) -> None:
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
