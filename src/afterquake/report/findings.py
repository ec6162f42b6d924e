"""Which losses a report points to, and what it calls them."""

from dataclasses import dataclass

from afterquake.core.assessment import Assessment
from afterquake.core.evidence import MemberLoss
from afterquake.fragility.members import suspect_groups


@dataclass(frozen=True)
class Suspect:
    """A member worth a visit, then any that the sensors cannot tell from it."""

    rank: int
    members: tuple[MemberLoss, ...]

    @property
    def certain(self) -> bool:
        return len(self.members) == 1 and self.members[0].likely


def suspect_members(assessment: Assessment) -> list[Suspect]:
    if assessment.verdict == "no-damage-found":
        return []
    return [Suspect(rank, group) for rank, group in enumerate(suspect_groups(assessment.members), 1)]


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
    for loss in assessment.storeys:
        worst[loss.direction] = max(worst.get(loss.direction, 0.0), loss.loss * loss.damaged)
    if assessment.members:
        worst["x"] = max(worst.get("x", 0.0), float(bool(suspect_members(assessment))))
    return sorted(worst, key=lambda direction: (-worst[direction], direction))
