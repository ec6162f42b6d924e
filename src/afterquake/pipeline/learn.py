"""From healthy windows to a baseline."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cache, partial

import numpy as np

from afterquake.core.assessment import DEFAULT_FALSE_ALARM_RATE
from afterquake.core.baseline import Baseline, Spectrum
from afterquake.core.building import Building
from afterquake.core.mode import Mode
from afterquake.core.model import UpdatedModel
from afterquake.errors import InputError
from afterquake.pipeline.assess import scores_of
from afterquake.pipeline.change_point import lasting_step
from afterquake.pipeline.commissioning import commissioned
from afterquake.pipeline.consensus import MOST_COMPARED, Learner, outliers, still_outlying, without
from afterquake.pipeline.fitting import fitted
from afterquake.pipeline.healthy_window import HealthyWindow, linked
from afterquake.pipeline.spectrum import FREQUENCIES
from afterquake.pipeline.verdict import why_blind

MOST_WARNINGS = 10
MOST_CHECKED, MOSTLY = 6, 0.75  # of the baseline's own windows

log = logging.getLogger("afterquake")


def baseline_from(
    windows: Iterable[HealthyWindow],
    building: Building,
    method: str,
    modes: tuple[Mode, ...],
    options: dict[str, int],
    earlier: Baseline | None,
    passed_over: float,
) -> Baseline:
    """Learn from the windows that are sound and agree, and warn of the others.

    Parameters
    ----------
    windows
        In order, as `healthy_window` gives them.
    building, method, modes, options
        As `fitted` takes them.
    earlier
        The baseline that is being extended, if any.
    passed_over
        The seconds of ambient vibration between the windows, which they stand for.
    """
    taken = list(linked(windows))
    kept = list(_sound(taken, set(earlier.sources) if earlier else set()))
    if taken and not kept and not (earlier and all(window.digest in earlier.sources for window in taken)):
        raise InputError(f"Nothing could be learnt. {taken[0].name}: {taken[0].remark}")
    if all(window.observation and window.observation.time is not None for window in kept):
        kept.sort(key=lambda window: (window.observation and window.observation.time) or 0)
    known = list(earlier.observations) if earlier else []

    @cache
    def learnt(by: str, some: tuple[HealthyWindow, ...], models: tuple[UpdatedModel, ...]) -> Baseline:
        given = [window.observation if by == method else window.modal for window in some]
        return fitted(building, by, modes, [*known, *filter(None, given)], options, models=models)

    def by_default(some: Sequence[HealthyWindow], models: tuple[UpdatedModel, ...] = ()) -> Baseline:
        return learnt("modal", tuple(some[:: 1 + len(some) // MOST_COMPARED]), models)

    if earlier and known:
        left = _outside(earlier, kept, by_default if method == "modal" else lambda _: earlier)
    elif sum(window.modal is not None for window in kept) > 1:
        of_all = learnt(method, tuple(kept), ()) if method == "modal" else by_default(kept)
        left = outliers(kept, of_all, partial(by_default, models=of_all.fit.models))
    else:
        left = []
    _warn([f"{window.name} was left out: it differs from the other healthy data as damage would." for window in left])
    kept = without(left, kept)
    if step := lasting_step(
        [window.frequencies for window in kept], [mode.frequency for mode in modes] if earlier else None
    ):
        log.warning(
            f"The healthy data hold a lasting step: the frequencies change by {step[1]:+.1%} from {kept[step[0]].name} "
            "on. If the building was damaged or altered then, learn again from one side of that step only."
        )
    seconds = sum(window.observation.duration for window in kept if window.observation)
    # The network's campaign runs on the default method's model, which is updated once.
    models: tuple[UpdatedModel, ...] = ()
    if method == "cvae" and (known or kept):
        updated = earlier if earlier and known else by_default(kept)
        models = tuple(peak for peak in updated.fit.models if peak.probability)
    baseline = replace(
        commissioned(learnt(method, tuple(kept), models)),
        spectrum=(earlier and earlier.spectrum) or _typical([window.spectrum for window in kept if window.spectrum]),
        seconds=(earlier.seconds if earlier else 0.0) + seconds + passed_over * len(kept) / max(len(taken), 1),
        sources=(*(earlier.sources if earlier else ()), *(window.digest for window in kept)),
        sensitivities=(earlier.sensitivities if earlier else {})
        | dict(each for one in kept for each in one.sensitivities),
    )
    _check_against_its_own(baseline)
    return baseline


def _outside(earlier: Baseline, windows: list[HealthyWindow], relearn: Learner) -> list[HealthyWindow]:
    left = still_outlying(earlier, windows, relearn)
    if windows and len(left) == len(windows):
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


def _sound(windows: list[HealthyWindow], known: set[str]) -> Iterator[HealthyWindow]:
    """Leaves out a window with a faulty sensor, unless most windows lack that sensor."""
    channels = [channel for window in windows for channel in window.faults]
    usual = {channel for channel in set(channels) if 2 * channels.count(channel) > len(windows)}
    remarks = [f"{window.name}: {window.remark}" for window in windows if usual & window.faults][:1]
    remarks += dict.fromkeys(warning for window in windows for warning in window.warnings)
    for window in windows:
        if window.digest in known:
            remarks.append(f"{window.name} was left out: the same samples are in the baseline already.")
        elif window.observation is None or window.faults - usual:
            remarks.append(f"{window.name} was left out: {window.remark}")
        else:
            known.add(window.digest)
            yield window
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
