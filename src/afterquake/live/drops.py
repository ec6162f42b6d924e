"""One building's dropped files: each record gives one assessment, exactly once."""

import hashlib
import logging
import time
from pathlib import Path
from typing import NamedTuple

from afterquake.errors import InputError
from afterquake.live import faults, messages, standing
from afterquake.live.blind_times import Span, blind_times
from afterquake.live.folder import Stamp, may_be_a_record, stamp_of
from afterquake.live.gaps import note_holes
from afterquake.live.ledger import Quake, Result
from afterquake.live.policy import Test
from afterquake.live.settings import Settings
from afterquake.live.site import Site, digest_of, is_earthquake
from afterquake.pipeline.assess import examine
from afterquake.readers.sources import Source, read_source
from afterquake.store import queries
from afterquake.store.contents import unpack_json
from afterquake.store.database import Row

log = logging.getLogger("afterquake")

FUTURE_SECONDS = 86400.0  # a record dated further ahead has no usable date: it would hide all that follow it
RESET_YEARS = (1970, 1980, 2000)  # in whose January a clock that has lost its date starts again
# Of an earthquake that has several records, only the fullest counts.
UNSETTLED = """
SELECT * FROM assessments AS later WHERE building = ? AND stored_at > ? AND finding = 'inconclusive' AND NOT lasting
AND (event IS NULL OR id = (SELECT assessment FROM events WHERE id = later.event)) ORDER BY id DESC
"""


class Drop(NamedTuple):
    source: Source
    stamps: dict[Path, Stamp]
    came_at: float  # into the folder, by the watcher's clock

    @property
    def written(self) -> float:
        return max(modified for _, modified in self.stamps.values()) / 1e9


class Drops:
    def __init__(self, site: Site, settings: Settings) -> None:
        assert settings.folder is not None
        self.site, self._settings, self._root = site, settings, settings.folder
        self._tried: set[Path] = set()  # in this run

    def is_taken(self, path: Path, stamp: Stamp) -> bool:
        if path in self._settings.own_files or path.suffix.lower() == ".xml":
            return True
        entry = self._entry(path)
        # One that could not be read is tried once at each start: the building file may have been mended.
        unchanged = entry is not None and (entry["size"], entry["modified"]) == stamp
        return unchanged and entry is not None and (not entry["error"] or path in self._tried)

    def unread(self) -> str | None:
        """Why some record that came since the last clearance is still not judged."""
        store, number = self.site.store, self.site.ledger.number
        sql = "SELECT name, error, taken_at FROM files WHERE building = ? AND error IS NOT NULL ORDER BY taken_at DESC"
        rows = store.rows(sql, number)
        since = faults.cleared_at(store, number) if rows else 0.0
        errors = [error for name, error, taken_at in rows if taken_at > since and may_be_a_record(Path(name))]
        if not errors:
            return None
        return (
            f"{'A file' if len(errors) == 1 else f'{len(errors)} files'} could not be read, and may hold an "
            f"earthquake. {errors[0]} Put a sound copy in its place, or run `afterquake clear`."
        )

    def take(self, drop: Drop) -> bool:
        """Assess a record, and store it with its files. False if they changed meanwhile, and nothing was stored."""
        site, store, number, result, error = self.site, self.site.store, self.site.ledger.number, None, None
        holes: list[Span] = []
        entries = [self._entry(path) for path in drop.stamps]
        digests = [_digest(path) for path in drop.stamps]
        copies = [
            store.row("SELECT * FROM files WHERE building = ? AND digest = ? AND error IS NULL", number, digest)
            for digest in digests
        ]
        # A file that was taken too early, and has grown, keeps one assessment and one event.
        grown = frozenset(
            entry["assessment"]
            for path, entry in zip(drop.stamps, entries, strict=True)
            if entry and entry["assessment"] and not all(copies) and _digest(path, entry["size"]) == entry["digest"]
        )
        if not all(copies):
            try:
                result, holes = self._assess(drop, self._event_key(grown) or min(digests))
            except Exception as failure:
                error = str(failure) if isinstance(failure, InputError) else f"{drop.source.name}: {failure!r}"
                error = messages.plain(error)
        if any(stamp_of(path) != stamp for path, stamp in drop.stamps.items()):
            return False
        with store.transaction():
            assessment = None
            if result:
                note_holes(store, number, result.began, result.ended, holes)
                assessment = site.ledger.note(result, grown)
                store.update("assessments", assessment, came_at=drop.came_at)
            for (path, stamp), entry, digest, copy in zip(drop.stamps.items(), entries, digests, copies, strict=True):
                failed_before = error and entry and entry["error"] and entry["digest"] == digest
                store.insert(
                    "files", building=number, name=self._name(path), size=stamp[0], modified=stamp[1], digest=digest,
                    taken_at=entry["taken_at"] if entry and failed_before else time.time(),
                    assessment=copy["assessment"] if all(copies) else assessment, error=error,
                )  # fmt: skip
            faults.reconcile(store, {(number, "file"): self.unread(), (number, "backdated"): self._backdated()})
            if result and store.row("SELECT cleared FROM assessments WHERE id = ?", assessment)[0]:
                shows = f"{drop.source.name}, of {messages.moment(result.began)}, gives {result.strict.verdict}."
                faults.reconcile(store, {(number, "misdated"): f"{shows} {messages.MISDATED}"})
        # A record from before those already judged says nothing of how the building is now.
        if result and result.ended >= site.ledger.row()["assessed_through"]:
            site.heard_at = time.time()
        if error:
            self._tried.update(drop.stamps)
            log.warning("Skipped %s", error)
        return True

    def _backdated(self) -> str | None:
        """A date may be wrong. So an all-clear settles shaking or a suspected change only if it came after that."""
        store, number = self.site.store, self.site.ledger.number
        latest = standing.newest(store, number)
        if latest is None or latest["finding"] != "no-damage-found":
            return None
        since = max(latest["came_at"] or latest["stored_at"], faults.cleared_at(store, number))
        for row in store.rows(UNSETTLED, number, since):
            printed = unpack_json(row["body"])
            if printed["shaking"] or row["verdict"] != row["finding"]:
                return (
                    f"{printed['record']} is dated {messages.moment(row['began'])}, before the data that were found "
                    f"sound, but came with them or later, so it may be the newer. {standing.reason_of(row)} "
                    "A newer sound record settles it. So does `afterquake clear`, if its date is right."
                )
        return None

    def _name(self, path: Path) -> str:
        return path.relative_to(self._root).as_posix().encode(errors="backslashreplace").decode()

    def _entry(self, path: Path) -> Row | None:
        sql = "SELECT * FROM files WHERE building = ? AND name = ?"
        return self.site.store.row(sql, self.site.ledger.number, self._name(path))

    def _event_key(self, assessments: frozenset[int]) -> str | None:
        sql = "SELECT key FROM assessments JOIN events ON events.id = event WHERE assessments.id = ?"
        return next((row["key"] for number in assessments if (row := self.site.store.row(sql, number))), None)

    def _assess(self, drop: Drop, key: str) -> tuple[Result | None, list[Span]]:
        """With the times of its holes. None if the same samples have come before, in other files."""
        site, now, record = self.site, time.time(), read_source(drop.source, self.site.building)
        digest, began = digest_of(record), record.time.timestamp() + record.start if record.time else float("inf")
        if dated := _is_a_date(began, now):
            ended = began + record.duration
            if any(site.ledger.holds(kind, began, ended, digest) for kind in ("file", "final")):
                return None, []
        else:
            began = ended = min(now, drop.written) if _is_a_date(drop.written, now) else now
        examined, quake = examine(record, site.reference), None
        if examined.shaking and is_earthquake(examined.shaking):
            quake = Quake(key, began + examined.shaking.event.onset * dated, now, dated)
        test = Test.of_file(record.duration, self._settings.false_alarms_per_year)
        start, holes = ended - record.duration, []
        if examined.screened:
            found = blind_times(examined.screened.matched, site.building, examined.shaking is not None, must_show=False)
            holes = [(start + first, start + last) for first, last in found.spans]
        return site.result(examined, "final" if quake else "file", test, (began, ended), digest, quake), holes


def _is_a_date(seconds: float, now: float) -> bool:
    if seconds >= now + FUTURE_SECONDS:
        return False
    day = queries.dated(seconds + 86400)  # a clock that keeps local time starts up to a day before New Year in UTC
    return not (day.month == 1 and day.year in RESET_YEARS)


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
