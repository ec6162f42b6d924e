"""An assessment as text for a terminal."""

import textwrap
from collections.abc import Iterator

from afterquake.core.assessment import Assessment
from afterquake.core.words import along, capital, chance, side_name
from afterquake.report.findings import largest_drift, possible_places, suspect_members

WIDTH = 100
MOST_MODES, MOST_ROWS, MOST_VISITS = 8, 8, 3


def summary(assessment: Assessment) -> str:
    """The verdict, its reason and the next step; then the figures behind them, and where to look first."""
    building, verdict = assessment.building, assessment.verdict
    lines = [f"{assessment.record} ({assessment.start:.0f} to {assessment.end:.0f} s): {verdict}"]
    lines += [_wrapped(assessment.reason), _wrapped(f"Next: {assessment.next_step}")]
    if assessment.severity:
        lines.append(f"  Severity: {assessment.severity} (by the drift alone)")
    if modes := assessment.modes[:MOST_MODES]:
        changes = (f"{mode.frequency:.3g}_Hz_({mode.change or 0:+.1%})" for mode in modes)  # each stays on one line
        lines.append(_wrapped(f"Modes: {', '.join(changes)}", "  ").replace("_", " "))
    if drift := largest_drift(assessment):
        where = f"in storey {drift.storey} {along(building, drift.direction)}"
        net = "" if drift.net is None else ", net of rocking"
        lines.append(f"  Peak drift: {drift.demand:.2%} {where}{net} (limit {drift.limit:.2%})")
    if verdict in ("damaged", "inspect") and (rows := list(_losses(assessment))):
        width = max(len(name) for name, *_ in rows)
        lines += [
            f"  {name:<{width}} {loss:4.0%} lost  ({low:.0%} to {high:.0%})  {remark}".rstrip()
            for name, loss, (low, high), remark in rows
        ]
    for rank, visit in enumerate(assessment.inspection[:MOST_VISITS], 1):
        side = f", {side_name(building, visit.side)}" if visit.side else ""
        lines += ["  Inspect:"] * (rank == 1) + [
            _wrapped(f"{rank}. {capital(visit.name)}{side}. {visit.look_for.partition('. ')[0]}.", "   ")
        ]
    if more := len(assessment.inspection[MOST_VISITS:]):
        lines.append(f"  ... and {more} more, in --report and --json")
    return "\n".join(lines)


def _losses(assessment: Assessment) -> Iterator[tuple[str, float, tuple[float, float], str]]:
    building = assessment.building
    for place in possible_places(assessment)[:MOST_ROWS]:
        side = f", {side_name(building, place.side)}" if place.side else ""
        name = f"Storey {place.storey}" if place.storey else "Foundation"
        where = f"{name} {along(building, place.direction)}{side}"
        yield where, place.loss, place.interval, _probability(place.probability)
    for run in reversed(assessment.storeys) if assessment.changed and not assessment.places else ():
        if run.damaged or len(assessment.storeys) <= MOST_ROWS:
            yield f"{run.name} {along(building, run.direction)}", run.loss, run.interval, "damaged" * run.damaged
    for member in [member for group in suspect_members(assessment) for member in group][:MOST_ROWS]:
        yield member.name, member.loss, member.interval, _probability(member.probability)


def _probability(probability: float | None) -> str:
    return "" if probability is None else f"probability {chance(probability)}"


def _wrapped(text: str, hanging: str = "") -> str:
    return textwrap.fill(text, WIDTH, initial_indent="  ", subsequent_indent=f"  {hanging}", break_on_hyphens=False)
