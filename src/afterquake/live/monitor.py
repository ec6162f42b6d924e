"""One building's stream: packets in, stored assessments out."""

import math
import time
from collections import deque
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import replace
from statistics import median

from afterquake.live.buffer import Buffer
from afterquake.live.jobs import Assessor, Job
from afterquake.live.policy import Test
from afterquake.live.schedule import Look, Schedule
from afterquake.live.seedlink_client import Samples
from afterquake.live.settings import Settings
from afterquake.live.site import Site
from afterquake.live.trigger import Trigger
from afterquake.live.windows import Windows
from afterquake.methods import method_named

UNKNOWN_AMBIENT = 0.02  # m/s2 RMS: the trigger's first guess where there is no baseline
CODA_SECONDS = 60  # followed after an earthquake where there is no baseline
FUTURE_SECONDS = 3600.0  # a jump of the data's time this far past the present is a clock's fault
STOPPED_SECONDS = 3.0  # with two packets' length: data that long overdue have stopped
SECONDS_AT_ONCE = 60


class Monitor:
    def __init__(self, site: Site, settings: Settings) -> None:
        self.site, self.step = site, settings.step
        baseline, sensors = site.baseline, site.building.sensors
        usual = round(method_named(baseline.method).HEALTHY_WINDOW_SECONDS) if baseline else CODA_SECONDS
        self.window = settings.window or usual
        self.floors = [sensor.floor for sensor in sensors]
        amplitudes = [seen.amplitude for seen in baseline.observations if seen.amplitude > 0] if baseline else []
        self._background = [math.log(median(amplitudes or [UNKNOWN_AMBIENT]))] * len(sensors)
        self.jobs: deque[Job] = deque()
        self.urgent: deque[Job] = deque()  # peaks and drifts: quick, and harmless to repeat
        self.schedule = self._restored(site.ledger.row()["position"])
        since = self.schedule.needed_from(self.window) if self.schedule else -math.inf
        self.buffer = Buffer([sensor.channel for sensor in sensors], settings.wait, since)
        self.windows = Windows(self.buffer, site.building, site.warn)
        test = Test.of_stream(self.window, self.step, settings.false_alarms_per_year)
        self.assessor = Assessor(site, self.windows, test)
        self._packet_at = math.inf  # by the monotonic clock; infinite once the silence has been acted on

    def add(self, packet: Samples) -> None:
        if packet.start > max(time.time(), self.buffer.frontier) + FUTURE_SECONDS:
            self.site.warn("its data are dated in the future, and are ignored. Check the logger's clock.")
            return
        if self.schedule is None:
            if packet.channel == self.site.building.temperature_channel:
                return
            origin, whole = math.floor(packet.start + 1e-4), math.ceil(packet.start - 1e-4)
            self.schedule = Schedule(Trigger(self._background), whole, origin, whole)
            self.buffer.horizon, self.buffer.frontier = origin, whole
            self._queue([Look("mark", origin, origin)])
        self.windows.forms[packet.channel] = packet.form
        self.buffer.add(packet.channel, packet.start, packet.rate, packet.values)
        self._packet_at = time.monotonic()

    def advance(self) -> None:
        """Take every whole second that has settled, and queue what is due."""
        if self.schedule:
            for looks in self._run(self.schedule, self.buffer.settle()):
                self._queue(looks)
            if self.schedule.heard > max(self.site.heard_through, self.schedule.origin):
                self.site.heard_at, self.site.heard_through = time.time(), self.schedule.heard

    def notice_silence(self) -> None:
        """An earthquake may cut the power or the line. Say what can be said, and leave the schedule as it is."""
        if self.schedule and time.monotonic() - self._packet_at > STOPPED_SECONDS + 2 * self.buffer.longest_packet:
            self._packet_at = math.inf
            if (newest := self.buffer.newest()) + 1e-3 >= self.schedule.cursor:
                ahead = deepcopy(self.schedule)
                passed = [look for looks in self._run(ahead, newest) for look in looks]
                finals = [replace(look, kind="cut") for look in passed if look.kind == "final"]
                self._queue([look for look in passed if look.kind == "shaking"] + finals + ahead.cut(), saved=False)

    def work(self) -> None:
        """Do the next job. If the store cannot be written, the job stays."""
        queue = self.urgent or self.jobs
        job = queue[0]
        self.assessor.do(job)
        queue.popleft()
        if self.schedule and job.look.kind != "shaking":
            waiting = [other.look.first for other in (*self.jobs, *self.urgent)]
            self.buffer.forget(min([self.schedule.needed_from(self.window), *waiting]))

    def _run(self, schedule: Schedule, until: float) -> Iterator[list[Look]]:
        while schedule.cursor < (last := math.floor(until + 1e-3)):
            if schedule.onset is None and last - schedule.cursor > SECONDS_AT_ONCE:
                schedule.cursor = math.floor(min(last - 1, self.buffer.next_data(schedule.cursor)))
            for levels in self.windows.levels(schedule.cursor, min(last, schedule.cursor + SECONDS_AT_ONCE)):
                if looks := schedule.take(levels, self.floors, self.window, self.step):
                    yield looks

    def _queue(self, looks: list[Look], saved: bool = True) -> None:
        assert self.schedule is not None
        position = self.schedule.saved() if saved else None
        for look in looks:
            (self.urgent if look.kind == "shaking" else self.jobs).append(Job(look, position, time.time()))

    def _restored(self, position: str | None) -> Schedule | None:
        if position is None:
            return None
        schedule = Schedule.restored(position)
        if len(schedule.trigger.background) != len(self._background):
            schedule.trigger.background = self._background
        return schedule
