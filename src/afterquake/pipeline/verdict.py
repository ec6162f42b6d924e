"""The one function that turns evidence, shaking and the sensors' health into a verdict."""

from collections.abc import Sequence
from dataclasses import dataclass

from afterquake.core.assessment import Verdict
from afterquake.core.building import Building
from afterquake.core.evidence import Evidence
from afterquake.core.problem import SensorProblem
from afterquake.core.shaking import Shaking
from afterquake.pipeline.wording import damage_sentence

LARGEST_DETECTABLE_LOSS = 0.5
EARLIER = "There was shaking earlier in the record."

NEXT_STEPS: dict[Verdict, str] = {
    "damaged": "Keep people out until a structural engineer has made a detailed evaluation, starting where the loss "
    "is greatest.",
    "inspect": "Have a structural engineer make a detailed evaluation before people go back inside.",
    "inconclusive": "These data do not settle it. Have the building evaluated as if it had no sensors, and mend what "
    "kept them from answering.",
    "no-damage-found": "Go on with the usual rapid visual evaluation. These sensors cannot see small or local damage, "
    "falling hazards or the foundations.",
}


@dataclass(frozen=True)
class Findings:
    """All that a verdict rests on. Each sentence is None where its check passed."""

    evidence: Evidence
    shaking: Shaking | None
    earlier: Shaking | None  # before this window of a longer record
    problems: Sequence[SensorProblem]
    outdated: str | None
    implausible: str | None
    unexplained: str | None
    failure: str | None
    believable: bool = True  # False where the numbers are so implausible that they support no verdict


def decide(findings: Findings, building: Building) -> tuple[Verdict, str]:
    """The verdict and its reason."""
    evidence, shaking, earlier = findings.evidence, findings.shaking, findings.earlier
    exceeded = shaking.exceeded if shaking else ()
    if not findings.believable:
        return "inconclusive", _joined(findings.implausible, "Taken as it is:" if exceeded else None, *exceeded)
    if earlier and earlier.exceeded and not exceeded:
        exceeded = (EARLIER, *earlier.exceeded)
    if evidence.changed:
        # A change that could yet pass, or that rests on a model alone, needs the drift to bear it out.
        past_limit = any(each and each.drift_past_limit for each in (shaking, earlier))
        confirmed = not evidence.provisional or (past_limit and evidence.confirmable)
        caution = None if confirmed else evidence.provisional
        sentences = (damage_sentence(evidence, building), *evidence.notes, caution, *exceeded)
        return "damaged" if confirmed else "inspect", _joined(*sentences, _unrecorded(findings), findings.failure)
    doubts = _joined(*_unmet_conditions(findings, building))
    if exceeded:
        return "inspect", _joined(
            *exceeded, doubts or "No lasting change was shown, but steel can yield and stay stiff."
        )
    if doubts:
        return "inconclusive", doubts
    shown = evidence.detectable_loss
    found = f"No damage was found. A loss of {shown:.0%} of the stiffness of every storey would have shown."
    if building.storeys > 1 and not (
        evidence.storeys and all(each.storey == each.through for each in evidence.storeys)
    ):
        found += " One storey alone may have lost more without showing."
    return "no-damage-found", _joined(found, *evidence.notes)


def _unmet_conditions(findings: Findings, building: Building) -> tuple[str | None, ...]:
    """The five conditions of an all-clear. Each gives the reason why it does not hold, or None."""
    return (
        _unrecorded(findings),  # All strong shaking was recorded and measured, from its start to its end.
        findings.outdated,  # The state that was judged is the one after the last of it.
        findings.implausible,  # The numbers are plausible as this building's accelerations.
        findings.unexplained,  # No measured change lies beyond the healthy scatter.
        findings.failure or _too_few(findings.problems, building) or why_blind(findings.evidence),  # Every step ran.
    )


def _unrecorded(findings: Findings) -> str | None:
    if findings.shaking and findings.shaking.unmeasured:
        return findings.shaking.unmeasured
    return f"{EARLIER} {findings.earlier.unmeasured}" if findings.earlier and findings.earlier.unmeasured else None


def why_blind(evidence: Evidence) -> str | None:
    detectable = evidence.detectable_loss
    tested = evidence.score is not None and evidence.threshold is not None and evidence.score <= evidence.threshold
    if evidence.cannot_say or (tested and detectable is not None and detectable <= LARGEST_DETECTABLE_LOSS):
        return evidence.cannot_say
    return (
        "No change was found, but these data could miss the loss of more than half of the stiffness. "
        "A longer record, or more healthy data, would settle it."
    )


def _joined(*sentences: str | None) -> str:
    return " ".join(filter(None, sentences))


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
