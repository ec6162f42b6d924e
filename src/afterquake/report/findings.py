"""Which losses a report points to, and what it calls them."""

from dataclasses import dataclass

from afterquake.core.assessment import Assessment
from afterquake.core.building import Building
from afterquake.core.evidence import LIKELY, MemberLoss

# A member, or a group together, is worth a visit if it is likely to be damaged, or may well have lost much.
POSSIBLE, LEAST_EXPECTED_LOSS = 0.1, 0.03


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
    unlisted = {member.name: member for member in assessment.members}
    suspects: list[Suspect] = []
    for member in assessment.members:
        if member.name not in unlisted:
            continue
        group = [member, *(unlisted[name] for name in member.alike if name in unlisted and name != member.name)]
        if member.probability is None:
            listed = member.likely
        else:
            chance, expected = sum(one.probability or 0 for one in group), sum(one.loss for one in group)
            listed = chance >= LIKELY or (chance >= POSSIBLE and expected >= LEAST_EXPECTED_LOSS)
        if listed:
            suspects.append(Suspect(len(suspects) + 1, tuple(unlisted.pop(one.name) for one in group)))
    return suspects


def member_place(member: MemberLoss, building: Building) -> str:
    first, last = sorted(member.span)
    if not first:
        return f"Storey {member.storey}" if member.storey else ""
    across = f"Line {first}" if first == last else f"Bay {first}" if last == first + 1 else f"Lines {first} to {last}"
    return f"{across}, {building.floor_name(member.storey) if member.kind == 'beam' else f'storey {member.storey}'}"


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
