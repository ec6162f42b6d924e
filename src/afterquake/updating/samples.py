"""Samples of every member's and line's loss, from the rival explanations of each peak of the model's posterior."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.special import expit, softmax

from afterquake.core.arrays import Floats, Integers
from afterquake.core.model import Model, Part, UpdatedModel
from afterquake.updating.damage_inference import Explanation
from afterquake.updating.hypotheses import LOG_LOSS_SD, Hypothesis

SAMPLES = 1000
ONE_SIDED_95 = 1.645
SIZE_SHARE = 0.5  # of the scatter of a piece's size over the draws, which is generous to keep rivals in play
WEATHER_SHARE = 0.25
FEW_PIECES = 3  # beside more than these, a small one is no sign of the model's error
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
    losses, stiffness, ceilings = [], [], []
    votes: list[dict[str, float]] = [{} for _ in columns]
    for (updated, explanation), count in zip(peaks, _counts(chances / chances.sum(), SAMPLES), strict=True):
        model = updated.model
        owners = np.array([columns.get(_place(part), -1) if part.exposure else -1 for part in model.parts])
        losses.append(_worst(_drawn(explanation, log_odds, count), owners, len(columns)))
        stiffness.append(np.tile(_summed(model, owners, len(columns)), (count, 1)))
        ceilings.append(_worst(_ceilings(explanation, log_odds), owners, len(columns)))
        for owner, kind in {owner: part.kind for owner, part in zip(owners, model.parts, strict=True)}.items():
            if owner >= 0:
                votes[owner][kind] = votes[owner].get(kind, 0) + updated.probability
    kinds = [
        max(each, key=each.__getitem__) if max(each.values()) >= SURE_OF_KIND * sum(each.values()) else "storey"
        for each in votes
    ]
    return Samples(list(places.values()), kinds, np.vstack(losses), np.vstack(stiffness), ceilings[0])


def _place(part: Part) -> tuple[object, ...]:
    return part.storey, part.direction, part.line, part.span


def _counts(shares: Floats, total: int) -> Integers:
    return np.diff(np.rint(total * np.append(0, np.cumsum(shares)))).astype(int)


def _summed(model: Model, owners: Integers, size: int) -> Floats:
    return np.bincount(owners[owners >= 0], model.sway_stiffness()[owners >= 0], size).astype(float)


def _worst(log_losses: Floats, owners: Integers, size: int) -> Floats:
    """From the parts' log losses to the elements' losses."""
    order = np.argsort(owners)[np.count_nonzero(owners < 0) :]
    present, starts = np.unique(owners[order], return_index=True)
    losses = np.zeros((len(log_losses), size))
    losses[:, present] = -np.expm1(-np.maximum.reduceat(log_losses[:, order], starts, axis=1))
    return losses


def _drawn(explanation: Explanation, log_odds: float, total: int) -> Floats:
    """Samples by parts, of the log loss."""
    candidates, rng = explanation.candidates, np.random.default_rng(0)
    errors = explanation.errors
    size_sd = min(np.hypot(SIZE_SHARE * explanation.size_error, errors.size), LOG_LOSS_SD)
    counts = _counts(softmax([each.log_odds for each in explanation.hypotheses]) * expit(log_odds), total)
    blocks = [np.zeros((total - counts.sum(), len(candidates.parts)))]
    for hypothesis, count in zip(explanation.hypotheses, counts, strict=True):
        if count:
            draws = hypothesis.mean + rng.standard_normal((count, len(hypothesis.mean))) @ _root(hypothesis).T
            scales = rng.standard_normal((count, 1) if hypothesis.widespread else draws.shape)
            draws = draws * np.exp(errors.shortfall + size_sd * scales)
            if not hypothesis.widespread:
                # Beside a far larger loss in one place, a slight one everywhere is more likely the weather's.
                draws = draws * ~(
                    candidates.whole[hypothesis.pieces] & (hypothesis.mean < WEATHER_SHARE * hypothesis.mean.max())
                )
            if len(hypothesis.pieces) <= FEW_PIECES:
                draws = draws * (_prominence(explanation, hypothesis) >= errors.artefact * rng.random(draws.shape))
            losses = candidates.log_losses(draws if hypothesis.widespread else abs(draws), hypothesis.pieces)
            blocks.append(losses @ candidates.parts[:, hypothesis.pieces].T)
    return np.vstack(blocks)


def _prominence(explanation: Explanation, hypothesis: Hypothesis) -> Floats:
    """Of each piece against the largest, by its size or by its effect on the modes. The largest has no rival."""
    sizes = abs(hypothesis.mean) + 1e-30
    effects = sizes * np.sqrt(explanation.regression.strengths[hypothesis.pieces]) + 1e-30
    # The soil's loss and a storey's are not of one kind, so only their effects are compared.
    above = explanation.candidates.directions[hypothesis.pieces] != ""
    by_size = sizes / sizes[above].max(initial=1e-30) * above * above[effects.argmax()]
    return np.where(effects == effects.max(), np.inf, np.maximum(by_size, effects / effects.max()))


def _root(hypothesis: Hypothesis) -> Floats:
    values, vectors = np.linalg.eigh(hypothesis.covariance)
    return vectors * np.sqrt(np.maximum(values, 0))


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
    return (candidates.parts * ceilings).T[candidates.spread_sds > 0]
