"""Disassembly, checked against the default method's evidence from the same window.

The gauges keep little of what was measured: a few modes, one direction at a time, and nothing of the base. A loss on
one side of an upper storey hardly moves them, softer soil moves them as a first storey's loss does, and a wall that
softens turns all the storeys above it. So they neither clear a building nor name a place by themselves.
"""

from dataclasses import replace

from afterquake.core.baseline import Baseline
from afterquake.core.evidence import LIKELY, Evidence, MemberLoss, Scores, StoreyLoss

NO_DISASSEMBLY = "No flexibility matrix could be measured, so this is the default method's finding."
GAUGES_MISS_IT = "Disassembly does not show this change, so the losses are the default method's."
GAUGES_ALONE = "Only disassembly shows it, and a change of load can do that. Assess another record."
UNCHECKED = "This baseline holds no tracked modes to check disassembly against. Learn it again from its records."
BORNE_OUT_RATE = 0.05  # the false-alarm rate that is asked of the gauges once the tracked modes show a change
SHEARING = {"shear", "frame"}  # the forms of model in which a gauge answers to its own storeys


def cross_checked(disassembly: Scores | None, default: Scores, false_alarm_rate: float) -> Evidence:
    """Disassembly gives the losses where the tracked modes bear it out, and they give the places."""
    tracked = default.evidence(false_alarm_rate)
    if disassembly is None:
        return replace(tracked, notes=(*tracked.notes, NO_DISASSEMBLY))
    gauges = disassembly.evidence(max(false_alarm_rate, BORNE_OUT_RATE) if tracked.changed else false_alarm_rate)
    if tracked.changed and not gauges.changed:
        return replace(tracked, notes=(*tracked.notes, GAUGES_MISS_IT))
    losses = _borne_out(gauges, by=tracked if tracked.changed else Evidence())
    found = replace(tracked, storeys=losses.storeys, members=losses.members)
    if tracked.changed:
        found = replace(found, notes=(*tracked.notes, *gauges.notes))
    elif gauges.changed:
        caution = gauges.provisional or tracked.cannot_say or GAUGES_ALONE
        found = replace(found, score=gauges.score, threshold=gauges.threshold)
        return replace(found, provisional=caution, confirmable=not gauges.provisional)
    # A score against a scatter that was only simulated says less than the default method's does.
    if gauges.provisional or tracked.cannot_say:
        return found
    if not gauges.cannot_say:
        found = replace(found, detectable_loss=min(gauges.detectable_loss or 1.0, tracked.detectable_loss or 1.0))
    return replace(found, score=gauges.score, threshold=gauges.threshold)


def unchecked(gauges: Evidence, baseline: Baseline) -> Evidence:
    """Disassembly alone, which places nothing in a building that bends."""
    if not baseline.observations:
        return gauges
    shears = baseline.building.frame or set(baseline.fit.models[0].form.split("/")) <= SHEARING
    return replace(gauges if shears else _borne_out(gauges, by=Evidence()), notes=(*gauges.notes, UNCHECKED))


def _borne_out(gauges: Evidence, by: Evidence) -> Evidence:
    """A loss in a run of storeys or in a column may be none, unless the other evidence makes it likely too."""

    def run(loss: StoreyLoss) -> StoreyLoss:
        storeys, (low, high) = range(loss.storey, loss.through + 1), loss.interval
        # Where the two readings of a run disagree, its interval covers both.
        for other in by.storeys:
            if (other.name, other.direction) == (loss.name, loss.direction):
                low, high = min(low, other.interval[0]), max(high, other.interval[1])
        within = (place for place in by.places if place.direction == loss.direction and place.storey in storeys)
        likely = sum(place.probability for place in within) >= LIKELY
        return replace(loss, damaged=likely, interval=(low if likely else 0.0, high))

    def column(loss: MemberLoss) -> MemberLoss:
        if sum(one.probability or 0 for one in by.members if one.name in (loss.name, *loss.alike)) >= LIKELY:
            return loss
        return replace(loss, interval=(0.0, loss.interval[1]))

    members = sorted(map(column, gauges.members), key=lambda member: not member.likely)
    return replace(gauges, storeys=tuple(map(run, gauges.storeys)), members=tuple(members))
