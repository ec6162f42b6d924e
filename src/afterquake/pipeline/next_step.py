"""What to do next, in proportion to what was found. The terms are ATC-20's, and none is a placard."""

from collections.abc import Sequence

from afterquake.core.assessment import Verdict
from afterquake.core.building import Building
from afterquake.core.damage import Visit
from afterquake.core.evidence import POSSIBLE, Evidence
from afterquake.core.hazus import Severity
from afterquake.core.shaking import Shaking
from afterquake.core.words import side_name
from afterquake.fragility.exceedance import fixed_drifts, past_severe

SMALL_LOSS, GREAT_LOSS = 0.1, 0.5  # of the stiffness, in the worst place

NEAR_COLLAPSE = (
    "Keep everyone out, and clear the ground around the building: it may collapse in an aftershock. A structural "
    "engineer should judge it from outside, and make an engineering evaluation before anyone enters."
)
HEAVY = (
    "Keep everyone out, and away from the outside walls: an aftershock may do more harm. Have a structural engineer "
    "make a detailed evaluation urgently{start}. Expect to need an engineering evaluation, and perhaps shoring."
)
DAMAGE = "Keep people out until a structural engineer has made a detailed evaluation{start}."
SMALL = (
    "The loss is small. Have a structural engineer make a detailed evaluation soon{start}, and decide whether to "
    "limit the building's use until then."
)
PRECAUTION = "Have a structural engineer make a detailed evaluation before people go back inside{start}."
FOUNDATION = "Have a structural and a geotechnical engineer look at the foundation and the ground around it."
CONTENTS = (
    "Before people go back inside, have ceilings, partitions, pipes and equipment checked for falling hazards and "
    "leaks{start}. Go on with the usual rapid evaluation of the structure."
)
UNSETTLED = (
    "These data do not settle it. Have the building evaluated as if it had no sensors, and mend what kept them from "
    "answering."
)
RAPID = (
    "Go on with the usual rapid visual evaluation{start}. These sensors cannot see small or local damage, falling "
    "hazards or the foundations."
)
HAZARDS_TOO = "Beware of falling ceilings, partitions and equipment."


def next_step(
    verdict: Verdict,
    severity: Severity | None,
    evidence: Evidence,
    shaking: Shaking | None,
    settled: bool,
    visits: Sequence[Visit],
    building: Building,
) -> str:
    """The advice that goes with a verdict.

    Parameters
    ----------
    verdict, severity, evidence, building
    shaking
        The gravest, in this window or before it.
    settled
        Whether nothing is in doubt besides what was found.
    visits
        The inspection list.
    """
    hazards = shaking.hazards if shaking else ()
    past_limit = bool(shaking and set(shaking.exceeded) - set(hazards))
    if verdict == "damaged":
        step = _damaged(severity, _greatest_loss(evidence), shaking, settled and not past_limit, building)
    elif verdict == "inconclusive":
        step = UNSETTLED
    elif severity in ("moderate", "extensive", "complete") and verdict == "inspect":
        step = DAMAGE
    elif verdict == "inspect" and (past_limit or evidence.changed or not settled):
        step = f"{PRECAUTION} {FOUNDATION}" if visits and visits[0].storey == 0 else PRECAUTION
    else:
        step = CONTENTS if hazards else RAPID
    if hazards and step not in (CONTENTS, NEAR_COLLAPSE, HEAVY):
        step += f" {HAZARDS_TOO}"
    first = next((visit for visit in visits if visit.structural or step in (CONTENTS, RAPID)), None)
    return step.format(start=_start(first, building) if first else "")


def _damaged(
    severity: Severity | None, loss: float | None, shaking: Shaking | None, nothing_else: bool, building: Building
) -> str:
    if severity == "complete":
        return NEAR_COLLAPSE
    if shaking and shaking.severe:
        past = any(past_severe(fixed_drifts(shaking.drifts, building), building))
        return HEAVY if past or severity == "extensive" or (loss or 0) >= GREAT_LOSS else DAMAGE
    return SMALL if nothing_else and loss is not None and loss < SMALL_LOSS else DAMAGE


def _start(visit: Visit, building: Building) -> str:
    return f", starting with {visit.name}" + (f", on the {side_name(building, visit.side)}" if visit.side else "")


def _greatest_loss(evidence: Evidence) -> float | None:
    """In any one place. None if no change was placed, since that may be a great loss in a small part."""
    if not evidence.changed:
        return None
    losses = [place.loss for place in evidence.places if place.probability >= POSSIBLE]
    losses += [member.loss for member in evidence.members if member.likely]
    for run in evidence.storeys:
        if run.damaged:
            # With no places, one storey of a run may hold all of the added flexibility.
            storeys = 1 if evidence.places else run.through - run.storey + 1
            losses.append(storeys * run.loss / (1 + (storeys - 1) * run.loss))
    return max(losses, default=None)
