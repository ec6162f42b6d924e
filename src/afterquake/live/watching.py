"""Watching buildings until told to stop."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from joblib import cpu_count

from afterquake.api.inputs import PathLike, Reference, as_list
from afterquake.errors import InputError
from afterquake.live.alert_delivery import deliver, targets_of
from afterquake.live.interrupts import WAKE_SECONDS
from afterquake.live.messages import plain
from afterquake.live.oversight import oversee
from afterquake.live.registry import register
from afterquake.live.seedlink_protocol import host_and_port
from afterquake.live.settings import Settings
from afterquake.live.shard import watch_apart, watch_here
from afterquake.live.strays import Strays
from afterquake.live.subjects import Subject, subjects_of
from afterquake.store.database import Store, owning


def watch(baselines: Reference | Sequence[Reference], *, stop: threading.Event | None = None, **settings: Any) -> None:
    """Assess live data until interrupted.

    Parameters
    ----------
    baselines : Baseline, Building or path, or a sequence of them
        With a building in place of a baseline, only its earthquakes are judged.
    stop : threading.Event, optional
        The watch ends when it is set.
    **settings
        The command's options, with underscores. `store` is needed, and either `folder` or `seedlink`. `seedlink`,
        `stations` and `alerts` each take one value or several. Times are in seconds.
    """
    with watching(baselines, **settings) as run:
        run(stop or threading.Event())


@contextmanager
def watching(
    baselines: Reference | Sequence[Reference],
    *,
    store: PathLike,
    folder: PathLike | None = None,
    seedlink: str | Sequence[str] | None = None,
    stations: PathLike | Sequence[PathLike] | None = None,
    alerts: str | Sequence[str] | None = None,
    **more: Any,
) -> Iterator[Callable[[threading.Event], None]]:
    """Check everything and take the store. Gives the function that then watches."""
    servers, xml, urls = (tuple(dict.fromkeys(as_list(one or []))) for one in (seedlink, stations, alerts))
    inbox = None if folder is None else Path(folder).resolve()
    settings = Settings(Path(store).resolve(), inbox, servers, tuple(Path(one).absolute() for one in xml), urls, **more)
    for server in servers:
        host_and_port(server)
    if inbox and not inbox.is_dir():
        raise InputError(f"{folder}: there is no such folder. Make it, or give the one that the logger writes to.")
    targets, subjects = targets_of(urls), subjects_of(as_list(baselines), settings)

    def run(stop: threading.Event) -> None:
        count = settings.processes(len(subjects), cpu_count())
        shard = watch_here if count == 1 else watch_apart
        tasks = [partial(shard, subjects[first::count], settings, stop) for first in range(count)]
        tasks += [partial(deliver, settings.store, target, targets, stop) for target in targets]
        with ThreadPoolExecutor(len(tasks) + 1) as threads:
            running = [threads.submit(task) for task in (*tasks, partial(oversee, settings, strays, alerted, stop))]
            try:
                with suppress(KeyboardInterrupt):
                    while not wait(running, WAKE_SECONDS, FIRST_EXCEPTION).done:
                        pass
            finally:
                stop.set()
        for task in running:
            task.result()

    with owning(settings.store), Store(settings.store) as opened:
        with opened.transaction():
            numbers = register(opened, subjects, settings)
        strays = _strays(opened, dict(zip(numbers, subjects, strict=True)), settings)
        alerted = opened.row("SELECT max(id) FROM alerts")[0] or 0
        for subject in subjects:
            print(plain(f"Watching {subject.building.name}: {subject.source(settings)}"), file=sys.stderr, flush=True)
        yield run


def _strays(store: Store, subjects: dict[int, Subject], settings: Settings) -> Strays | None:
    if settings.folder is None or len(subjects) == 1:
        return None
    claimed = {folder for subject in subjects.values() for folder in subject.folders}
    claimed |= {Path(row[0].removeprefix("folder ")) for row in store.rows("SELECT source FROM buildings")}
    return Strays(settings, {number: subject.building for number, subject in subjects.items()}, claimed)
