"""Which stretches of a stream to assess. It depends on the data's time and levels alone."""

import json
import math
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from typing import Any, Literal, Self

from afterquake.live.trigger import SILENCE, SPAN, Trigger

BEFORE_SHAKING = 60  # seconds of quiet that an earthquake's window starts with
BEFORE_PEAKS = 20  # enough for peaks and drifts, which a whole city wants at once
REST = 30  # seconds after the shaking that no sliding window reaches back to
SHORTEST_GAP = 5  # seconds with no data, that might hide an earthquake
STEP_SECONDS = 20

# shaking: peaks and drifts only. interim: a verdict on the data so far. final: the event's last verdict.
# cut: as final, because the data stopped; it may yet be followed by others. mark: only the position is saved.
# gap: few channels worked, or none. rewind: the logger's clock was set back from `first` to `last`.
Kind = Literal["sliding", "shaking", "interim", "final", "cut", "mark", "gap", "rewind"]


@dataclass(frozen=True)
class Look:
    kind: Kind
    first: int  # POSIX seconds
    last: int
    onset: int | None = None
    judged_before: bool = False  # other looks cover the data up to its start, so it may start in a coda
    judged_after: bool = False  # in a gap: the trigger has found any shaking in it
    silent_from: int | None = None  # in a gap: from here on no channel worked


def are_few(working: Any, channels: int) -> Any:
    """Whether so few channels work, in one count or an array of them, that their silence proves nothing."""
    return 2 * working <= channels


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
    few_since: int | None = None  # few channels have worked since then, and no look has checked them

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
        working = len([level for level in levels if level > SILENCE])
        if has_data := working > 0:
            gaps = self._gaps(second, are_few(working, len(levels)), window)
            if self.onset is None and second - self.heard > window / 2:
                self.origin, self.after_shaking = second, False
            self.heard = self.cursor
        change = self.trigger.step(second, levels, floors)
        return gaps + self._looks(change, has_data, window, step or STEP_SECONDS, step is None)

    def _gaps(self, second: int, few: bool, window: int) -> list[Look]:
        """Before a second with data. While few channels work, they are checked a window at a time."""
        first = self.heard if self.few_since is None else self.few_since
        if few and second - self.heard < SHORTEST_GAP and second - first < window:
            self.few_since = first
            return []
        self.few_since = second if few else None
        if second - first < SHORTEST_GAP:
            return []
        return [Look("gap", first, second, judged_after=self.onset is not None, silent_from=self.heard)]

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
        if not (due and has_data):
            return []
        sliding = self.onset is None and last - window >= self.origin
        return [Look("sliding", last - window, last, judged_before=True) if sliding else Look("mark", last, last)]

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
        return oldest if self.few_since is None else min(oldest, self.few_since)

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
