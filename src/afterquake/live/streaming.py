"""Several buildings on one SeedLink connection, the most pressing work first."""

import time
from collections.abc import Sequence

from afterquake.live.monitor import Monitor
from afterquake.live.seedlink_client import Subscription
from afterquake.live.settings import Settings
from afterquake.live.site import Site

IDLE_SECONDS = 0.05
MOST_JOBS = 6  # waiting for one building; beyond these no more data are read, so memory stays bounded
STRAGGLER_SECONDS = 3600.0  # a building silent for longer than this does not make the others fetch old data


class StreamFeed:
    def __init__(self, sites: Sequence[Site], settings: Settings) -> None:
        assert settings.seedlink is not None
        self.monitors = [Monitor(site, settings) for site in sites]
        self._listeners: dict[str, list[Monitor]] = {}
        for monitor in self.monitors:
            building = monitor.site.building
            for channel in (*(sensor.channel for sensor in building.sensors), building.temperature_channel):
                if channel is not None:
                    self._listeners.setdefault(channel, []).append(monitor)
        self._subscription = Subscription(settings.seedlink, self._listeners, self._resume_at)
        self._subscription.start()

    def turn(self) -> None:
        if all(len(monitor.jobs) < MOST_JOBS for monitor in self.monitors):
            self._read()
        # Peaks and drifts go before all else.
        if urgent := [monitor for monitor in self.monitors if monitor.urgent]:
            with self._subscription.paused():
                for monitor in urgent:
                    monitor.work()
        elif busy := [monitor for monitor in self.monitors if monitor.jobs]:
            min(busy, key=lambda monitor: monitor.jobs[0].recognised_at).work()
        else:
            time.sleep(IDLE_SECONDS)

    def close(self) -> None:
        self._subscription.stop()

    def _read(self) -> None:
        fed = set()
        for packet in self._subscription.take():
            for monitor in self._listeners[packet.channel]:
                monitor.add(packet)
                fed.add(monitor)
        for monitor in fed:
            monitor.advance()
        if not self._subscription.was_behind:
            for monitor in self.monitors:
                monitor.notice_silence()

    def _resume_at(self) -> float | None:
        frontiers = [monitor.buffer.frontier for monitor in self.monitors if monitor.schedule]
        return min((at for at in frontiers if at >= max(frontiers) - STRAGGLER_SECONDS), default=None)
