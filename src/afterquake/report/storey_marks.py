"""What the elevation shows of each storey: a loss of stiffness, a drift past its limit, or that it was not seen."""

from dataclasses import dataclass

from afterquake.core.assessment import Assessment
from afterquake.core.evidence import LIKELY, POSSIBLE
from afterquake.fragility.exceedance import fixed_drifts


@dataclass
class StoreyMark:
    loss: float | None = None
    probability: float = 1.0  # of that loss
    side: str | None = None  # in plan, if the loss is only that side's
    run: tuple[int, int] | None = None  # the storeys that share the loss
    drift: float | None = None  # only where it passed the limit
    seen: bool = False

    @property
    def doubtful(self) -> bool:
        return self.probability < LIKELY

    @property
    def gravity(self) -> tuple[float, float]:
        return self.probability * (self.loss or 0.0), self.drift or 0.0


def storey_marks(assessment: Assessment, shaken: Assessment, direction: str | None) -> list[StoreyMark]:
    """A mark for the foundation and then for each storey; with no direction, the worse of the two."""
    marks = [StoreyMark() for _ in range(assessment.building.storeys + 1)]
    for run in sorted(assessment.storeys, key=lambda run: run.loss):
        for mark in marks[run.storey : run.through + 1] if direction in (None, run.direction) else ():
            mark.seen = True
            # A loss that is not significant is only noise, and places say more than runs do.
            if run.damaged and not assessment.places:
                mark.loss, mark.run = run.loss, (run.storey, run.through)
    for place in sorted(assessment.places, key=lambda place: place.probability * place.loss):
        if direction in (None, place.direction) and place.probability >= POSSIBLE:
            mark = marks[place.storey]
            mark.loss, mark.probability, mark.side, mark.seen = place.loss, place.probability, place.side, True
    judged = fixed_drifts(shaken.drifts, shaken.building)
    for drift in sorted(shaken.drifts, key=lambda drift: drift.demand):
        if direction in (None, drift.direction):
            marks[drift.storey].seen = True
            if drift.demand > drift.limit and drift in judged:
                marks[drift.storey].drift = drift.demand
    return marks
