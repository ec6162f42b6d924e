"""What was found, and what could not be seen, in plain words."""

import math
from collections.abc import Iterator, Sequence
from itertools import islice

from afterquake.core.building import Building
from afterquake.core.evidence import LIKELY, Evidence, MemberLoss, StoreyLoss
from afterquake.core.problem import SensorProblem
from afterquake.core.words import along, capital
from afterquake.pipeline.place_wording import places_sentence

WORTH_NAMING = 0.08  # the loss that rival members share
MOST_NAMED = 4
NEARLY_ALL = 0.8  # of a stiffness; the model's slopes say little of larger losses
UNPLACED = "The building's vibration has changed by more than a healthy building's would."


def damage_sentence(evidence: Evidence, building: Building) -> str:
    """The change that was found, placed as finely as the evidence allows."""
    members = [member for member in evidence.members if member.likely and not member.alike]
    runs = sorted((storey for storey in evidence.storeys if storey.damaged), key=lambda storey: -storey.loss)
    # A member that the sensors cannot tell from others is never named alone.
    in_doubt = (runs or evidence.places) and any(one.likely and one.alike for one in evidence.members)
    if 0 < len(members) <= MOST_NAMED and not in_doubt:
        placed = _losses([(f"{member.kind} {member.name}", member) for member in members])
    elif evidence.places:
        placed = places_sentence(evidence.places, building)
    elif runs:
        two_ways = len({storey.direction for storey in evidence.storeys}) > 1
        placed = _losses([(run.name.lower() + f" {along(building, run.direction)}" * two_ways, run) for run in runs])
    else:
        placed = "" if evidence.finding else UNPLACED
    return " ".join(filter(None, [placed, evidence.finding, *islice(_rivals(evidence.members), MOST_NAMED)]))


def _losses(named: Sequence[tuple[str, StoreyLoss | MemberLoss]]) -> str:
    (name, first), *others = named[:MOST_NAMED]
    verb, (low, high) = "have" if name.startswith("storeys") else "has", first.interval
    text = f"{capital(name)} {verb} lost about {first.loss:.0%} of the stiffness ({low:.0%} to {high:.0%})"
    text += "".join(f"; {name} about {other.loss:.0%}" for name, other in others)
    return text + (f"; and {len(named) - MOST_NAMED} more." if len(named) > MOST_NAMED else ".")


def detectable_sentences(evidence: Evidence, building: Building) -> str:
    """The losses that would have shown 95 times in 100, where none did.

    The model may be wrong about any one storey, so the storey that would show least speaks for all.
    """
    loss = evidence.detectable_loss or 0.0
    everywhere = f"A loss of {loss:.0%} of the stiffness of every storey would have shown."
    if building.storeys > 1 and not (evidence.storeys or evidence.detectable_storeys):
        # Storeys add their flexibility, so one with an average share of it must gain as much as all would together.
        typical = _at_most(building.storeys * loss / (1 + (building.storeys - 1) * loss))
        return f"{everywhere} One storey alone could have lost {typical} of its stiffness unseen; an upper one, more."
    if not (rows := evidence.detectable_storeys):
        alone = "One storey, or one side of it," if building.storeys > 1 else "One side"
        return f"{everywhere} {alone} may have lost more without showing."
    whole, side = max(row.smallest_loss for row in rows), max(row.smallest_side_loss or 0 for row in rows)
    sided = f", or one side of it {_at_most(side)}," if side > whole and whole <= NEARLY_ALL else ""
    if not side and whole <= NEARLY_ALL:
        sided = ", or a part of it more,"
    one = f"One storey alone could have lost {_at_most(whole)} of its stiffness{sided} without showing."
    if whole < loss:
        return f"{one} A loss in every storey at once is harder to tell from weather: {loss:.0%} would have shown."
    return f"{everywhere} {one}"


def _at_most(loss: float) -> str:
    return "most" if loss > NEARLY_ALL else f"up to {math.ceil(20 * loss) / 20:.0%}"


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
        sentences.append(f"Storeys {named} have no working sensor between them, so less is known of each one.")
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
