"""Samples of every member's and line's loss, from the rival explanations of each peak of the model's posterior."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import groupby

import numpy as np
from scipy.special import expit, logit, softmax

from afterquake.core.arrays import Floats, Integers
from afterquake.core.model import Model, Part, UpdatedModel
from afterquake.structure.priors import BEAM_SHARE, BEAM_SHARE_SD, FRAME_CHANCE
from afterquake.updating.damage_inference import Explanation
from afterquake.updating.hypotheses import LOG_LOSS_SD, Hypothesis
from afterquake.updating.look_alikes import among_look_alikes, real_pieces

SAMPLES = 1000
ONE_SIDED_95 = 1.645
SIZE_SHARE = 0.5  # of the scatter of a piece's size over the draws, which is generous to keep rivals in play
SURE_OF_KIND = 0.8

Explained = tuple[UpdatedModel, Explanation]


@dataclass(frozen=True, eq=False)
class Samples:
    """An element is a member, a line's length in one storey, or the footing in one direction.

    It has lost what the worst of its parts has.
    """

    elements: list[Part]  # the first part of each
    kinds: list[str]  # "storey" where the peaks differ
    losses: Floats  # samples by elements
    stiffness: Floats  # the same, against their storeys' drift; intact
    ceilings: Floats  # trials by elements: what the data would allow of each piece that no likely explanation needs


def sampled(peaks: Sequence[Explained], log_odds: float) -> Samples:
    """`log_odds` are those of any damage at all. The most probable peak comes first."""
    places: dict[tuple[object, ...], Part] = {}
    for updated, _ in peaks:
        for part in updated.model.parts:
            if part.exposure and part.direction != "twist":
                places.setdefault(_place(part), part)
    columns = {place: n for n, place in enumerate(places)}
    chances = np.array([updated.probability for updated, _ in peaks])
    losses, stiffness = [], []
    votes: list[dict[str, float]] = [{} for _ in columns]
    for (updated, explanation), count in zip(peaks, _counts(chances / chances.sum(), SAMPLES), strict=True):
        model = updated.model
        owners = np.array([columns.get(_place(part), -1) if part.exposure else -1 for part in model.parts])
        losses.append(_worst(_drawn(explanation, log_odds, count), owners, len(columns)))
        stiffness.append(np.tile(_summed(model, owners, len(columns)), (count, 1)))
        if updated is peaks[0][0]:
            ceilings = _worst(_ceilings(explanation, log_odds), owners, len(columns))
        for owner, kind in {owner: part.kind for owner, part in zip(owners, model.parts, strict=True)}.items():
            if owner >= 0:
                votes[owner][kind] = votes[owner].get(kind, 0) + updated.probability
    kinds = [
        max(each, key=each.__getitem__) if max(each.values()) >= SURE_OF_KIND * sum(each.values()) else "storey"
        for each in votes
    ]
    return Samples(list(places.values()), kinds, np.vstack(losses), np.vstack(stiffness), ceilings)


def _place(part: Part) -> tuple[object, ...]:
    return part.storey, part.direction, part.line, part.span


def _counts(shares: Floats, total: int) -> Integers:
    return np.diff(np.rint(total * np.append(0, np.cumsum(shares)))).astype(int)


def _summed(model: Model, owners: Integers, size: int) -> Floats:
    return np.bincount(owners[owners >= 0], model.sway_stiffness()[owners >= 0], size).astype(float)


def _worst(log_losses: Floats, owners: Integers, size: int) -> Floats:
    """From the parts' log losses (parts by samples) to the elements' losses (samples by elements)."""
    worst = np.full((size, log_losses.shape[1]), -np.inf)
    for part, owner in enumerate(owners.tolist()):
        if owner >= 0:
            np.maximum(worst[owner], log_losses[part], out=worst[owner])
    return -np.expm1(-np.where(worst > -np.inf, worst, 0)).T


def _drawn(explanation: Explanation, log_odds: float, total: int) -> Floats:
    """Parts by samples, of the log loss."""
    parts, rng = explanation.candidates.parts, np.random.default_rng(0)
    counts = _counts(softmax([each.log_odds for each in explanation.hypotheses]) * expit(log_odds), total)
    drawn = sorted((each for each in zip(explanation.hypotheses, counts, strict=True) if each[1]), key=_batch)
    losses, first = np.zeros((total, parts.shape[1])), 0
    for _, batch in groupby(drawn, _batch):
        hypotheses, repeats = zip(*batch, strict=True)
        pieces, values = _pieces_drawn(explanation, hypotheses, repeats, rng)
        np.add.at(losses, (first + np.arange(len(pieces))[:, None], pieces), values)
        first += len(pieces)
    return parts[:, losses.any(0)] @ losses.T[losses.any(0)]


def _batch(counted: tuple[Hypothesis, int]) -> tuple[int, int]:
    """Sparse hypotheses with as many pieces are drawn together."""
    hypothesis = counted[0]
    return len(hypothesis.pieces), int(hypothesis.pieces[0]) if hypothesis.widespread else -1


def _pieces_drawn(
    explanation: Explanation, batch: Sequence[Hypothesis], counts: Sequence[int], rng: np.random.Generator
) -> tuple[Integers, Floats]:
    """The candidates of each sample, and their log losses."""
    candidates, errors, widespread = explanation.candidates, explanation.errors, batch[0].widespread
    pieces = np.array([hypothesis.pieces for hypothesis in batch])
    columns = explanation.regression.columns[pieces]
    roots = np.linalg.inv(np.linalg.cholesky(columns @ columns.mT + np.eye(pieces.shape[1]) / batch[0].prior_sds ** 2))
    means = np.vecdot(roots.mT @ roots, explanation.regression.gradient[pieces][:, None])
    noise = np.vstack(
        [rng.standard_normal((count, len(root))) @ root for root, count in zip(roots, counts, strict=True)]
    )
    size_sd = min(np.hypot(SIZE_SHARE * explanation.size_error, errors.size), LOG_LOSS_SD)
    scales = rng.standard_normal((len(noise), 1) if widespread else noise.shape)
    draws = (np.repeat(means, counts, 0) + noise) * np.exp(size_sd * scales)
    if not widespread:
        draws *= real_pieces(explanation, pieces, means, np.array(counts), rng)
    chosen = np.repeat(pieces, counts, 0)
    if errors.confusion and not widespread:
        chosen, ratios = among_look_alikes(explanation, pieces, means, np.array(counts), rng)
        draws *= ratios
    log_losses = candidates.log_losses(draws if widespread else abs(draws), chosen)
    return chosen, _of_columns(log_losses, candidates.frames, chosen, rng)


def _of_columns(log_losses: Floats, frames: Floats, pieces: Integers, rng: np.random.Generator) -> Floats:
    """Where springs stand for a frame's columns and beams together, the columns have lost more than the springs."""
    sure, perhaps = frames[:, pieces]
    framed = sure + perhaps * (rng.random((len(pieces), 1)) < FRAME_CHANCE)
    beams = expit(rng.normal(logit(BEAM_SHARE), BEAM_SHARE_SD, (len(pieces), 1)))
    return np.log1p(np.expm1(log_losses) / np.where(log_losses > 0, 1 - framed * beams, 1))


def _ceilings(explanation: Explanation, log_odds: float) -> Floats:
    """For each plain candidate outside the best explanation, the parts' log losses at the top of its interval."""
    best, candidates = explanation.hypotheses[0], explanation.candidates
    rows = explanation.regression.overlaps(best.pieces) * (log_odds > 0)
    precision = (
        np.maximum(explanation.regression.strengths - (rows * (best.covariance @ rows)).sum(0), 0) + LOG_LOSS_SD**-2
    )
    mean = (explanation.regression.gradient - best.mean @ rows) / precision
    ceilings = candidates.log_losses(np.maximum(mean, 0) + ONE_SIDED_95 / np.sqrt(precision))
    ceilings[best.pieces] *= log_odds <= 0
    return candidates.parts[:, candidates.spread_sds > 0] * ceilings[candidates.spread_sds > 0]
