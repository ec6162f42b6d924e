"""Watching buildings until told to stop."""

import logging
import os
import re
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import FIRST_EXCEPTION, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

from joblib import cpu_count

from afterquake.api.inputs import Reference, as_list, as_reference
from afterquake.core.baseline import building_of
from afterquake.core.building import Building
from afterquake.errors import InputError
from afterquake.live.alert_delivery import deliver, targets_of
from afterquake.live.ledger import register
from afterquake.live.messages import plain
from afterquake.live.seed_names import check_accelerometers
from afterquake.live.seedlink_client import check_address
from afterquake.live.settings import Settings
from afterquake.live.shard import watch_apart, watch_here
from afterquake.live.site import Subject
from afterquake.store.database import Store, owning

log = logging.getLogger("afterquake")


def watch(baselines: Reference | Sequence[Reference], *, stop: threading.Event | None = None, **settings: Any) -> None:
    """Assess live data until interrupted, or until `stop` is set. `settings` are the command's options: `store`,
    `folder` or `seedlink`, `alerts`, and the others of `Settings`."""
    with watching(baselines, **settings) as run:
        run(stop or threading.Event())


@contextmanager
def watching(
    baselines: Reference | Sequence[Reference],
    *,
    store: str | os.PathLike[str],
    folder: str | os.PathLike[str] | None = None,
    alerts: str | Sequence[str] = (),
    **more: Any,
) -> Iterator[Callable[[threading.Event], None]]:
    """Check everything and take the store. Gives the function that then watches."""
    urls = (alerts,) if isinstance(alerts, str) else tuple(alerts)
    settings = Settings(Path(store).resolve(), None if folder is None else Path(folder).resolve(), alerts=urls, **more)
    if settings.seedlink is not None:
        check_address(settings.seedlink)
    elif settings.folder is None or not settings.folder.is_dir():
        raise InputError(f"{folder}: there is no such folder. Make it, or give the one that the logger writes to.")
    targets = targets_of(urls)
    subjects = _subjects(as_list(baselines), settings.folder)

    def run(stop: threading.Event) -> None:
        count = settings.processes(len(subjects), cpu_count())
        shard = watch_here if count == 1 else watch_apart
        tasks = [partial(shard, subjects[first::count], settings, stop) for first in range(count)]
        tasks += [partial(deliver, settings.store, target, targets, stop) for target in targets]
        with ThreadPoolExecutor(len(tasks)) as threads:
            running = [threads.submit(task) for task in tasks]
            try:
                with suppress(KeyboardInterrupt):
                    wait(running, return_when=FIRST_EXCEPTION)
            finally:
                stop.set()
        for task in running:
            task.result()

    with owning(settings.store), Store(settings.store) as opened:
        with opened.transaction():
            for subject in subjects:
                source = f"SeedLink {settings.seedlink}" if settings.seedlink else f"folder {subject.folders[0]}"
                register(opened, subject.building, plain(source), settings.stale_after)
                print(plain(f"Watching {subject.building.name}: {source}"), file=sys.stderr, flush=True)
        yield run


def _subjects(given: Sequence[Reference], folder: Path | None) -> list[Subject]:
    if not given:
        raise InputError("There is nothing to watch. Give one or more baselines.")
    references = [as_reference(one) for one in given]
    buildings = [building_of(reference) for reference in references]
    names = [building.name for building in buildings]
    if twice := [name for name, count in Counter(names).items() if count > 1]:
        raise InputError(f"Two baselines are of a building named {twice[0]!r}. Give each building its own name.")
    if folder is None:
        for building in buildings:
            check_accelerometers(building)
        _warn_of_shared_channels(buildings)
        return [Subject(reference) for reference in references]
    if len(references) == 1:
        return [Subject(references[0], (folder,))]
    spellings = [re.sub(r'^\.|[<>:"/\\|?*\x00-\x1f]', "_", name)[:80] for name in names]
    if len({spelling.casefold() for spelling in spellings}) < len(spellings):
        raise InputError("Two buildings' names give the same folder name. Make them differ in letters or digits.")
    stems = [Path(one).stem if isinstance(one, str | os.PathLike) else None for one in given]
    subjects = []
    for reference, spelling, stem in zip(references, spellings, stems, strict=True):
        folders = [folder / spelling]
        if stem and stems.count(stem) == 1 and stem not in spellings:
            folders.insert(0 if (folder / stem).is_dir() else 1, folder / stem)
        try:
            folders[0].mkdir(exist_ok=True)
        except OSError as error:
            raise InputError(f"{folders[0]}: cannot be made ({error.strerror}). Make it for this building.") from error
        subjects.append(Subject(reference, tuple(folders)))
    return subjects


def _warn_of_shared_channels(buildings: Sequence[Building]) -> None:
    """A ground sensor may serve several buildings. Sharing one on a floor only makes sense in a rehearsal."""
    owners: dict[str, str] = {}
    for building in buildings:
        for sensor in building.sensors:
            if sensor.floor and (owner := owners.setdefault(sensor.channel, building.name)) != building.name:
                log.warning(
                    "%r and %r both list channel %r, and get the same data.", owner, building.name, sensor.channel
                )
                return
