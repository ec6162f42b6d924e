"""The words of each alert."""

import json
import re
from collections.abc import Iterator, Mapping, Sequence
from typing import Any, Literal, NamedTuple

from afterquake.core.assessment import Assessment, Verdict
from afterquake.core.hazus import GRAVITY
from afterquake.live.policy import Finding, is_worse
from afterquake.pipeline.next_step import DAMAGE, PRECAUTION, UNSETTLED
from afterquake.report.templating import VERDICT_NAMES, figures, percent
from afterquake.store.database import Row
from afterquake.store.queries import dated

UNTIL_CLEARED = "It stands until someone runs `afterquake clear`."
CATCHING_UP = "The watcher is catching up with its data."
MISDATED = (
    "These data are dated before the building was last cleared, but came after it. If their date is right, run "
    "`afterquake clear` again. If it is not, the logger's clock is wrong: have the building inspected."
)
MOST_NAMED = 20

Level = Literal["failure", "warning", "info"]  # Apprise's types of notification, the highest first
LEVELS: dict[Verdict, Level] = {
    "damaged": "failure",
    "inspect": "warning",
    "inconclusive": "warning",
    "no-damage-found": "info",
}
STEPS = {"damaged": DAMAGE, "inspect": PRECAUTION}  # where the verdict that is shown is not the assessment's own


class Message(NamedTuple):
    kind: str
    level: Level
    title: str
    body: str


def moment(time: float) -> str:
    return f"{dated(time):%Y-%m-%d %H:%M:%S} UTC"


def peaks(shaking: dict[str, Any]) -> str:
    if not shaking["accelerations"]:
        return "Its strength could not be measured."
    parts = [f"Peak acceleration {figures(shaking['peak_acceleration'] / GRAVITY, 2)} g"]
    if shaking["peak_ground_acceleration"] is not None:
        parts.append(f"{figures(shaking['peak_ground_acceleration'] / GRAVITY, 2)} g at the base")
    drifts = [drift for drift in shaking["drifts"] if drift["peak"] is not None]
    if worst := max(drifts, key=lambda drift: drift["peak"], default=None):
        parts.append(f"peak drift {percent(worst['peak'], 2)} in storey {worst['storey']}")
    return ", ".join(parts) + "."


def being_assessed(onset: float) -> str:
    return f"The earthquake at {moment(onset)} has not been assessed yet."


def cleared(time: float, by: str | None, note: str) -> str:
    return f"Cleared at {moment(time)}{f' by {by}' if by else ''}: {note}"


def of_event(event: Row, finding: Finding, told: Assessment, standing: Verdict | None, settled: bool) -> Message:
    """An earthquake's first verdict. It is `settled` if a clearance has already dealt with it."""
    name, verdict, final = told.building.name, finding.verdict, event["stage"] == "final"
    lines = [f"Shaking at {moment(event['onset'])}. {peaks(json.loads(event['shaking']))}", finding.reason]
    if settled:
        lines.append(MISDATED)
    else:
        lines += _advice(standing if standing and is_worse(standing, verdict) else verdict, told)
    if not final and standing != "damaged":
        lines.append("This is the first answer. Another alert follows only if the verdict gets worse.")
    if standing:
        lines.append(f"The building's standing verdict is {standing}. {UNTIL_CLEARED}")
    if standing and is_worse(standing, verdict):
        return _message("event", LEVELS[standing], f"{name}: earthquake, and the verdict is still {standing}", *lines)
    so_far = "" if final or verdict == "damaged" else " so far"
    return _message("event", LEVELS[verdict], f"{name}: earthquake, {VERDICT_NAMES[verdict].lower()}{so_far}", *lines)


def of_worsening(time: float, finding: Finding, told: Assessment) -> Message:
    title = f"{told.building.name}: verdict is now {finding.verdict}"
    lines = finding.reason, *_advice(finding.verdict, told), f"From data up to {moment(time)}. {UNTIL_CLEARED}"
    return _message("verdict", LEVELS[finding.verdict], title, *lines)


def _advice(verdict: Verdict, told: Assessment) -> Iterator[str]:
    """How bad it is, where to look, and what to do."""
    if told.verdict != verdict:
        yield f"Next step: {STEPS.get(verdict, UNSETTLED).format(start='')}"
        return
    if told.severity:
        yield f"Severity: {told.severity} (by the drift)."
    yield from (f"Where to look, in {one.name}: {one.look_for}" for one in told.inspection[:3])
    yield f"Next step: {told.next_step}"


def of_fault(reasons: Mapping[str, str], kind: str, title: str) -> Message:
    """`reasons` are by the buildings' names."""
    names = list(reasons)
    reason = reasons[names[0]] if len(set(reasons.values())) == 1 else f"At {names[0]}, for one: {reasons[names[0]]}"
    if len(names) == 1:
        return _message(kind, "warning", f"{names[0]}: {title}", reason, "It shows no all-clear meanwhile.")
    listed = f"These show no all-clear: {_listed(names)}."
    return _message(kind, "warning", f"{len(names)} buildings: {title}", reason, listed)


def of_vouching(names: Sequence[str], words: str) -> Message:
    return _message("clearance", "info", "Gaps in the data: cleared", words, f"They were at {_listed(names)}.")


def _listed(names: Sequence[str]) -> str:
    return ", ".join(names[:MOST_NAMED]) + (", and others" if len(names) > MOST_NAMED else "")


def of_clearance(name: str, lifted: Verdict | None, words: str) -> Message:
    was = f"Its standing verdict was {lifted}." if lifted else "It had no standing verdict."
    return _message("clearance", "info", f"{name}: cleared", words, was)


def of_store_failure(error: Exception) -> Message:
    body = f"{error} Until then nothing is assessed, and no earthquake is reported."
    return _message("store", "warning", "Afterquake cannot write its store", body)


def of_test() -> Message:
    body = "Alerts reach you here. Nothing has happened to any building."
    return _message("test", "info", "Afterquake: test alert", body)


def plain(text: str) -> str:
    """One line, with no control characters for a terminal or a mail header to obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]", " ", text)


def _message(kind: str, level: Level, title: str, *lines: str) -> Message:
    return Message(kind, level, plain(title), "\n".join(map(plain, lines)))
