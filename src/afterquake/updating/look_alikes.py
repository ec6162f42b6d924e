"""What the model's errors can pass off as damage: a piece that is not there, and one in the place of another."""

import numpy as np

from afterquake.core.arrays import Booleans, Floats, Integers
from afterquake.updating.damage_inference import Explanation

TAIL = 4  # the power with which the likelihood falls, far out
ALIKE = 0.25  # the share of the best one's gain in fit that a look-alike must have
EVERYWHERE = 4.0  # times the error: an even loss changes no shape, so it wins wherever the model has the shapes wrong
ROCKING = 2.0  # and between storey 1 and a footing whose rocking is not measured, since both tilt all above them
FAINT = 3.0  # a gain in log likelihood, below which the noise leaves a piece in doubt already
WEATHER_SHARE, WEATHER_LOSS = 0.25, 0.08  # a loss everywhere is the weather's, under both: of the largest, and in all
# Where the model's form cannot follow a loss, it spreads that over three places or more, which are then less sure.
MANY_PLACES, MANY_DOUBT = 3, 1.4
# The lowest storeys may hold flexibility that is really the footing's, and then seem to lose up to so many times as
# much as the soil. Softer soil lowers every mode too, so all the storeys may seem to lose as much as it did.
LOWEST_STOREYS, WITH_SOIL = 2, 4.0


def real_pieces(
    explanation: Explanation, pieces: Integers, means: Floats, counts: Integers, rng: np.random.Generator
) -> Booleans:
    """For `counts` samples of each hypothesis (a row): which pieces are damage, and not the model's error."""
    candidates, sizes = explanation.candidates, abs(means) + 1e-30
    whole, storeys = candidates.whole[pieces], candidates.storeys[pieces]
    above = (storeys > 0) & ~whole
    effects = sizes * np.sqrt(explanation.regression.strengths[pieces]) + 1e-30
    effects /= effects.max(1, keepdims=True)
    # The soil's loss and a storey's are not of one kind, so only their effects are compared. Nor does a size count
    # that is more than a total loss could give.
    by_size = sizes * above * ((sizes < candidates.limits[pieces]) | (effects == 1))
    by_size /= by_size.max(1, keepdims=True) + 1e-30
    by_size *= np.take_along_axis(storeys > 0, effects.argmax(1, keepdims=True), 1)
    prominence, artefact = np.maximum(by_size, effects), explanation.errors.artefact + 1e-9
    places = np.sort(above * (2 * storeys + (candidates.directions[pieces] == "y")))
    many = np.count_nonzero(np.diff(places, prepend=0), 1, keepdims=True) >= MANY_PLACES
    chances = np.where(effects == 1, 1, np.where(many, np.sqrt(prominence) / MANY_DOUBT, prominence) / artefact)
    chances = np.where(whole, means > np.minimum(WEATHER_SHARE * means.max(1, keepdims=True), WEATHER_LOSS), chances)
    low = above & (storeys <= LOWEST_STOREYS) & explanation.errors.rocking_unseen
    mimicked = (sizes * (storeys == 0)).sum(1, keepdims=True) * np.where(low, WITH_SOIL, whole)
    chances = np.minimum(chances, sizes / (mimicked + 1e-30))
    # The model's error is one for all the pieces, so several doubtful ones in a storey do not add up to a sure one.
    real = rng.random((counts.sum(), 1)) < np.repeat(chances, counts, 0)
    # Where the soil has mimicked the largest piece, the soil is what changed.
    largest_real = np.take_along_axis(real, np.repeat(effects.argmax(1, keepdims=True), counts, 0), 1)
    return np.asarray(real | np.repeat(storeys == 0, counts, 0) & ~largest_real)


def among_look_alikes(
    explanation: Explanation, pieces: Integers, means: Floats, counts: Integers, rng: np.random.Generator
) -> tuple[Integers, Floats]:
    """For `counts` samples of each hypothesis (a row): a candidate for each piece, and its size over the piece's.

    An error of a few per cent in a piece's effect is harmless, unless it lies along the small difference from a
    look-alike's, such as the next storey's. Such errors are mostly slight, and now and then gross. So each piece is
    drawn anew, given the others, under Student's t with a scale that grows with its effect.
    """
    regression, candidates = explanation.regression, explanation.candidates
    distinct, where = np.unique(pieces, return_inverse=True)
    own = regression.overlaps(distinct)[where.reshape(pieces.shape)] * means[:, :, None]
    gradients = np.maximum(regression.gradient - own.sum(1, keepdims=True) + own, 1e-9).reshape(pieces.size, -1)
    precisions, rows = regression.strengths + explanation.sparse.prior_sds**-2, np.arange(pieces.size)
    sizes = np.minimum(gradients / precisions, candidates.limits)
    gains = sizes * (gradients - sizes * precisions / 2)
    best = gains.max(1, keepdims=True)
    alike = (gains > ALIKE * best) & (best > FAINT)
    alike[rows, pieces.ravel()] = True
    confusion = explanation.errors.confusion * np.where(candidates.whole[pieces], EVERYWHERE, 1).reshape(-1, 1)
    tilting = (candidates.storeys[pieces].reshape(-1, 1) == 1) & (candidates.storeys == 0)
    confusion = confusion * np.where(tilting & explanation.errors.rocking_unseen, ROCKING, 1)
    variance = 1 + 2 * confusion**2 * best
    weights = alike * candidates.shares / np.sqrt(precisions) / (1 + (best - gains) / variance / TAIL) ** TAIL
    # One search draws from every row, since each row's cumulative weights run from its own number to the next.
    totals = weights.cumsum(1) / weights.sum(1, keepdims=True) + rows[:, None]
    sampled = np.repeat(rows.reshape(pieces.shape), counts, 0)
    chosen = np.searchsorted(totals.ravel(), sampled + rng.uniform(1e-9, 1 - 1e-9, sampled.shape)) % len(precisions)
    stays = chosen == pieces.ravel()[sampled]
    return chosen, np.where(stays, 1, sizes[sampled, chosen] / np.maximum(means.ravel()[sampled], 1e-3))
