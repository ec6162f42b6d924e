"""One building's stream: packets in, stored assessments out."""

import math
import time
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace

import numpy as np

from afterquake.errors import InputError
from afterquake.live.buffer import JUMP_SECONDS, Buffer, Samples
from afterquake.live.job_queue import JobQueue
from afterquake.live.jobs import Assessor, Job
from afterquake.live.messages import CATCHING_UP, moment
from afterquake.live.schedule import Look, Schedule
from afterquake.live.seedlink_client import Session
from afterquake.live.settings import Settings
from afterquake.live.site import Site
from afterquake.live.trigger import SPAN, Trigger
from afterquake.live.windows import levels
from afterquake.readers.naming import quoted

UNKNOWN_AMBIENT = 0.02  # m/s2 RMS: the trigger's first guess where there is no baseline
STOPPED_SECONDS = 3.0  # with two packets' length: data that long overdue have stopped
SECONDS_AT_ONCE = 60
MISSING_SECONDS = 120.0  # of the other channels' data, before a silent one is a fault


class Monitor:
    def __init__(self, site: Site, settings: Settings) -> None:
        self.site, self.settings, self.assessor = site, settings, Assessor(site, settings)
        sensors, healthy = site.building.sensors, site.baseline and site.baseline.healthy
        self._names, self._floors = [sensor.channel for sensor in sensors], [sensor.floor for sensor in sensors]
        ambient = math.sqrt(healthy.quietest * healthy.loudest) if healthy else 0.0
        self._background = [math.log(ambient if ambient > 0 else UNKNOWN_AMBIENT)] * len(sensors)
        self.queue = JobQueue(self.assessor)
        self.schedule = self._restored(site.ledger.row()["position"])
        self.buffer = self._buffer(self.schedule.needed_from(self.assessor.window) if self.schedule else -math.inf, 0.0)
        self._gains, self._gains_of = np.ones(len(sensors)), dict(self.assessor.forms)
        self._uncalibrated: str | None = None
        self._session: Session | None = None  # that last brought something new
        self._heard = math.inf  # when, in seconds of listening; infinite once the silence has been acted on
        self._advanced = 0.0  # likewise
        self._strayed: tuple[Session, float, float] | None = None  # when old data began to come, and their time

    def add(self, session: Session, channel: str, packet: Samples, listened: float) -> None:
        if self.schedule is None:
            if channel not in self._names:
                return
            self._start(packet.start, self._background, listened)
        self.assessor.forms[channel] = session.form or ("counts" if packet.code == "i" else "plain")
        if self.buffer.add(channel, packet, listened):
            self._session, self._heard, self._strayed = session, listened, None
            return
        # In a backlog, what came before a clock's jump must be taken before what follows it can take its place.
        assert self.schedule is not None
        if self.buffer.settle(listened) + 1e-3 >= self.schedule.cursor + SPAN:
            self._take(self.schedule)
        is_new = session is self._session or channel in session.continued
        if (is_new or self._at_the_pace_of_life(session, packet, listened)) and (
            strays := self.buffer.jumped_back(listened)
        ):
            self._rewind(strays, listened)

    def _at_the_pace_of_life(self, session: Session, packet: Samples, listened: float) -> bool:
        """A connection may start with old data because the server sends them again, but those come faster."""
        if self._strayed is None or self._strayed[0] is not session:
            self._strayed = session, listened, packet.end
        seconds, sent = listened - self._strayed[1], packet.end - self._strayed[2]
        if sent > 2 * max(seconds, JUMP_SECONDS):
            self._strayed = None
        return self._strayed is not None and seconds >= JUMP_SECONDS

    def advance(self, listened: float) -> None:
        """Take the seconds that have settled, and queue what is due. In quiet, several are taken at once."""
        schedule, buffer = self.schedule, self.buffer
        if schedule is None or (self._heard == math.inf and listened - self._advanced < STOPPED_SECONDS):
            return
        stopped = listened - self._heard > STOPPED_SECONDS + 2 * buffer.longest_packet
        stride = 1 if stopped or schedule.is_shaking or self._heard == math.inf else SPAN
        self._advanced = listened
        if buffer.settle(listened) + 1e-3 >= schedule.cursor + stride:
            self._take(schedule)
        if stopped:  # an earthquake may cut the power or the line: say what can be said
            self._heard = math.inf
            self._queue(self._closing_looks(), saved=False)

    def faults(self, refused: frozenset[str], listened: float) -> dict[str, str | None]:
        """Those that can be told by now. `refused` are the channels whose stations no server has."""
        schedule, buffer = self.schedule, self.buffer
        faults = {"waiting": self._waiting(), "resumed": self.assessor.resumed(schedule)} | self.assessor.faults
        if self._uncalibrated or (self._gains_of and not self.site.baseline):
            faults["window"] = self._uncalibrated
        patience = max(buffer.wait, min(self.settings.stale_after, MISSING_SECONDS))
        silent = buffer.silent(patience, listened)
        if refused.issuperset(self._names):
            faults["stale"] = f"No server has the station of {quoted(self._names)}. Check the names, and the server."
        elif missing := [name for name in self._names if name in refused or name in silent]:
            faults["channel"] = (
                f"Nothing comes from {quoted(missing, 20)} in step with the other channels. Check that the server has "
                "that name, and the sensor and its clock. `afterquake clear` accepts doing without it."
            )
        elif all(channel.received for channel in buffer.awaited.values()):
            faults["channel"] = None
        return faults

    @property
    def has_stopped(self) -> bool:
        return self.schedule is not None and self._heard == math.inf

    def _waiting(self) -> str | None:
        if self.schedule and self.schedule.onset and not self.schedule.shaking_end and self._heard < math.inf:
            return f"It has been shaking since {moment(self.schedule.onset)}."
        if self.queue.is_behind or self.buffer.is_lagging:
            return CATCHING_UP
        return None

    def _buffer(self, since: float, listened: float) -> Buffer:
        # One server sends every channel that it has before it falls idle. Of several, one may be reconnecting.
        patience = STOPPED_SECONDS if len(self.settings.seedlink) == 1 else self.settings.wait
        return Buffer(self._names, self.settings.wait, since, patience, listened)

    def _start(self, start: float, background: list[float], listened: float) -> None:
        left = self.schedule and self.schedule.heard  # where a clock was set back from
        origin, whole = math.floor(start + 1e-4), math.ceil(start - 1e-4)
        self.schedule, self.buffer = (
            Schedule(Trigger(list(background)), whole, origin, whole),
            self._buffer(origin, listened),
        )
        self.buffer.frontier = whole
        self._queue([Look("rewind", left, origin) if left else Look("mark", origin, origin)])

    def _rewind(self, strays: list[tuple[str, Samples]], listened: float) -> None:
        """The logger's clock was set back. Finish with what came before, and follow it."""
        assert self.schedule is not None
        start = strays[0][1].start
        self.site.warn(f"its clock jumped from {moment(self.buffer.newest())} back to {moment(start)}. It is followed.")
        self.buffer.settle(listened)
        self._take(self.schedule)
        closing = [replace(one, kind="final") if one.kind == "cut" else one for one in self._closing_looks()]
        self._queue(closing + self.schedule.check(), saved=False)
        self._start(start, self.schedule.trigger.background, listened)
        self.site.heard_at, self.site.heard_through, self.site.latency.usual = time.time(), start, None
        self._strayed, self._heard = None, listened
        for channel, packet in strays:
            self.buffer.add(channel, packet, listened)

    def _take(self, schedule: Schedule) -> None:
        for looks in self._run(schedule, self.buffer.frontier):
            self._queue(looks)
        if schedule.heard > max(self.site.heard_through, schedule.origin):
            self.site.heard_at, self.site.heard_through = time.time(), schedule.heard
            self.site.latency.is_replay = bool(self._session and self._session.form)

    def _closing_looks(self) -> list[Look]:
        """What can be said if no more data come. The schedule stays as it is."""
        if self.schedule is None or (newest := self.buffer.newest()) + 1e-3 < self.schedule.cursor:
            return []
        ahead = deepcopy(self.schedule)
        passed = [look for looks in self._run(ahead, newest) for look in looks]
        finals = [replace(look, kind="cut") for look in passed if look.kind == "final"]
        return [look for look in passed if look.kind == "shaking"] + finals + ahead.cut()

    def _run(self, schedule: Schedule, until: float) -> Iterator[list[Look]]:
        while schedule.cursor < (last := math.floor(until + 1e-3)):
            if schedule.onset is None and not schedule.is_shaking and last - schedule.cursor > SECONDS_AT_ONCE:
                schedule.cursor = math.floor(min(last - 1, self.buffer.next_data(schedule.cursor)))
            sampled = levels(self.buffer, schedule.cursor, min(last, schedule.cursor + SECONDS_AT_ONCE))
            for row in (sampled * self._to_si(schedule.cursor)).tolist():
                if looks := schedule.take(row, self._floors, self.assessor.window, self.settings.step):
                    yield looks

    def _to_si(self, second: int) -> np.ndarray:
        if self._gains_of != self.assessor.forms:
            self._gains_of, self._uncalibrated = dict(self.assessor.forms), None
            try:
                gains = self.site.calibration.gains(self._gains_of, second)
                self._gains = np.array([gains.get(name, 1.0) for name in self._names])
            except InputError as error:
                self._uncalibrated = str(error)
        return self._gains

    def _queue(self, looks: list[Look], saved: bool = True) -> None:
        assert self.schedule is not None
        # Only the last stores the position, so that a kill between two loses neither.
        position = self.schedule.saved() if saved else None
        self.queue.add(Job(look, self.buffer, position if look is looks[-1] else None, time.time()) for look in looks)
        self.buffer.forget(min(self.schedule.needed_from(self.assessor.window), self.queue.needed_from(self.buffer)))

    def _restored(self, position: str | None) -> Schedule | None:
        if position is None:
            return None
        schedule = Schedule.restored(position)
        if len(schedule.trigger.background) != len(self._background):
            schedule.trigger.background = self._background
        return schedule
