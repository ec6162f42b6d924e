"""Whether a stream that was held up has caught up. Until it has, an earthquake may lie in its backlog."""

from dataclasses import dataclass

STEADY_SECONDS = 60.0
STEADY_SHARE = 0.1  # of the time that passes: a latency that changes by less is neither made good nor growing


@dataclass
class Latency:
    """How far a stream's time is behind the watcher's. Either clock may be wrong, so only its changes count."""

    usual: float | None
    allowed: float  # beyond the usual
    _late: tuple[float, float] | None = None  # when it was last heard late, and its latency then

    def is_late(self, now: float, heard_at: float, heard_through: float) -> bool:
        latency = heard_at - heard_through
        self.usual = latency if self.usual is None else min(self.usual, latency)
        if latency <= self.usual + self.allowed:
            self._late = None
        elif self._late is None or (passed := heard_at - self._late[0]) >= STEADY_SECONDS:
            if self._late and abs(latency - self._late[1]) < STEADY_SHARE * passed:  # a slow clock, or a replay
                self.usual = latency
            self._late = heard_at, latency
        return now - heard_through > self.usual + self.allowed
