"""The words of each alert."""

import re
from datetime import UTC, datetime
from typing import Any, NamedTuple

from afterquake.core.assessment import Verdict
from afterquake.core.hazus import GRAVITY
from afterquake.live.policy import is_worse
from afterquake.report.templating import VERDICT_NAMES, duration, figures, percent

UNTIL_CLEARED = "It stands until someone runs `afterquake clear`."


class Message(NamedTuple):
    kind: str
    title: str
    body: str


def moment(time: float) -> str:
    return datetime.fromtimestamp(time, UTC).strftime("%Y-%m-%d %H:%M:%S UTC")


def peaks(shaking: dict[str, Any]) -> str:
    if not shaking["accelerations"]:
        return "Its strength could not be measured."
    parts = [f"Peak acceleration {figures(shaking['peak_acceleration'] / GRAVITY, 2)} g"]
    if shaking["peak_ground_acceleration"] is not None:
        parts.append(f"{figures(shaking['peak_ground_acceleration'] / GRAVITY, 2)} g at the base")
    if worst := max(shaking["drifts"], key=lambda drift: drift["peak"], default=None):
        parts.append(f"peak drift {percent(worst['peak'], 2)} in storey {worst['storey']}")
    return ", ".join(parts) + "."


def of_event(
    building: str, onset: float, shaking: dict[str, Any], verdict: Verdict, reason: str, standing: Verdict | None,
    final: bool,
) -> Message:  # fmt: skip
    lines = [f"Shaking at {moment(onset)}. {peaks(shaking)}", reason]
    if not final and standing != "damaged":
        lines.append("This is the first answer. Another alert follows only if the verdict gets worse.")
    if standing:
        lines.append(f"The building's standing verdict is {standing}. {UNTIL_CLEARED}")
    if is_worse(standing, verdict):
        return _message("event", f"{building}: earthquake, and the verdict is still {standing}", *lines)
    so_far = "" if final or verdict == "damaged" else " so far"
    return _message("event", f"{building}: earthquake, {VERDICT_NAMES[verdict].lower()}{so_far}", *lines)


def of_worsening(building: str, time: float, verdict: Verdict, reason: str) -> Message:
    title = f"{building}: verdict is now {verdict}"
    return _message("verdict", title, reason, f"From data up to {moment(time)}. {UNTIL_CLEARED}")


def of_silence(building: str, source: str, seconds: float) -> Message:
    body = f"No usable data have come from {source} for {duration(seconds)}. An earthquake now would not be seen."
    return _message("stale", f"{building}: data are stale", body)


def of_store_failure(error: Exception) -> Message:
    body = f"{error} Until then nothing is assessed, and no earthquake is reported."
    return _message("store", "Afterquake cannot write its store", body)


def of_test() -> Message:
    return _message("test", "Afterquake: test alert", "Alerts reach you here. Nothing has happened to any building.")


def plain(text: str) -> str:
    """One line, with no control characters for a terminal or a mail header to obey."""
    return re.sub(r"[\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff]", " ", text)


def _message(kind: str, title: str, *lines: str) -> Message:
    return Message(kind, plain(title), "\n".join(map(plain, lines)))
