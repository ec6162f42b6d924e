"""One building's stream: packets in, stored assessments out."""

import json
import logging
import math
import time
from collections import deque
from collections.abc import Iterator
from copy import deepcopy
from dataclasses import asdict, dataclass
from statistics import median

from afterquake.live import messages
from afterquake.live.buffer import Buffer
from afterquake.live.ledger import Quake
from afterquake.live.policy import Occasion, Test
from afterquake.live.schedule import Look, Schedule
from afterquake.live.seedlink_client import Samples
from afterquake.live.settings import Settings
from afterquake.live.site import Site, announce, is_earthquake
from afterquake.live.trigger import Trigger
from afterquake.live.windows import Windows
from afterquake.methods import method_named
from afterquake.nouns.assessment import Assessment
from afterquake.pipeline.assess import measure_record
from afterquake.store.contents import shaking_summary

log = logging.getLogger("afterquake")

UNKNOWN_AMBIENT = 0.02  # m/s2 RMS: the trigger's first guess where there is no baseline
CODA_SECONDS = 60  # followed after an earthquake where there is no baseline
FUTURE_SECONDS = 3600.0  # a jump of the data's time this far past the present is a clock's fault
STOPPED_SECONDS = 3.0  # with two packets' length: data that long overdue have stopped
SECONDS_AT_ONCE = 60


@dataclass(frozen=True)
class Job:
    look: Look
    position: str | None  # the schedule after it
    recognised_at: float


class Monitor:
    def __init__(self, site: Site, settings: Settings) -> None:
        self.site, self.step = site, settings.step
        baseline, sensors = site.baseline, site.building.sensors
        usual = round(method_named(baseline.method).HEALTHY_WINDOW_SECONDS) if baseline else CODA_SECONDS
        self.window = settings.window or usual
        self.test = Test.of_stream(self.window, self.step, settings.false_alarms_per_year)
        self.floors = [sensor.floor for sensor in sensors]
        amplitudes = [seen.amplitude for seen in baseline.observations if seen.amplitude > 0] if baseline else []
        self._background = [math.log(median(amplitudes or [UNKNOWN_AMBIENT]))] * len(sensors)
        self.jobs: deque[Job] = deque()
        self.urgent: deque[Job] = deque()  # peaks and drifts: quick, and harmless to repeat
        self.schedule = self._restored(site.ledger.row()["position"])
        since = self.schedule.needed_from(self.window) if self.schedule else -math.inf
        self.buffer = Buffer([sensor.channel for sensor in sensors], settings.wait, since)
        self.windows = Windows(self.buffer, site.building)
        self._packet_at = math.inf  # by the monotonic clock; infinite once the silence has been acted on
        self._warned: set[str] = set()

    def add(self, packet: Samples) -> None:
        if packet.start > max(time.time(), self.buffer.frontier) + FUTURE_SECONDS:
            self._warn("its data are dated in the future, and are ignored. Check the logger's clock.")
            return
        if self.schedule is None:
            if packet.channel == self.site.building.temperature_channel:
                return
            origin = math.ceil(packet.start - 1e-4)
            self.schedule = Schedule(Trigger(self._background), origin, origin, origin)
            self.buffer.horizon = self.buffer.frontier = origin
            self._queue([Look("mark", origin, origin)])
        self.windows.form = packet.form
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
                finals = [Look("cut", look.first, look.last, look.onset) for look in passed if look.kind == "final"]
                self._queue([look for look in passed if look.kind == "shaking"] + finals + ahead.cut(), saved=False)

    def work(self) -> None:
        """Do the next job. If the store cannot be written, the job stays."""
        queue = self.urgent or self.jobs
        job = queue[0]
        if job.look.kind == "shaking":
            self._measure(job)
        else:
            self._assess(job)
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
        position = json.dumps(asdict(self.schedule)) if saved else None
        for look in looks:
            (self.urgent if look.kind == "shaking" else self.jobs).append(Job(look, position, time.time()))

    def _measure(self, job: Job) -> None:
        try:
            shaking = measure_record(self.windows.record(job.look.first, job.look.last), self.site.building)
        except Exception:  # the assessment that follows meets the same fault, and stores it
            return
        if shaking and is_earthquake(shaking):
            with self.site.store.transaction():
                self.site.ledger.note_shaking(self._quake(job), shaking)

    def _assess(self, job: Job) -> None:
        site, look, result = self.site, job.look, None
        wanted = look.kind != "mark" and (site.baseline or look.kind != "sliding") and look.last > look.first
        if wanted and not site.ledger.holds(look.kind, look.first, look.last):
            record = self.windows.raw(look.first, look.last)
            try:
                record = self.windows.converted(record)
                assessment = site.assess(record)
            except Exception as error:
                assessment = site.cannot_assess(record, error)
                self._warn(assessment.reason)
            quake = self._quake(job) if self._sees_earthquake(look, assessment) else None
            occasion: Occasion = look.kind if quake else "sliding"  # type: ignore[assignment]
            result = site.result(record, assessment, occasion, self.test, (look.first, look.last), quake)
        with site.store.transaction():
            message = site.ledger.note(result)[1] if result else None
            if look.kind == "final" and (event := site.ledger.event(str(look.onset))):
                site.store.update("events", event["id"], stage="final")
            if job.position:
                site.store.update("buildings", site.ledger.number, position=job.position)
        announce(message)

    def _sees_earthquake(self, look: Look, assessment: Assessment) -> bool:
        """After a restart, the server may have lost what an earlier look saw. Then that look stays the event's."""
        if look.onset is None:
            return False
        event, shaking = self.site.ledger.event(str(look.onset)), assessment.shaking
        if event is None or event["verdict"] is None:
            return event is not None or is_earthquake(shaking)
        peak = shaking_summary(shaking)["peak_acceleration"] if shaking else 0.0
        return peak >= json.loads(event["shaking"])["peak_acceleration"] / 2

    def _quake(self, job: Job) -> Quake:
        assert job.look.onset is not None
        return Quake(str(job.look.onset), job.look.onset, job.recognised_at)

    def _restored(self, position: str | None) -> Schedule | None:
        if position is None:
            return None
        state = json.loads(position)
        trigger = Trigger(**state.pop("trigger"))
        if len(trigger.background) != len(self._background):
            trigger.background = self._background
        return Schedule(trigger, **state)

    def _warn(self, text: str) -> None:
        if text not in self._warned and len(self._warned) < 100:
            self._warned.add(text)
            log.warning("%s", messages.plain(f"{self.site.building.name}: {text}"))
