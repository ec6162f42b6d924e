"""Files that a logger drops into a folder: each record gives one assessment, exactly once."""

import hashlib
import logging
import time
from collections import deque
from collections.abc import Generator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import watchfiles

from afterquake.core.building import Building
from afterquake.errors import InputError
from afterquake.live import messages
from afterquake.live.folder import Folder, Stamp, stamp_of
from afterquake.live.ledger import Quake, Result
from afterquake.live.policy import Test
from afterquake.live.settings import Settings
from afterquake.live.site import Site, Subject, announce, is_earthquake
from afterquake.readers.sources import Source, find_sources, read_source
from afterquake.store.database import SIDE_FILES, Row

log = logging.getLogger("afterquake")

POLL = 200  # milliseconds
RESCAN_SECONDS = 30.0  # network shares announce no changes


class Drop(NamedTuple):
    site: Site
    folder: Folder
    source: Source
    stamps: dict[Path, Stamp]


class FolderFeed:
    def __init__(self, sites: Sequence[Site], subjects: Sequence[Subject], settings: Settings) -> None:
        assert settings.folder is not None
        self._root, self._per_year = settings.folder, settings.false_alarms_per_year
        self._own = {Path(f"{settings.store}{suffix}") for suffix in ("", *SIDE_FILES)}
        self._folders = {
            Folder(root, settings.settle, partial(self._is_taken, site)): site
            for site, subject in zip(sites, subjects, strict=True)
            for root in subject.folders
        }
        self._drops: deque[Drop] = deque()
        self._started_at, self._scanned_at = time.time(), -float("inf")
        self._changes = self._watch()

    def turn(self) -> None:
        if self._drops:
            self._take(self._drops[0])
            self._drops.popleft()
            return
        try:
            changed = {Path(name) for _, name in next(self._changes)}
        except (OSError, RuntimeError, StopIteration):  # the folder is away for now; scanning goes on
            time.sleep(1)
            changed, self._changes, self._scanned_at = set(), self._watch(), -float("inf")
        if time.monotonic() - self._scanned_at > RESCAN_SECONDS:
            changed, self._scanned_at = {folder.root for folder in self._folders}, time.monotonic()
        for folder, site in self._folders.items():
            for path in changed:
                if path.is_relative_to(folder.root) and path.exists():
                    folder.notice(path)
            if stamps := folder.finished():
                for source in _sources(list(stamps), site.building):
                    if own := {path: stamps[path] for path in source.paths if path in stamps}:
                        self._drops.append(Drop(site, folder, source, own))

    def close(self) -> None:
        self._changes.close()

    def _watch(self) -> Generator[set[tuple[watchfiles.Change, str]], None, None]:
        return watchfiles.watch(self._root, watch_filter=None, debounce=POLL, rust_timeout=POLL, yield_on_timeout=True)

    def _name(self, path: Path) -> str:
        return path.relative_to(self._root).as_posix().encode(errors="backslashreplace").decode()

    def _entry(self, site: Site, path: Path) -> Row | None:
        return site.store.row(
            "SELECT * FROM files WHERE building = ? AND name = ?", site.ledger.number, self._name(path)
        )

    def _is_taken(self, site: Site, path: Path, stamp: Stamp) -> bool:
        entry = self._entry(site, path)
        if entry and entry["error"] and entry["taken_at"] < self._started_at:
            return False  # the building file may have been mended since
        return (
            path in self._own
            or path.suffix.lower() == ".xml"
            or (entry is not None and (entry["size"], entry["modified"]) == stamp)
        )

    def _take(self, drop: Drop) -> None:
        site, store, result, error = drop.site, drop.site.store, None, None
        entries = [self._entry(site, path) for path in drop.stamps]
        digests = [_digest(path) for path in drop.stamps]
        same = [self._same(site, *file) for file in zip(drop.stamps.values(), entries, digests, strict=True)]
        # A file that was taken too early, and has grown, keeps one assessment and one event.
        grown = {
            entry["assessment"]
            for path, entry in zip(drop.stamps, entries, strict=True)
            if entry and entry["assessment"] and not all(same) and _digest(path, entry["size"]) == entry["digest"]
        }
        if not all(same):
            try:
                result = self._assess(drop, self._event_key(site, grown) or min(digests))
            except Exception as failure:
                error = str(failure) if isinstance(failure, InputError) else f"{drop.source.name}: {failure!r}"
                error = messages.plain(error)
        if any(stamp_of(path) != stamp for path, stamp in drop.stamps.items()):
            for path in drop.stamps:
                drop.folder.notice(path)
            return
        with store.transaction():
            number, message = site.ledger.note(result) if result else (None, None)
            for earlier in grown if result else ():
                store.connection.execute("DELETE FROM assessments WHERE id = ?", (earlier,))
            for (path, (size, modified)), digest, known in zip(drop.stamps.items(), digests, same, strict=True):
                outcome = (known["assessment"], None) if known and all(same) else (number, error)
                store.insert(
                    "files", building=site.ledger.number, name=self._name(path), size=size, modified=modified,
                    digest=digest, taken_at=time.time(), assessment=outcome[0], error=outcome[1],
                )  # fmt: skip
        if result:
            site.heard_at = time.time()
        if error:
            log.warning("Skipped %s", error)
        announce(message)

    def _same(self, site: Site, stamp: Stamp, entry: Row | None, digest: str) -> Row | None:
        """The entry of this very file, if it has only been touched, sent again, or moved."""
        if entry and entry["digest"] == digest and not entry["error"]:
            return entry
        sql = "SELECT * FROM files WHERE building = ? AND digest = ? AND modified = ? AND error IS NULL"
        twins = site.store.rows(sql, site.ledger.number, digest, stamp[1])
        return next((twin for twin in twins if not (self._root / twin["name"]).exists()), None)

    @staticmethod
    def _event_key(site: Site, assessments: set[int]) -> str | None:
        rows = (site.store.row("SELECT key FROM events WHERE assessment = ?", number) for number in assessments)
        return next((row["key"] for row in rows if row), None)

    def _assess(self, drop: Drop, key: str) -> Result:
        site, now = drop.site, time.time()
        record = read_source(drop.source, site.building)
        examined = site.examine(record)
        began = record.time.timestamp() + record.start if record.time else now
        ended = began + record.duration if record.time else now
        quake = None
        if examined.shaking and is_earthquake(examined.shaking):
            quake = Quake(key, began + examined.shaking.event.onset if record.time else now, now)
        test = Test.of_file(record.duration, self._per_year)
        return site.result(examined, "final" if quake else "file", test, (began, ended), quake)


def _sources(paths: list[Path], building: Building) -> list[Source]:
    """StationXML beside the files calibrates them. Should grouping fail, each file gets its own answer."""
    stations = [path for parent in {path.parent for path in paths} for path in parent.glob("*.[xX][mM][lL]")]
    try:
        return find_sources([*paths, *stations], building)
    except Exception:
        return [Source(path.name, (path,)) for path in paths]


def _digest(path: Path, size: int = 2**62) -> str:
    """Of the first `size` bytes; empty if they cannot be read, which the reader then explains."""
    digest = hashlib.sha256()
    try:
        with path.open("rb") as stream:
            while piece := stream.read(min(2**20, size - stream.tell())):
                digest.update(piece)
    except OSError:
        return ""
    return digest.hexdigest()
