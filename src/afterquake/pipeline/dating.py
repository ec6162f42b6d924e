"""When a change happened, from the sliding windows on each side of it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from afterquake.core.assessment import Assessment
from afterquake.errors import InputError


def dated(results: Iterable[Assessment | InputError]) -> Iterator[Assessment | InputError]:
    """Adds the time of the change to each damaged window that follows an unchanged one of the same record."""
    record, unchanged_until, between = "", None, None
    earthquake: tuple[float, float] | None = None
    for result in results:
        if isinstance(result, InputError):
            yield result
            continue
        if result.record != record or result.start == 0:
            record, unchanged_until, between, earthquake = result.record, None, None, None
        if result.shaking and not (event := result.shaking.event).steady:
            onset, end = result.start + event.onset, result.start + event.end
            earthquake = (min(onset, earthquake[0]), end) if earthquake and onset <= earthquake[1] else (onset, end)
        if result.verdict != "damaged":
            if result.score is not None and result.score <= (result.threshold or 0):
                # A change in a window's later half may not show in it yet.
                unchanged_until, between = (result.start + result.end) / 2, None
            yield result
        elif unchanged_until is None:
            yield result
        else:
            shaken = earthquake is not None and earthquake[1] > unchanged_until
            between = between or (earthquake if shaken else None) or (unchanged_until, result.end)
            when = f" The change came between {between[0]:.0f} and {between[1]:.0f} s into the record."
            yield replace(result, changed_between=between, reason=result.reason + when)
