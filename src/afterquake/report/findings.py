"""Which losses a report points to, and what it calls them."""

import re
from dataclasses import dataclass

from afterquake.nouns.assessment import Assessment
from afterquake.nouns.building import Building
from afterquake.nouns.evidence import MemberLoss, StoreyLoss

LEAST_PROBABILITY = 0.1  # of a member, or of a group together, that is worth a visit
MEMBER_NAME = re.compile(r"([CB])(\d+)-(\d+)")


@dataclass(frozen=True)
class Suspect:
    """One place on the inspection list: a member, then any that the sensors cannot tell from it."""

    rank: int
    members: tuple[MemberLoss, ...]

    @property
    def certain(self) -> bool:
        probability = self.members[0].probability
        return len(self.members) == 1 and (probability is None or probability >= 0.5)


def inspection_list(assessment: Assessment) -> list[Suspect]:
    if assessment.verdict == "no-damage-found":
        return []
    unlisted = {member.name: member for member in assessment.members}
    suspects: list[Suspect] = []
    for member in assessment.members:
        if member.name not in unlisted:
            continue
        group = [member, *(unlisted[name] for name in member.alike if name in unlisted and name != member.name)]
        if member.probability is None:
            listed = member.interval[0] > 0
        else:
            listed = sum(one.probability or 0 for one in group) >= LEAST_PROBABILITY
        if listed:
            suspects.append(Suspect(len(suspects) + 1, tuple(unlisted.pop(one.name) for one in group)))
    return suspects


def member_place(name: str, building: Building) -> str:
    if not (match := MEMBER_NAME.fullmatch(name)):
        return ""
    kind, across, level = match.groups()
    if kind == "C":
        return f"Column on line {across}, storey {level}"
    return f"Beam in bay {across}, {building.floor_name(int(level))}"


def storey_name(loss: StoreyLoss) -> str:
    return f"Storey {loss.storey}" if loss.through == loss.storey else f"Storeys {loss.storey} to {loss.through}"


def directions(assessment: Assessment) -> list[str]:
    """Those that have something to draw, the worst first."""
    worst = {drift.direction: 0.0 for drift in assessment.drifts}
    for loss in assessment.storeys:
        worst[loss.direction] = max(worst.get(loss.direction, 0.0), loss.loss * loss.damaged)
    if assessment.members:
        worst["x"] = max(worst.get("x", 0.0), float(bool(inspection_list(assessment))))
    return sorted(worst, key=lambda direction: (-worst[direction], direction))
