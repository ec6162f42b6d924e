"""Where a record's own change lies, from the fall in stiffness of each run of storeys between two sensors.

A storey that loses shear stiffness drifts more, and no other does. A wall that loses bending stiffness also tilts all
that stands on it, so the storeys above seem softer too, though they are sound. The two are weighed by Bayes' rule.
"""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np
from scipy.special import logsumexp, ndtr

from afterquake.core.arrays import Floats
from afterquake.core.evidence import Place, StoreyLoss
from afterquake.response.stiffness import Z_95, Softening

SOUND = 0.05  # the fall of log stiffness that counts as no loss
# The error of a run's fall: a constant, a share of it, and a share of the greatest, for masses and coupling.
MODEL_ERROR = np.array([0.01, 0.08, 0.06])
SIZES = np.geomspace(0.05, 100, 44)  # of the flexibility that a hinge adds to its storey, as a share
HINGE_SIZE_ERROR = 0.45  # logarithmic: a storey's elastic rotation is only estimated
EVEN_SD, DAMAGED_SHARE, TYPICAL_FALL = 0.06, 0.3, 0.4  # priors: of softening all over, and of a run's loss
MEMBERS_SHARE = 3.0  # columns or braces may give only a part of their storey's flexibility, and so have lost more
SOFTEST = 6.0  # and so much less again, at most, high in a building that bends
SPREADING = 0.8  # the share of a run's other storeys that are harmed too, over the loss of the run
HEAVY = 0.5  # a fall that is named beside any greater one
LESSER = 0.7  # of the greatest loss
NEGLIGIBLE = 0.02  # probability


class _Hinge(NamedTuple):
    probabilities: Floats  # storeys by SIZES; they sum to the chance that one hinge is what happened
    falls: Floats  # that the likeliest gives each run


def placed(
    found: Sequence[Softening], changed: Sequence[Softening]
) -> tuple[tuple[StoreyLoss, ...], tuple[Place, ...]]:
    """Each run's loss in all directions `found`; and the places in those that `changed`, the most likely first."""
    storeys: list[StoreyLoss] = []
    places: list[Place] = []
    for each in found:
        if len(each.floors) == 1 and each.building.storeys > 1:
            continue
        falls, sds = run_falls(each)
        chances = ndtr((falls - SOUND - each.passing) / sds) * (each in changed)
        if each in changed and (hinge := _hinge(each, falls, sds)).probabilities.sum() > 0.5:
            places += (hinged := _hinge_places(each, hinge))
            best = max(hinged, key=lambda place: place.probability)
            own = np.array([(first <= best.storey <= last) / (last - first + 1) for first, last in each.runs])
            falls, chances = falls - hinge.falls + np.log1p(own * best.loss / (1 - best.loss)), own > 0
        else:
            places += _run_places(each, falls, sds, chances)
        for (first, last), fall, sd, chance in zip(each.runs, falls, sds, chances, strict=True):
            loss, low, high = _losses(fall, sd)
            storeys.append(StoreyLoss(first, last, each.direction, loss, (low, high), bool(chance > 0.9)))
    places = [place for place in places if place.probability > NEGLIGIBLE]
    return tuple(storeys), _ranked(places)


def _ranked(places: list[Place]) -> tuple[Place, ...]:
    """The most likely first. A sure but slight loss must not lead, so it is given no more chance than the greatest."""
    if places:
        worst = max(places, key=lambda place: place.probability**0.25 * place.loss / (1 - place.loss + 1e-9))
        slight = min(LESSER * worst.loss, -np.expm1(-HEAVY))
        places = [
            replace(place, probability=min(place.probability, worst.probability)) if place.loss < slight else place
            for place in places
        ]
    return tuple(sorted(places, key=lambda place: (-round(place.probability, 2), -place.loss)))


def run_falls(softening: Softening) -> tuple[Floats, Floats]:
    """Each run's fall of log stiffness, and its whole standard deviation."""
    falls, sds = softening.run_falls
    errors = MODEL_ERROR * np.transpose(np.broadcast_arrays(1, falls, falls.max()))
    return falls, np.sqrt(sds**2 + softening.fall[1] ** 2 + (errors**2).sum(axis=1))


def greatest_losses(softening: Softening, falls: Floats) -> list[float]:
    """The most that one storey of each run can have lost, where the run fell so far. Any hinge high in a wall can."""
    flexibility = np.expm1(falls) * np.diff([0, *softening.floors]) * _softness(softening)
    losses = flexibility / (1 + flexibility)
    return [*losses[:-1].tolist(), 1.0 if _bends(softening) else float(losses[-1])]


def _losses(fall: float, sd: float, storeys: float = 1) -> list[float]:
    """The loss and its interval. With more `storeys`, that of one among so many in series."""
    flexibility = storeys * np.expm1(fall + Z_95 * sd * np.array([0, -1, 1])).clip(0)
    return [float(each) for each in flexibility / (1 + flexibility)]


def _run_places(softening: Softening, falls: Floats, sds: Floats, chances: Floats) -> list[Place]:
    """The runs that lost most. The more that a run or the whole building lost, the more storeys share the loss."""
    counts = np.array([last - first + 1 for first, last in softening.runs])
    softness, evenness, places = _softness(softening), np.clip(falls.min() / max(falls.max(), SOUND), 0, 1), []
    spreads = np.maximum(evenness, SPREADING * -np.expm1(-falls))
    storeys = counts ** (1 - spreads) * softness ** ((1 - evenness) / 2)
    sizes = np.expm1(falls) * storeys * (chances > 0.5)
    for run in np.flatnonzero((sizes >= sizes.max() / 2) | (falls >= min(falls.max() / 2, HEAVY))):
        (first, last), count = softening.runs[run], counts[run]
        fall, sd = falls[run], sds[run]
        loss = _losses(fall, sd, storeys[run])[0]
        # Where several storeys share the run's loss, this one may have had less than its share.
        least, most = count ** -spreads[run], MEMBERS_SHARE * softness[run] * count
        interval = _losses(fall, sd, least)[1], _losses(fall, sd, most)[2]
        chance = float(chances[run] * (spreads[run] + (1 - spreads[run]) / count))
        places += [
            Place(each, softening.direction, None, None, None, chance, loss, interval)
            for each in range(first, last + 1)
        ]
    return places


def _softness(softening: Softening) -> Floats:
    """Each run's flexibility a metre, over the lowest's. Beams and overturning add it, so its own members give less."""
    before, heights = softening.before, np.diff(softening.levels[[0, *softening.floors]])
    stiffness = softening.stiffness(before.frequency, before.shape) * heights
    return (stiffness[0] / stiffness).clip(1, SOFTEST)


def _bends(softening: Softening) -> bool:
    """Whether the drift grows towards the top, as a wall's does."""
    slopes = softening.before.shape / np.diff(softening.levels[[0, *softening.floors]])
    return bool(len(slopes) > 1 and slopes[-1] > max(0.85 * slopes.max(), 1.2 * slopes[0]))


def _hinge(softening: Softening, falls: Floats, sds: Floats) -> _Hinge:
    levels, shape = softening.levels, softening.before.shape.clip(1e-9)
    measured = levels[[0, *softening.floors]]
    slopes = shape / np.diff(measured)
    # Each storey's share of the top's elastic rotation follows its overturning moment.
    middles = (levels[1:] + levels[:-1]) / 2
    forces = np.interp(levels[1:], measured, np.append(0, shape.cumsum()))
    turns = np.maximum(levels[1:] - middles[:, None], 0) @ forces * np.diff(levels)
    turns *= max(slopes[-1] - slopes[0] / 2, slopes[-1] / 2) / turns.sum()
    levers = np.diff(np.maximum(measured - middles[:, None], 0))
    patterns = np.log1p(SIZES[:, None] * (turns[:, None] * levers / shape)[:, None])
    even = np.linspace(-2, 4, 25) * EVEN_SD
    prior = -((even / EVEN_SD) ** 2) / 2
    hinges = logsumexp(prior + _log_normal(falls - patterns[:, :, None] - even[:, None], sds).sum(axis=-1), axis=-1)
    excess = falls - even[:, None]
    # High in a building that bends, a storey's own members give little of its drift, and seldom fail.
    share, typical = np.array([[DAMAGED_SHARE], [TYPICAL_FALL]]) / _softness(softening)
    lost = share * ndtr(excess / sds) * np.exp(-abs(excess) / typical) / typical
    runs = logsumexp(prior + np.log((1 - share) * np.exp(_log_normal(excess, sds)) + lost + 1e-300).sum(axis=1))
    # A hinge is likelier where the moment is greater.
    hinges += np.log((1.0 if _bends(softening) else 1e-3) * turns[:, None] / turns.sum() / len(SIZES))
    best = np.unravel_index(hinges.argmax(), hinges.shape)
    return _Hinge(np.exp(hinges - np.logaddexp(logsumexp(hinges), runs)), patterns[best])


def _hinge_places(softening: Softening, hinge: _Hinge) -> list[Place]:
    places = []
    for storey, chances in enumerate(hinge.probabilities + 1e-300, 1):
        mean = np.average(np.log(SIZES), weights=chances)
        sd = np.sqrt(np.average((np.log(SIZES) - mean) ** 2, weights=chances) + HINGE_SIZE_ERROR**2)
        loss, low, high = (1 / (1 + np.exp(-mean - Z_95 * sd * np.array([0, -1, 1])))).tolist()
        places.append(Place(storey, softening.direction, None, None, None, float(chances.sum()), loss, (low, high)))
    return places


def _log_normal(values: Floats, sds: Floats) -> Floats:
    return -((values / sds) ** 2) / 2 - np.log(np.sqrt(2 * np.pi) * sds)
