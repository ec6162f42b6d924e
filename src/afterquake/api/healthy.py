"""Healthy records as windows to learn from, each read once, and with one bad file stopping no other."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, islice

import numpy as np

from afterquake.core.building import Building
from afterquake.core.record import Record
from afterquake.errors import InputError
from afterquake.parallel import ordered_map
from afterquake.pipeline.healthy_window import HealthyWindow
from afterquake.pipeline.screen import Screened, screen
from afterquake.pipeline.thinning import Thinning, stride_for
from afterquake.pipeline.windows import with_tail_joined
from afterquake.progress import track
from afterquake.readers.sources import Opened, Source, open_source

SAMPLES = 8  # windows that the reference modes come from

Observer = Callable[[Record, Screened], HealthyWindow]
Task = tuple[Record, Screened | None] | tuple[Source, Thinning]


class HealthyRecords:
    """A few sources are opened at once, for their first windows: the `samples`. The rest are left to the workers.

    With `thinned`, days of ambient vibration are only sampled, and `passed_over` counts the seconds between.
    """

    def __init__(self, sources: list[Source], building: Building, seconds: float, thinned: bool) -> None:
        self.samples: list[tuple[Record, Screened]] = []
        self.failures: list[str] = []
        self.passed_over = 0.0
        self._building, self._seconds = building, seconds
        self._thinnings = [Thinning() for _ in sources]
        self._work: list[Iterable[Task]] = [[task] for task in zip(sources, self._thinnings, strict=True)]
        chosen = set(np.linspace(0, len(sources) - 1, min(SAMPLES, len(sources))).astype(int).tolist())
        lengths = []
        for index in sorted(chosen):
            self._work[index], first = [], []
            with _noting(self.failures):
                opened = open_source(sources[index], building)
                windows = _windows(opened, building, seconds, self._thinnings[index], self.failures)
                first = list(islice(windows, SAMPLES // len(chosen)))
                self._work[index] = ((window, None) for window in windows)
                lengths.append(max(1, round(opened.seconds / seconds)))
            self.samples += (screened := [(window, screen(window, building)) for window in first])
            self._work[index] = chain(screened, self._work[index])
        usual = round(np.mean(lengths or [1]))
        stride = stride_for(usual * len(sources)) if thinned else 1
        for index, thinning in enumerate(self._thinnings):
            thinning.stride, thinning.number = stride, thinning.number + index * usual
        self._count = max(sum(lengths) // stride, len(lengths)) + len(sources) - len(chosen)
        self._read_here = [self._thinnings[index] for index in chosen]

    def observed(self, observer: Observer) -> Iterator[HealthyWindow]:
        results = ordered_map(partial(_observed, observer, self._building, self._seconds), chain(*self._work))
        for windows, failures, passed_over in track(results, "Learning", self._count):
            self.failures += failures
            self.passed_over += passed_over
            yield from windows
        self.passed_over += sum(thinning.passed_over for thinning in self._read_here)


def _observed(
    observer: Observer, building: Building, seconds: float, task: Task
) -> tuple[list[HealthyWindow], list[str], float]:
    if isinstance(task[0], Record):
        return [observer(task[0], task[1] or screen(task[0], building))], [], 0.0
    (source, thinning), windows = task, []
    failures: list[str] = []
    with _noting(failures):
        records = _windows(open_source(source, building), building, seconds, thinning, failures)
        windows = [observer(record, screen(record, building)) for record in records]
    return windows, failures, thinning.passed_over


def _windows(
    opened: Opened, building: Building, seconds: float, thinning: Thinning, failures: list[str]
) -> Iterator[Record]:
    from_the_top = sorted(building.sensors, key=lambda sensor: (sensor.axis == "z", -sensor.floor))
    with _noting(failures):
        chunks = opened.chunks(seconds, thinning.wants, [sensor.channel for sensor in from_the_top])
        yield from with_tail_joined(chunks, seconds)


@contextmanager
def _noting(failures: list[str]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        failures.append(str(error))
