"""How late a stream is. An earthquake may lie in the data that have yet to come."""

from dataclasses import dataclass

from afterquake.live.policy import YEAR

STEADY_SECONDS = 60.0
STEADY_SHARE = 0.1  # of the time that passes: a latency that changes by less is neither made good nor growing


@dataclass
class Latency:
    """How far a stream's time is behind the watcher's. Only a person can tell a slow clock from a slow link."""

    usual: float | None  # the least so far
    allowed: float
    is_replay: bool = False
    _standing: float | None = None  # a lag that it keeps: zero if it has none, and None until that is known
    _late: tuple[float, float] | None = None  # when it was last heard late, and its latency then

    def is_late(self, now: float, heard_at: float, heard_through: float) -> bool:
        """Whether it has data to catch up with, beyond any standing lag."""
        latency = heard_at - heard_through
        self.usual = latency if self.usual is None else min(self.usual, latency)
        clock_error = self.usual if self.is_replay else min(self.usual, 0.0)
        if (lag := latency - clock_error) <= self.allowed:
            self._late, self._standing = None, 0.0
        elif self._late is None or (passed := heard_at - self._late[0]) >= STEADY_SECONDS:
            if self._late and abs(latency - self._late[1]) < STEADY_SHARE * passed:
                if abs(latency) <= self.allowed:  # the watcher's own clock has been put right
                    self.usual = latency
                elif abs(lag - (self._standing or 0.0)) > self.allowed:
                    self._standing = lag
            self._late = heard_at, latency
        archive = self.usual if self.usual > YEAR else clock_error  # such data are played back, and are no backlog
        return now - heard_through > max(archive, clock_error + (self._standing or 0.0)) + self.allowed

    def faults(self) -> dict[str, str | None]:
        """The figure moves in steps of the allowance, since a new wording undoes an operator's acceptance."""
        if not self._standing:
            return {} if self._standing is None else {"late": None}
        return {
            "late": f"Its data keep coming over {_in_words(self._standing // self.allowed * self.allowed)} late, so an "
            "earthquake in that time would not have been seen yet. Check the link and the logger's clock. If it is "
            "only the clock that is slow, `afterquake clear` accepts that."
        }


def _in_words(seconds: float) -> str:
    """To the minute, however long."""
    days, minutes = divmod(int(seconds // 60), 1440)
    parts = (days, "day" if days == 1 else "days"), (minutes // 60, "h"), (minutes % 60, "min")
    return " ".join(f"{count} {unit}" for count, unit in parts if count)
