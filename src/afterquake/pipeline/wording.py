"""What was found, and what could not be seen, in plain words."""

from collections.abc import Iterator, Sequence
from itertools import islice

from afterquake.core.building import Building
from afterquake.core.evidence import LIKELY, Evidence, MemberLoss
from afterquake.core.problem import SensorProblem

WORTH_NAMING = 0.08  # the loss that rival members share
MOST_NAMED = 4


def damage_sentence(evidence: Evidence, building: Building) -> str:
    if evidence.finding:
        return evidence.finding
    storeys = sorted((storey for storey in evidence.storeys if storey.damaged), key=lambda storey: -storey.loss)
    two_ways = len({storey.direction for storey in evidence.storeys}) > 1
    places = [(one.name.lower() + f" along {one.direction}" * two_ways, one.loss, one.interval) for one in storeys]
    members = [member for member in evidence.members if member.likely and not member.alike]
    doubt = " ".join(islice(_rivals(evidence.members), MOST_NAMED))
    # A member that the sensors cannot tell from others is never named alone.
    if (
        members
        and len(members) <= MOST_NAMED
        and not (places and any(one.likely and one.alike for one in evidence.members))
    ):
        places = [(f"{member.kind} {member.name}", member.loss, member.interval) for member in members]
    if not places:
        return f"The building's vibration has changed by more than a healthy building's would. {doubt}".strip()
    (name, loss, (low, high)), *others = places[:MOST_NAMED]
    verb = "have" if name.startswith("storeys") else "has"
    text = f"{name[0].upper()}{name[1:]} {verb} lost about {loss:.0%} of the stiffness ({low:.0%} to {high:.0%})"
    text += "".join(f"; {name} about {loss:.0%}" for name, loss, _ in others)
    more = f"; and {len(places) - MOST_NAMED} more" if len(places) > MOST_NAMED else ""
    return f"{text}{more}. {doubt}".strip()


def unseen(evidence: Evidence, building: Building, problems: Sequence[SensorProblem], synchronised: bool) -> list[str]:
    """A sentence for each thing that these sensors and this building file could not show."""
    sentences = []
    if not synchronised:
        sentences.append("The channels' clocks could not be aligned, so only frequencies were compared.")
    if evidence.score is not None and not evidence.storeys:
        sentences.append("Damage could not be placed by storey. That takes working sensors on several floors.")
    if runs := sorted(
        {(storey.storey, storey.through) for storey in evidence.storeys if storey.through > storey.storey}
    ):
        named = ", ".join(f"{first} to {last}" for first, last in runs)
        sentences.append(f"With no working sensor between them, storeys {named} are judged together.")
    if evidence.storeys and not evidence.members and not building.frame:
        sentences.append("Single columns and beams are not named, since the building file describes no frame.")
    if lost := [problem.channel for problem in problems if problem.excluded]:
        sentences.append(
            f"{len(lost)} of {len(building.sensors)} sensors could not be used, which widens every interval."
        )
    if len(axes := {sensor.axis for sensor in building.sensors if sensor.floor} - {"z"}) == 1:
        sentences.append(
            f"All sensors above the ground face along {axes.pop()}: a loss of stiffness across it is not seen."
        )
    return sentences


def _rivals(members: Sequence[MemberLoss]) -> Iterator[str]:
    """Names each group of members that share one piece of damage between them."""
    chances = {member.name: member.probability or 0 for member in members}
    named: set[str] = set()
    for member in members:
        group = [name for name in (member.name, *member.alike) if member.likely or chances[name] > 0.03]
        weighty = sum(other.loss for other in members if other.name in group) >= WORTH_NAMING
        shared = member.likely or (weighty and sum(chances[name] for name in group) >= LIKELY)
        if shared and len(group) > 1 and member.name in set(group) - named:
            named.update(group)
            yield f"The sensors cannot tell which of {', '.join(group)} is damaged: inspect them all."
