"""A building's recent packets, each kept by its time, whatever the order in which they come.

Two clocks tell how long to wait. `received` counts seconds of data, so that a wrong date does not end the waiting.
`listened` counts the seconds for which the watcher has kept up with its servers, so that a backlog does not either.
"""

import math
from bisect import bisect_left, bisect_right, insort
from collections import deque
from collections.abc import Iterable, Sequence
from operator import itemgetter
from statistics import median
from typing import NamedTuple

JUMP_SECONDS = 10.0  # of new samples for a time that has passed: the logger's clock has been set back
MOST_STRAYS = 2000  # packets of one channel
LONGEST_WAIT = 3600.0  # seconds of data for which a silent channel is awaited, however fast they come
NEAR_SECONDS = 900.0  # data further than this beyond a gap are not taken for the stream's end
LAG_SECONDS = 60.0  # of listening, in which a channel that lags must gain on the others
_start = itemgetter(0)


class Samples(NamedTuple):
    start: float  # POSIX seconds
    end: float
    rate: float
    code: str  # NumPy's, for the type of `data`
    data: bytes


class Channel:
    def __init__(self, since: float) -> None:
        self.packets: list[Samples] = []  # in order of time
        self.complete = since  # all before this has come, or has been given up
        self.ahead: list[tuple[float, float]] = []  # the packets beyond a gap
        self.strays: deque[Samples] = deque(maxlen=MOST_STRAYS)  # for a time that has passed, and not seen before
        self.received = self.listened = 0.0  # the buffer's clocks when it last brought something new

    def between(self, first: float, last: float) -> list[Samples]:
        begin = max(bisect_right(self.packets, first, key=_start) - 1, 0)
        return [one for one in self.packets[begin : bisect_left(self.packets, last, key=_start)] if one.end > first]

    def put(self, packet: Samples) -> None:
        """In place of any that a wrong clock put there before."""
        if not self.packets or (self.packets[-1].start + self.packets[-1].end) / 2 < packet.start:
            self.packets.append(packet)
            return
        for held in self.between(packet.start, packet.end):
            if packet.start <= (held.start + held.end) / 2 < packet.end:
                self.packets.remove(held)
        insort(self.packets, packet, key=_start)

    def arrived(self, packet: Samples, wait: float) -> None:
        """Move `complete` on. A gap is given up once `wait` seconds of data lie beyond it."""
        slip = 1.5 / packet.rate  # a slow logger clock skips a sample now and then: that is not worth waiting for
        while self.ahead and self.ahead[-1][0] > packet.end + 2 * wait:  # misdated: their time is yet to come
            self.ahead.pop()
        if packet[:2] not in self.ahead:
            insort(self.ahead, packet[:2])
        while self.ahead and (
            self.ahead[0][0] <= self.complete + slip or sum(end - start for start, end in self.ahead) > wait
        ):
            self.complete = max(self.complete, self.ahead.pop(0)[1])

    def has_jumped(self) -> bool:
        return sum(one.end - one.start for one in self.strays) >= JUMP_SECONDS


class Buffer:
    def __init__(
        self, awaited: Sequence[str], wait: float, since: float, patience: float = 0.0, listened: float = 0.0
    ) -> None:
        """A silent channel is awaited for `wait` seconds of the others' data, and `patience` seconds of listening."""
        self.wait, self.patience = wait, patience
        self.awaited = {name: Channel(since) for name in awaited}
        self.channels = dict(self.awaited)  # with a thermometer's, for which nothing waits
        self.horizon = self.frontier = since  # nothing older is kept; all before the frontier may be used
        self.longest_packet = self.received = 0.0
        self._lagged: tuple[float, float] | None = None  # `listened` and the frontier, when a lag was last seen
        for channel in self.awaited.values():
            channel.listened = listened

    def add(self, name: str, packet: Samples, listened: float = 0.0) -> bool:
        """Keep a packet, and tell whether it takes its channel forward."""
        channel = self.channels.get(name) or self.channels.setdefault(name, Channel(self.frontier))
        if channel.complete < self.frontier:
            channel.complete = self.frontier
        if packet.end - channel.complete < 0.5 / packet.rate:
            self._add_old(name, channel, packet, listened)
            return False
        channel.put(packet)
        channel.arrived(packet, self.wait)
        channel.strays.clear()
        if name in self.awaited:
            seconds = packet.end - packet.start
            self.received = channel.received = max(channel.received + seconds, self.received)
            self.longest_packet, channel.listened = max(self.longest_packet, seconds), listened
        return name in self.awaited

    def _add_old(self, name: str, channel: Channel, packet: Samples, listened: float) -> None:
        middle = (packet.start + packet.end) / 2
        held = channel.between(middle, middle + 1e-6)
        if packet in held:
            channel.strays.clear()
            return
        if not held and packet.end > self.horizon:
            channel.put(packet)
        channel.strays.append(packet)
        if channel.complete > self.frontier + self.wait and channel.has_jumped():  # it alone had jumped ahead
            strays, channel.complete, channel.ahead = list(channel.strays), self.frontier, []
            channel.strays.clear()
            for stray in strays:
                self.add(name, stray, listened)

    def silent(self, seconds: float, listened: float) -> list[str]:
        """The channels that have brought nothing new while the others brought so many `seconds`."""
        return [
            name
            for name, channel in self.awaited.items()
            if (missed := self.received - channel.received) > seconds + self.longest_packet
            and (listened - channel.listened >= self.patience or missed > LONGEST_WAIT)
        ]

    def _alive(self, listened: float) -> list[Channel]:
        silent = self.silent(self.wait, listened)
        return [channel for name, channel in self.awaited.items() if name not in silent]

    def settle(self, listened: float = 0.0) -> float:
        """The time up to which no more data are awaited. A channel is awaited as long as it is catching up."""
        ends = [channel.complete for channel in self._alive(listened)]
        self.frontier = max(self.frontier, min(ends))
        if max(ends) - self.frontier <= self.wait or (usual := median(ends)) - self.frontier <= 2 * self.wait:
            self._lagged = None
        elif self._lagged is None or (seconds := listened - self._lagged[0]) >= LAG_SECONDS:
            if self._lagged and self.frontier - self._lagged[1] < 1.1 * seconds:  # it is its clock that is behind
                self.frontier = min(end for end in ends if end >= usual - self.wait)
            self._lagged = listened, self.frontier
        return self.frontier

    @property
    def is_lagging(self) -> bool:
        return self._lagged is not None

    def jumped_back(self, listened: float) -> list[tuple[str, Samples]]:
        """If every channel that was sending now sends new samples for a time that has passed: those, as they lie."""
        sending = [channel for channel in self._alive(listened) if channel.received or channel.strays]
        if not sending or not all(channel.has_jumped() for channel in sending):
            return []
        strays = [(name, stray) for name, channel in self.awaited.items() for stray in channel.strays]
        return sorted(strays, key=lambda pair: pair[1].start)

    def newest(self) -> float:
        """The end of the data held, awaited or not."""
        ends = (end for one in self.awaited.values() for end in (one.complete, *(end for _, end in one.ahead)))
        return max([self.frontier, *(end for end in ends if end < self.frontier + NEAR_SECONDS)])

    def next_data(self, time: float) -> float:
        """No sample lies between `time` and this."""
        later: Iterable[list[Samples]] = (one.between(time, math.inf) for one in self.awaited.values())
        return max(time, min((packets[0].start for packets in later if packets), default=math.inf))

    def forget(self, before: float) -> None:
        self.horizon = max(self.horizon, before)
        for channel in self.channels.values():
            del channel.packets[: bisect_left(channel.packets, self.horizon, key=itemgetter(1))]
