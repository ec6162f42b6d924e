"""The buildings' folders, watched for files that a logger has finished. The hardest shaken is served first."""

import os
import time
from collections import deque
from collections.abc import Generator, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import numpy as np
import watchfiles

from afterquake.live.drops import Drop, Drops
from afterquake.live.folder import Folder, came_at
from afterquake.live.messages import moment
from afterquake.live.settings import Settings
from afterquake.live.site import Site
from afterquake.readers.naming import quoted
from afterquake.readers.sources import Source, find_sources, read_source

POLL = 200  # milliseconds
RESCAN_SECONDS = 30.0  # network shares announce no changes
LOOK_SECONDS = 5.0  # between looks for new files, while others wait to be assessed


class FolderFeed:
    def __init__(self, sites: Sequence[Site], settings: Settings) -> None:
        assert settings.folder is not None
        self._root, self._stations = settings.folder, settings.stations
        self._drops = {site: Drops(site, settings) for site in sites}
        self._folders = {
            Folder(root, settings.settle, self._drops[site].is_taken): site for site in sites for root in site.folders
        }
        self._queues: dict[Site, deque[tuple[Folder, Drop]]] = {site: deque() for site in sites}
        self._peaks: dict[Site, float] = {}  # of the newest record that waits
        self._missing: set[Site] = set()
        self._scanned_at = self._looked_at = -float("inf")
        self._changes = self._watch()

    def turn(self) -> None:
        waiting = [site for site, queue in self._queues.items() if queue]
        if not waiting or time.monotonic() - self._looked_at > LOOK_SECONDS:
            self._look()
            self._looked_at = time.monotonic()
        elif len(waiting) > 1 and (unranked := [site for site in waiting if site not in self._peaks]):
            self._peaks[unranked[0]] = _peak(self._queues[unranked[0]][-1][1].source, unranked[0])
        else:
            site = max(waiting, key=lambda one: self._peaks.get(one, 0.0))
            folder, drop = self._queues[site][0]
            if not self._drops[site].take(drop):
                for path in drop.stamps:
                    folder.notice(path)
            self._queues[site].popleft()
            if not self._queues[site]:
                self._peaks.pop(site, None)

    def faults(self) -> list[dict[str, str | None]]:
        """For each site in turn, as `Site.beat` takes them."""
        missing = {site for site in self._queues if not any(map(_can_be_listed, site.folders))}
        if self._missing - missing:  # a folder that is made again is not the one that was being watched
            self._watch_anew()
        self._missing, found = missing, []
        holding = {site for folder, site in self._folders.items() if folder.is_holding}
        stalled = {site: paths for folder, site in self._folders.items() if (paths := folder.stalled())}
        for site, queue in self._queues.items():
            faults = {
                "file": self._drops[site].unread(),
                "upload": _of_uploads(stalled[site]) if site in stalled else None,
                "waiting": "Files wait to be assessed." if queue or site in holding else None,
            }
            if site in missing:
                faults["stale"] = (
                    f"Its folder, {site.folders[0]}, is gone or may not be read. An earthquake now would not be seen."
                )
            found.append(faults)
        return found

    def close(self) -> None:
        self._changes.close()

    def _watch(self) -> Generator[set[tuple[watchfiles.Change, str]], None, None]:
        return watchfiles.watch(self._root, watch_filter=None, debounce=POLL, rust_timeout=POLL, yield_on_timeout=True)

    def _watch_anew(self) -> None:
        self._changes.close()
        self._changes, self._scanned_at = self._watch(), -float("inf")

    def _look(self) -> None:
        try:
            changed = {Path(name) for _, name in next(self._changes)}
        except (OSError, RuntimeError, StopIteration):  # the folder is away for now; scanning goes on
            time.sleep(1)
            changed = set()
            self._watch_anew()
        if self._root in changed:
            self._watch_anew()
        if time.monotonic() - self._scanned_at > RESCAN_SECONDS:
            changed, self._scanned_at = {folder.root for folder in self._folders}, time.monotonic()
        roots = {folder.root: folder for folder in self._folders}
        for path in changed:
            if folder := next((roots[one] for one in (path, *path.parents) if one in roots), None):
                folder.notice(path)
        for folder, site in self._folders.items():
            queued = {path: stamp for _, drop in self._queues[site] for path, stamp in drop.stamps.items()}
            if stamps := {path: stamp for path, stamp in folder.finished().items() if queued.get(path) != stamp}:
                self._peaks.pop(site, None)
                drops = [
                    Drop(source, own, min(map(came_at, own)))
                    for source in self._sources(list(stamps), site)
                    if (own := {path: stamps[path] for path in source.paths if path in stamps})
                ]
                self._queues[site].extend((folder, drop) for drop in sorted(drops, key=lambda drop: drop.written))

    def _sources(self, paths: list[Path], site: Site) -> list[Source]:
        """StationXML beside the files calibrates them too. Should grouping fail, each file gets its own answer."""
        try:
            sources = find_sources(paths, site.building)
        except Exception:
            sources = [Source(path.name, (path,)) for path in paths]
        return [replace(source, stations=self._stations) for source in sources]


def _can_be_listed(folder: Path) -> bool:
    return folder.is_dir() and os.access(folder, os.R_OK | os.X_OK)


def _of_uploads(paths: Sequence[Path]) -> str:
    return (
        f"{quoted([path.name for path in paths])} stopped arriving at {moment(max(map(came_at, paths)))}, and may hold "
        "an earthquake. Fetch the record from the logger, or run `afterquake clear`."
    )


def _peak(source: Source, site: Site) -> float:
    """The largest swing in a record, in m/s2."""
    with suppress(Exception):  # assessing it will give the cause
        record = read_source(source, site.building)
        values = record.values[[one.name != site.building.temperature_channel for one in record.channels]]
        return float(np.nan_to_num(np.fmax.reduce(values, axis=1) - np.fmin.reduce(values, axis=1)).max())
    return 0.0
