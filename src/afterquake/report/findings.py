"""Which findings a report points to."""

from afterquake.core.assessment import Assessment
from afterquake.core.evidence import LIKELY, POSSIBLE, MemberLoss, Place
from afterquake.core.shaking import Drift
from afterquake.fragility.exceedance import fixed_drifts
from afterquake.fragility.members import suspect_groups

FEWEST_PLACES = 3


def suspect_members(assessment: Assessment) -> list[tuple[MemberLoss, ...]]:
    """Members worth a visit, each with those that the sensors cannot tell from it."""
    return [] if assessment.verdict == "no-damage-found" else suspect_groups(assessment.members)


def possible_places(assessment: Assessment) -> list[Place]:
    """The places worth a visit and, where none is likely, the best few guesses."""
    fewest = 0 if any(place.probability >= LIKELY for place in assessment.places) else FEWEST_PLACES
    return [one for rank, one in enumerate(assessment.places) if rank < fewest or one.probability >= POSSIBLE]


def largest_drift(assessment: Assessment) -> Drift | None:
    """Of any storey but an isolation storey."""
    return max(fixed_drifts(assessment.drifts, assessment.building), key=lambda drift: drift.demand, default=None)


def times_of_loss(assessment: Assessment) -> dict[tuple[int, int, str], tuple[float, float]]:
    """By a run's first storey, last storey and direction: when most of its loss came, in the record's seconds."""
    return {
        (run.storey, run.through, run.direction): (assessment.start + when[0], assessment.start + when[1])
        for run in assessment.stiffness
        if (when := run.lost_between)
    }


def directions(assessment: Assessment) -> list[str]:
    """The directions that have something to draw, the worst first.

    Parameters
    ----------
    assessment : Assessment

    Returns
    -------
    list of str
        Of ``"x"`` and ``"y"``.
    """
    worst = {drift.direction: 0.0 for drift in assessment.drifts}
    losses = [(run.direction, run.loss * run.damaged) for run in assessment.storeys]
    losses += [(place.direction, place.loss * place.probability) for place in assessment.places]
    if assessment.members:
        losses.append(("x", float(bool(suspect_members(assessment)))))
    for direction, loss in losses:
        worst[direction] = max(worst.get(direction, 0.0), loss)
    return sorted(worst, key=lambda direction: (-worst[direction], direction))
