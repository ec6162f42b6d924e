"""The one function that turns evidence, shaking and the sensors' health into a verdict."""

from collections.abc import Sequence

from afterquake.nouns.assessment import Verdict
from afterquake.nouns.building import Building
from afterquake.nouns.evidence import Evidence
from afterquake.nouns.problem import SensorProblem
from afterquake.nouns.shaking import Shaking
from afterquake.pipeline.wording import damage_sentence

LARGEST_DETECTABLE_LOSS = 0.5

NEXT_STEPS: dict[Verdict, str] = {
    "damaged": "Keep people out until a structural engineer has made a detailed evaluation, starting where the loss "
    "is greatest.",
    "inspect": "Have a structural engineer make a detailed evaluation before people go back inside.",
    "inconclusive": "These data do not settle it. Have the building evaluated as if it had no sensors, and mend what "
    "kept them from answering.",
    "no-damage-found": "Go on with the usual rapid visual evaluation. These sensors cannot see small or local damage, "
    "falling hazards or the foundations.",
}


def decide(
    evidence: Evidence, shaking: Shaking | None, problems: Sequence[SensorProblem], building: Building
) -> tuple[Verdict, str]:
    """The first verdict that applies, and its reason."""
    exceeded = shaking.exceeded if shaking else ()
    if evidence.changed:
        # A change that could yet pass, or that rests on a model alone, needs the drift to bear it out.
        confirmed = not evidence.provisional or (
            shaking is not None and shaking.drift_past_limit and evidence.confirmable
        )
        caution = () if confirmed else (evidence.provisional or "",)
        sentences = (damage_sentence(evidence, building), *evidence.notes, *caution, *exceeded)
        return "damaged" if confirmed else "inspect", " ".join(filter(None, sentences))
    if exceeded:
        rest = evidence.cannot_say or "No lasting change was shown, but steel can yield and stay stiff."
        return "inspect", " ".join((*exceeded, rest))
    detectable = evidence.detectable_loss
    if doubt := _too_few(problems, building) or (shaking and shaking.unmeasured) or evidence.cannot_say:
        return "inconclusive", doubt
    if detectable is None or detectable > LARGEST_DETECTABLE_LOSS:
        return "inconclusive", (
            "No change was found, but these data could miss the loss of more than half of the stiffness. "
            "A longer record, or more healthy data, would settle it."
        )
    found = f"No damage was found. A loss of {detectable:.0%} of the stiffness of every storey would have shown."
    if building.storeys > 1 and not (
        evidence.storeys and all(each.storey == each.through for each in evidence.storeys)
    ):
        found += " One storey alone may have lost more without showing."
    return "no-damage-found", " ".join((found, *evidence.notes))


def _too_few(problems: Sequence[SensorProblem], building: Building) -> str | None:
    lost = {problem.channel for problem in problems if problem.excluded}
    for axis in "xy":
        channels = [sensor.channel for sensor in building.sensors if sensor.axis == axis and sensor.floor]
        if 2 * (good := len(set(channels) - lost)) < len(channels):
            named = ", ".join([channel for channel in channels if channel in lost][:8])
            return (
                f"Too few good sensors: {good} of {len(channels)} along {axis}. "
                f"Mend the others ({named}), and assess a new record."
            )
    return None
