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
from afterquake.pipeline.windows import with_tail_joined
from afterquake.progress import track
from afterquake.readers.sources import Source, open_source, read_chunks

SAMPLES = 8  # windows that the reference modes come from

Observer = Callable[[Record], HealthyWindow]


class HealthyRecords:
    """A few sources are opened at once, for their first windows: the `samples`. The rest are left to the workers."""

    def __init__(self, sources: list[Source], building: Building, seconds: float) -> None:
        self.samples: list[Record] = []
        self.failures: list[str] = []
        self._building, self._seconds, self._count = building, seconds, 0
        self._work: list[Iterable[Source | Record]] = []
        chosen = set(np.linspace(0, len(sources) - 1, min(SAMPLES, len(sources))).astype(int).tolist())
        for index, source in enumerate(sources):
            if index in chosen:
                with _noting(self.failures):
                    self._sample(source, SAMPLES // len(chosen))
            else:
                self._work.append([source])
                self._count += 1

    def observed(self, observer: Observer) -> Iterator[HealthyWindow]:
        results = ordered_map(partial(_observed, observer, self._building, self._seconds), chain(*self._work))
        for windows, failures in track(results, "Learning", self._count):
            self.failures += failures
            yield from windows

    def _sample(self, source: Source, count: int) -> None:
        opened = open_source(source, self._building)
        windows = _windows(opened.chunks(self._seconds), self._seconds, self.failures)
        first = list(islice(windows, count))
        self.samples += first
        self._work.append(chain(first, windows))
        self._count += max(1, round(opened.seconds / self._seconds))


def _observed(
    observer: Observer, building: Building, seconds: float, task: Source | Record
) -> tuple[list[HealthyWindow], list[str]]:
    failures: list[str] = []
    windows = [task] if isinstance(task, Record) else _windows(read_chunks(task, building, seconds), seconds, failures)
    return list(map(observer, windows)), failures


def _windows(chunks: Iterator[Record], seconds: float, failures: list[str]) -> Iterator[Record]:
    with _noting(failures):
        yield from with_tail_joined(chunks, seconds)


@contextmanager
def _noting(failures: list[str]) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        failures.append(str(error))
