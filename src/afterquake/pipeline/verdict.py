"""The one function that turns evidence, shaking and the sensors' health into a verdict."""

from collections.abc import Sequence
from dataclasses import dataclass

from afterquake.core.assessment import Verdict
from afterquake.core.building import Building
from afterquake.core.damage import Visit
from afterquake.core.evidence import Evidence
from afterquake.core.hazus import Severity
from afterquake.core.problem import SensorProblem
from afterquake.core.shaking import Shaking
from afterquake.fragility.exceedance import expected_damage
from afterquake.fragility.inspection import inspection_list
from afterquake.fragility.states import overall
from afterquake.pipeline.next_step import next_step
from afterquake.pipeline.wording import damage_sentence, detectable_sentences

LARGEST_DETECTABLE_LOSS = 0.5
EARLIER = "There was shaking earlier in the record."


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
    ground_lost: str | None = None
    believable: bool = True  # False where the numbers are so implausible that they support no verdict
    assumptions: tuple[str, ...] = ()  # sentences on what an all-clear would rest on, that the data cannot check


@dataclass(frozen=True)
class Decision:
    """The fields of an `Assessment` that are decided, and not measured."""

    verdict: Verdict
    reason: str
    next_step: str
    severity: Severity | None
    inspection: tuple[Visit, ...]


def decide(findings: Findings, building: Building) -> Decision:
    """Give the verdict and its reason, grade the damage, and say what to do and where."""
    evidence, shaking = findings.evidence, _gravest(findings) if findings.believable else None
    verdict, reason = _verdict(findings, shaking, building)
    structure = overall(shaking, building)
    severity = structure.hazus_state if structure else None
    if severity == "none" and _unrecorded(findings):
        severity = None  # what was measured is only a lower bound
    visits = inspection_list(evidence, shaking, building)
    doubts = _doubts_beside_a_change(findings) if evidence.changed else _unmet_conditions(findings, building)
    step = next_step(verdict, severity, evidence, shaking, not any(doubts), visits, building)
    return Decision(verdict, reason, step, severity, visits)


def _verdict(findings: Findings, shaking: Shaking | None, building: Building) -> tuple[Verdict, str]:
    evidence = findings.evidence
    if not findings.believable:
        exceeded = findings.shaking.exceeded if findings.shaking else ()
        return "inconclusive", _joined(findings.implausible, "Taken as it is:" if exceeded else None, *exceeded)
    exceeded, severe = (shaking.exceeded, bool(shaking.severe)) if shaking else ((), False)
    said = [*exceeded, *(shaking.hazards if shaking else ())]
    shown = _joined(EARLIER if said and shaking is findings.earlier else None, *dict.fromkeys(said))
    if evidence.changed:
        # A change that could yet pass, or that rests on a model alone, needs the drift to bear it out.
        past_limit = any(each and each.drift_past_limit for each in (findings.shaking, findings.earlier))
        confirmed = not evidence.provisional or (past_limit and evidence.confirmable)
        caution = None if confirmed or severe else evidence.provisional
        sentences = (damage_sentence(evidence, building), *evidence.notes, caution, shown)
        return "damaged" if confirmed or severe else "inspect", _joined(*sentences, *_doubts_beside_a_change(findings))
    doubts = _joined(*_unmet_conditions(findings, building))
    if severe:
        return "damaged", _joined(shown, doubts)
    if doubts:
        return ("inspect", _joined(shown, doubts)) if exceeded else ("inconclusive", _joined(doubts, shown))
    detectable = detectable_sentences(evidence, building)
    if exceeded:
        yielding = ", but steel can yield and stay stiff" if shaking and set(exceeded) - set(shaking.hazards) else ""
        return "inspect", _joined(shown, f"No lasting change was shown{yielding}.", detectable)
    # An engineer's own limits may allow what Hazus would not.
    shown = _joined(*expected_damage(overall(shaking, building)), shown)
    found = "No damage to the structure was found." if shown else "No damage was found."
    return "no-damage-found", _joined(found, shown, detectable, *evidence.notes, *findings.assumptions)


def _gravest(findings: Findings) -> Shaking | None:
    """This window's shaking, unless the shaking before it was worse."""
    return max(filter(None, (findings.shaking, findings.earlier)), key=lambda each: each.gravity, default=None)


def _doubts_beside_a_change(findings: Findings) -> tuple[str | None, ...]:
    return _unrecorded(findings), findings.failure


def _unmet_conditions(findings: Findings, building: Building) -> tuple[str | None, ...]:
    """The five conditions of an all-clear. Each gives the reason why it does not hold, or None."""
    too_few = _too_few(findings.problems, building) or findings.ground_lost
    return (
        _unrecorded(findings),  # All strong shaking was recorded and measured, from its start to its end.
        findings.outdated,  # The state that was judged is the one after the last of it.
        findings.implausible,  # The numbers are plausible as this building's accelerations.
        findings.unexplained,  # No measured change lies beyond the healthy scatter.
        findings.failure or too_few or why_blind(findings.evidence),  # Every step ran.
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
    return " ".join(dict.fromkeys(filter(None, sentences)))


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
