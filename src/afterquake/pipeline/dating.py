"""When a change happened, from the sliding windows on each side of it."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from afterquake.core.assessment import Assessment
from afterquake.errors import InputError

# A damaged building has changed again if its loss has grown by this much, and a frequency has fallen by this much more.
FURTHER_LOSS, FURTHER_FALL = 0.08, 0.01


def dated(results: Iterable[Assessment | InputError]) -> Iterator[Assessment | InputError]:
    """Adds the time of the latest change to each damaged window that follows an unchanged or less damaged one."""
    record, unchanged_until, between = "", None, None
    earthquake: tuple[float, float] | None = None
    settled: Assessment | None = None  # the first damaged window that lies wholly after the latest change
    settled_until = 0.0
    for result in results:
        if isinstance(result, InputError):
            yield result
            continue
        if result.record != record or result.start == 0:
            record, unchanged_until, between, earthquake, settled = result.record, None, None, None, None
        if result.shaking and not (event := result.shaking.event).steady:
            onset, end = result.start + event.onset, result.start + event.end
            earthquake = (min(onset, earthquake[0]), end) if earthquake and onset <= earthquake[1] else (onset, end)
        if result.verdict == "damaged" and result.changed:
            if settled and _worsened(settled, result, 1.0):
                unchanged_until, between, settled = settled_until, None, None
            elif settled or (result.start >= between[1] if between else unchanged_until is None):
                settled = settled or result
                settled_until = settled_until if _worsened(settled, result, 0.5) else (result.start + result.end) / 2
        if result.verdict != "damaged":
            if result.score is not None and result.score <= (result.threshold or 0):
                # A change in a window's later half may not show in it yet.
                unchanged_until, between, settled = (result.start + result.end) / 2, None, None
            yield result
        elif unchanged_until is None:
            yield result
        else:
            shaken = earthquake is not None and earthquake[1] > unchanged_until
            between = between or (earthquake if shaken else None) or (unchanged_until, result.end)
            when = f" The change came between {between[0]:.0f} and {between[1]:.0f} s into the record."
            yield replace(result, changed_between=between, reason=result.reason + when)


def _worsened(before: Assessment, after: Assessment, share: float) -> bool:
    """By this share of what counts as a further change. The frequencies tell it from a loss that was placed anew."""
    first, last = (min((mode.change or 0.0 for mode in one.modes), default=0.0) for one in (before, after))
    return after.loss - before.loss > share * FURTHER_LOSS and first - last > share * FURTHER_FALL
