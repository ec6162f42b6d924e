"""An assessment as text for a terminal."""

import textwrap

from afterquake.core.assessment import Assessment

MOST_MEMBERS = 8
WORTH_LISTING = 0.1


def summary(assessment: Assessment) -> str:
    lines = [f"{assessment.record} ({assessment.start:.0f} to {assessment.end:.0f} s): {assessment.verdict}"]
    for text in (assessment.reason, f"Next: {assessment.next_step}"):
        lines.append(textwrap.fill(text, 100, initial_indent="  ", subsequent_indent="  "))
    if assessment.modes:
        changes = (f"{mode.frequency:.3g} Hz ({mode.change or 0:+.1%})" for mode in assessment.modes)
        lines.append(f"  Modes: {', '.join(changes)}")
    if assessment.drifts:
        drift = max(assessment.drifts, key=lambda each: each.peak / each.limit)
        lines.append(
            f"  Peak drift: {drift.peak:.2%} in storey {drift.storey} along {drift.direction} (limit {drift.limit:.2%})"
        )
    if assessment.verdict in ("damaged", "inspect"):
        for storey in reversed(assessment.storeys):
            name = f"{storey.storey}" + (f"-{storey.through}" if storey.through > storey.storey else "")
            lines.append(
                _row(f"Storey {name} {storey.direction}", storey.loss, storey.interval, "damaged" * storey.damaged)
            )
        for member in assessment.members[:MOST_MEMBERS]:
            if (member.loss if member.probability is None else member.probability) >= WORTH_LISTING:
                chance = "" if member.probability is None else f"probability {min(member.probability, 0.99):.0%}"
                lines.append(_row(member.name, member.loss, member.interval, chance))
    return "\n".join(lines)


def _row(name: str, loss: float, interval: tuple[float, float], remark: str) -> str:
    return f"  {name:<14}{loss:6.1%} lost  ({interval[0]:.1%} to {interval[1]:.1%})  {remark}".rstrip()
