"""One detector for each direction, so that a record which lacks one direction can still be judged along the other."""

from collections.abc import Sequence
from itertools import compress

import numpy as np

from afterquake.core.arrays import Arrays, Floats
from afterquake.core.baseline import Fit
from afterquake.core.building import Building
from afterquake.core.evidence import Observation
from afterquake.core.model import UpdatedModel
from afterquake.errors import InputError
from afterquake.methods.kdme.intensity import EXPONENTS
from afterquake.methods.kdme.observing import directions
from afterquake.methods.kdme.whitening import shifted
from afterquake.novelty.detector import fit_detector
from afterquake.novelty.threshold import blocks

FEWEST_SEGMENTS = 20
DRIVEN_SHARE = 0.75  # of the windows
DRIVEN_COHERENCE = 0.8  # with less, the next record may not follow the ground at all
SAME_MODE = 0.1
WIDEST_RATIO = 1.4  # between frequencies of one healthy mode
# A short baseline has seen no weather, so each segment's size and period are given this much more scatter.
SIZE_SCATTER, PERIOD_SCATTER = 0.04, 0.012
LOSSES = np.arange(1, 50) / 50
MISSED_SHARE = 0.05


def fit(
    building: Building,
    observations: Sequence[Observation],
    options: dict[str, int],
    models: tuple[UpdatedModel, ...] = (),
) -> Fit:
    """Fit a detector for each direction, and score the healthy segments held out.

    Parameters
    ----------
    building : Building
    observations : sequence of Observation
        Of healthy windows.
    options : dict
        This method has none.
    models : tuple of UpdatedModel
        The fit keeps them, and makes no use of them.
    """
    state: Arrays = {}
    held_out, most = [], 0
    for column, axis in enumerate(directions(building)):
        seen, mode = _regime(_of_one_mode(observations, column), column)
        segments = [row for one in seen for row in one.features[:, column] if np.isfinite(row[0])]
        most = max(most, len(segments))
        if len(segments) < FEWEST_SEGMENTS:
            continue
        scatter = np.random.default_rng(column).normal(0, (SIZE_SCATTER, PERIOD_SCATTER), (len(segments), 2))
        features = shifted(np.array(segments, float), *scatter.T)
        if mode is not None:
            # The ground does not set the size of this building's motion, so only the period can be judged.
            features[:, : len(EXPONENTS)] = 0
        scores, weakened_scores = _held_out_scores(features)
        held_out.append(scores)
        state |= fit_detector(features).to_arrays(f"{axis}_")
        state[f"{axis}_scores"], state[f"{axis}_weakened_scores"] = scores, weakened_scores
        for name in ("frequencies", "peak_gains", "levels"):
            state[f"{axis}_{name}"] = np.array([one.details[name][column] for one in seen])
        if mode is not None:
            state[f"{axis}_mode"] = np.array(mode)
            state[f"{axis}_frequencies"] = np.array([one.details["modes"][column, mode] for one in seen])
    if not held_out:
        raise InputError(
            f"{building.name}: the kdme method needs at least {FEWEST_SEGMENTS} minutes of ambient vibration in which "
            f"a resonance shows, in records of a minute or more, and these hold {most}. Give it half an hour "
            "or more, or use --method modal."
        )
    return Fit(state, np.concatenate(held_out), models)


def _of_one_mode(observations: Sequence[Observation], column: int) -> list[Observation]:
    """Where the ground left the usual resonance quiet, a window shows another mode, which would blur the density."""
    logs = np.log([one.details["frequencies"][column] for one in observations])
    if np.isnan(logs).all():
        return []
    usual = abs(logs - np.nanquantile(logs, 0.5, method="lower")) < np.log(WIDEST_RATIO)
    return list(compress(observations, usual))


def _regime(seen: list[Observation], column: int) -> tuple[list[Observation], int | None]:
    """The windows that the ground drives; or, where wind or people usually drive the building instead, the number of
    the tracked mode that stands in for the resonance, and the windows that show it."""
    driven = [one for one in seen if np.isfinite(one.details["peak_gains"][column])]
    shown = [abs(one.details["modes"][column] / one.details["frequencies"][column] - 1) < SAME_MODE for one in seen]
    # Format 1 kept no coherences.
    mixed = [
        one for one in driven if "coherences" in one.details and one.details["coherences"][column] < DRIVEN_COHERENCE
    ]
    if len(driven) - len(mixed) * np.any(shown) >= DRIVEN_SHARE * len(seen):
        return driven, None
    mode = int(np.sum(shown, axis=0).argmax())
    return [one for one in seen if np.isfinite(one.details["modes"][column, mode])], mode


def _held_out_scores(features: Floats) -> tuple[Floats, Floats]:
    """Each stretch of time, scored by a detector fitted to the rest; and for each of LOSSES, the score that 95% of
    those segments would pass with their period lengthened by it."""
    scores = np.empty((1 + len(LOSSES), len(features)))
    for fold in blocks(len(features)):
        detector = fit_detector(np.delete(features, fold, axis=0))
        for row, loss in enumerate((0.0, *LOSSES)):
            scores[row, fold] = detector.score(shifted(features[fold], 0.0, -np.log1p(-loss) / 2))
    return scores[0], np.quantile(scores[1:], MISSED_SHARE, axis=1, method="lower")
