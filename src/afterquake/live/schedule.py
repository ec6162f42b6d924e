"""Which stretches of a stream to assess. It depends on the data's time and levels alone."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Literal, Self

from afterquake.live.trigger import SILENCE, SPAN, Trigger

BEFORE_SHAKING = 60  # seconds of quiet that an earthquake's window starts with
BEFORE_PEAKS = 20  # enough for peaks and drifts, which a whole city wants at once
REST = 30  # seconds after the shaking that no sliding window reaches back to
SHORTEST_GAP = 5  # seconds with no data, that might hide an earthquake
STEP_SECONDS = 20
CHECK_SECONDS = 60  # between checks of the sensors
CHECK_OVERLAP = 120  # seconds that each shares with the last, to tell sensors that have died from those that never feel

# shaking: peaks and drifts only. interim: a verdict on the data so far. final: the event's last verdict.
# cut: as final, because the data stopped; it may yet be followed by others. mark: only the position is saved.
# check: whether the sensors still feel the building. gap: no channel worked.
# rewind: the logger's clock was set back from `first` to `last`.
Kind = Literal["sliding", "shaking", "interim", "final", "cut", "mark", "check", "gap", "rewind"]


@dataclass(frozen=True)
class Look:
    kind: Kind
    first: int  # POSIX seconds
    last: int
    onset: int | None = None
    judged_before: bool = False  # other looks cover the data up to its start, so it may start in a coda
    judged_after: bool = False  # so it may end in shaking; of a check, the trigger has found any shaking in it


@dataclass
class Schedule:
    """All of this is stored with each result, so that a restart goes on exactly where it left off."""

    trigger: Trigger
    cursor: int  # the next second to take
    origin: int  # no window starts before this
    heard: int  # the end of the last second with data
    onset: int | None = None  # of the earthquake being followed
    shaking_end: int | None = None
    after_shaking: bool = False  # whether `origin` is the end of an earthquake, and not the start of data
    checked: int | None = None  # the end of the last check

    def saved(self) -> str:
        return json.dumps(asdict(self))

    @classmethod
    def restored(cls, saved: str) -> Self:
        state = json.loads(saved)
        return cls(Trigger(**state.pop("trigger")), **state)

    @property
    def is_shaking(self) -> bool:
        """Or may have just begun to."""
        return self.trigger.onset is not None or any(self.trigger.loud[-2:])

    def take(self, levels: Sequence[float], floors: Sequence[int], window: int, step: int | None) -> list[Look]:
        """Move on by one second. Sliding windows start at multiples of `step`.

        With no `step`, it is the usual one, and the time between looks at an earthquake doubles each time.
        """
        second, self.cursor, gaps = self.cursor, self.cursor + 1, []
        if self.checked is None:
            self.checked = second
        if has_data := any(level > SILENCE for level in levels):
            if second - self.heard >= SHORTEST_GAP:
                gaps, self.checked = [*self.check(), Look("gap", self.heard, second)], second
            if self.onset is None and second - self.heard > window / 2:
                self.origin, self.after_shaking = second, False
            self.heard = self.cursor
        change = self.trigger.step(second, levels, floors)
        looks = gaps + self._looks(change, has_data, window, step or STEP_SECONDS, step is None)
        # No check stands in the way of an earthquake's first verdict.
        due = self.heard - self.checked >= CHECK_SECONDS and self.trigger.onset is None
        return looks + self.check() if due else looks

    def check(self) -> list[Look]:
        """Of the data since the last, if there are any."""
        if self.checked is None or self.checked >= self.heard:
            return []
        first, self.checked = self._checked_from(), self.heard
        judged = self.onset is not None or (self.after_shaking and self.origin > first)
        return [Look("check", first, self.heard, judged_after=judged)]

    def _checked_from(self) -> int:
        first = (self.cursor if self.checked is None else self.checked) - CHECK_OVERLAP
        return first if self.after_shaking else max(first, self.origin)

    def _looks(self, change: str | None, has_data: bool, window: int, step: int, sparse: bool) -> list[Look]:
        # Windows lag by the trigger's span, so that none ends inside an earthquake that is not yet declared.
        last = self.cursor - SPAN
        due = (last - window) % step == 0
        if change == "began":
            return list(self._begin())
        if change == "ended":
            self.shaking_end = self.cursor
            return [self._event(kind, self.heard, goes_on=True) for kind in ("shaking", "interim")]
        if self.shaking_end is not None and due:
            if last >= self.shaking_end + REST + window:
                return [self._close(min(last, self.heard))]
            steps = math.ceil((last - self.shaking_end) / step)
            wanted = not sparse or (steps > 1 and steps.bit_count() == 1 and 2 * steps * step <= REST + window)
            return [self._event("interim", last, goes_on=True)] if has_data and steps > 0 and wanted else []
        sliding = due and has_data and self.onset is None and last - window >= self.origin
        return [Look("sliding", last - window, last, judged_before=True)] if sliding else []

    def cut(self) -> list[Look]:
        """What can be said of an unfinished earthquake if no more data come."""
        # One that had hardly begun goes before one that has ended.
        closing = list(self._begin()) if self.trigger.interrupt(self.heard) else []
        if self.onset is None:
            return []
        looks = [self._event("shaking", self.heard), self._event("cut", self.heard + 1)]  # with the last part second
        cuts = [replace(look, kind="cut") for look in closing]
        return cuts + (looks if self.shaking_end is None else looks[1:])

    def needed_from(self, window: int) -> int:
        """The oldest data that a later look can use."""
        oldest = self.cursor - SPAN - max(window, BEFORE_SHAKING)
        oldest = max(self.origin, oldest if self.onset is None else min(oldest, self.onset - BEFORE_SHAKING))
        return min(oldest, self._checked_from())

    def _begin(self) -> Iterator[Look]:
        assert self.trigger.onset is not None
        if self.shaking_end is not None:
            yield self._close(self.trigger.onset, goes_on=True)
        self.onset = self.trigger.onset

    def _close(self, last: int, goes_on: bool = False) -> Look:
        assert self.shaking_end is not None
        look = self._event("final", last, goes_on)
        self.origin, self.onset, self.shaking_end, self.after_shaking = self.shaking_end, None, None, True
        return look

    def _event(self, kind: Kind, last: int, goes_on: bool = False) -> Look:
        assert self.onset is not None
        before = BEFORE_PEAKS if kind == "shaking" else BEFORE_SHAKING
        return Look(kind, max(self.origin, self.onset - before), last, self.onset, self.after_shaking, goes_on)
