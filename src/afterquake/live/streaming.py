"""Buildings that share SeedLink servers, the most pressing work first."""

import time
from collections.abc import Sequence

from afterquake.live.job_queue import JobQueue
from afterquake.live.monitor import Monitor
from afterquake.live.seedlink_client import Subscription
from afterquake.live.settings import Settings
from afterquake.live.site import Site

IDLE_SECONDS = 0.05
ROUND_SECONDS = 0.25  # between looks at how far each building's data have come
MEASURING_SECONDS = 0.5  # of peaks and drifts that are stored in one transaction


class StreamFeed:
    def __init__(self, sites: Sequence[Site], settings: Settings) -> None:
        self.monitors = [Monitor(site, settings) for site in sites]
        self._queues = [monitor.queue for monitor in self.monitors]
        self._listeners: dict[str, list[Monitor]] = {}
        for monitor in self.monitors:
            building = monitor.site.building
            for channel in (*(sensor.channel for sensor in building.sensors), building.temperature_channel):
                if channel is not None:
                    self._listeners.setdefault(channel, []).append(monitor)
        self._subscriptions = [Subscription(address, self._listeners, self._resume_at) for address in settings.seedlink]
        self._listened, self._read_at = 0.0, time.monotonic()
        for subscription in self._subscriptions:
            subscription.start()

    def turn(self) -> None:
        behind = any(subscription.is_behind for subscription in self._subscriptions)
        if behind or time.monotonic() - self._read_at > ROUND_SECONDS:
            self._read(behind)
        if urgent := [queue for queue in self._queues if queue.urgent]:
            self._measure(urgent)
        elif busy := [queue for queue in self._queues if queue.jobs]:
            min(busy, key=JobQueue.priority).work()
        elif not behind:
            time.sleep(IDLE_SECONDS)

    def faults(self) -> list[dict[str, str | None]]:
        """For each site in turn, as `Site.beat` takes them."""
        refused = frozenset.intersection(*(subscription.refused for subscription in self._subscriptions))
        stopped = any(monitor.has_stopped for monitor in self.monitors)
        for subscription in self._subscriptions:
            subscription.ask_again, subscription.some_stopped = bool(refused), stopped
        return [monitor.faults(refused, self._listened) for monitor in self.monitors]

    def close(self) -> None:
        for subscription in self._subscriptions:
            subscription.stop()

    def _read(self, behind: bool) -> None:
        since, self._read_at = self._read_at, time.monotonic()
        if any(queue.is_full for queue in self._queues):  # the servers hold the data, so memory stays bounded
            return
        self._listened += 0.0 if behind else self._read_at - since
        listeners, listened = self._listeners, self._listened
        for subscription in self._subscriptions:
            for session, channel, samples in subscription.take():
                for monitor in listeners[channel]:
                    monitor.add(session, channel, samples, listened)
        for monitor in self.monitors:
            monitor.advance(listened)

    @staticmethod
    def _measure(urgent: Sequence[JobQueue]) -> None:
        """Peaks and drifts go before all else, those that have waited longest first."""
        deadline, measured = time.monotonic() + MEASURING_SECONDS, []
        for queue in sorted(urgent, key=lambda one: one.urgent[0].recognised_at):
            measured.append((queue, queue.assessor.measure(queue.urgent[0])))
            if time.monotonic() > deadline:
                break
        with urgent[0].assessor.site.store.transaction():
            for queue, shaking in measured:
                if shaking:
                    queue.assessor.site.ledger.note_shaking(queue.urgent[0].quake, shaking)
        for queue, shaking in measured:
            queue.measured(shaking)

    def _resume_at(self, channel: str) -> float | None:
        return min((one.buffer.frontier for one in self._listeners[channel] if one.schedule), default=None)
