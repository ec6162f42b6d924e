"""Which files of a folder are new, and finished."""

import os
import signal
import sys
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path
from stat import S_ISREG

from afterquake.readers.gathering import is_ancillary

UNFINISHED_ENDINGS = (".part", ".partial", ".filepart", ".tmp", ".temp", ".crdownload")
CLUTTER = ("thumbs.db", "desktop.ini")
LONGEST_HOLD = 10.0  # seconds for which a finished file waits for others that came with it
LONGEST_PAUSE = 300.0  # of a writer that keeps its file open; network shares can make every file look open
FILES_AT_ONCE = 500

Stamp = tuple[int, int]  # size, and the time of the last change in nanoseconds


@dataclass
class Pending:
    stamp: Stamp
    appeared: float  # by the monotonic clock
    changed: float


def stamp_of(path: Path) -> Stamp | None:
    try:
        status = path.stat()
    except OSError:
        return None
    return (status.st_size, status.st_mtime_ns) if S_ISREG(status.st_mode) else None


def came_at(path: Path) -> float:
    """When a file was put here. A copy can keep the time of its last change, but not this."""
    try:
        return min(path.stat().st_ctime, time.time())
    except OSError:
        return time.time()


class Folder:
    def __init__(self, root: Path, settle: float, is_taken: Callable[[Path, Stamp], bool]) -> None:
        self.root, self._settle, self._is_taken = root, settle, is_taken
        self._pending: dict[Path, Pending] = {}
        self._uploads: set[Path] = set()  # records under a passing name

    def notice(self, path: Path) -> None:
        """Look at a file, or at all below a folder."""
        for file in files_below(path):
            if file == self.root or file in self._pending:
                continue
            if is_passed_over(inside := file.relative_to(self.root)):
                named = inside.with_suffix("")
                if inside.suffix.lower() in UNFINISHED_ENDINGS and may_be_a_record(named) and not is_passed_over(named):
                    self._uploads.add(file)
            elif (stamp := stamp_of(file)) and not self._is_taken(file, stamp):
                self._pending[file] = Pending(stamp, time.monotonic(), time.monotonic())

    def stalled(self) -> list[Path]:
        """Records whose upload has stopped. An earthquake may have cut the link."""
        self._uploads = set(filter(stamp_of, self._uploads))
        return sorted(path for path in self._uploads if time.time() - came_at(path) > LONGEST_PAUSE)

    @property
    def is_holding(self) -> bool:
        """Whether a file has stopped changing, but is kept back because its writer has it open."""
        return any(time.monotonic() - one.changed > self._settle + LONGEST_HOLD for one in self._pending.values())

    def finished(self) -> dict[Path, Stamp]:
        """Files that have stopped changing, oldest first. Those that came together go together: they may be one
        record, a channel in each."""
        now = time.monotonic()
        for path, pending in list(self._pending.items()):
            if (stamp := stamp_of(path)) is None:
                del self._pending[path]
            elif stamp != pending.stamp:
                pending.stamp, pending.changed = stamp, now
        done = {
            path: one
            for path, one in self._pending.items()
            if now - one.changed >= self._settle and (now - one.changed > LONGEST_PAUSE or not _is_being_written(path))
        }
        if not done:
            return {}
        first = min(done.values(), key=lambda one: one.appeared)
        companions = [one for one in self._pending.values() if abs(one.appeared - first.appeared) <= self._settle]
        if now - first.changed < self._settle + LONGEST_HOLD and any(
            now - one.changed < self._settle for one in companions
        ):
            return {}
        oldest = sorted(done, key=lambda path: (done[path].stamp[1], path))[:FILES_AT_ONCE]
        return {path: self._pending.pop(path).stamp for path in oldest}


def is_passed_over(inside: Path) -> bool:
    """Hidden, or still being written, by its path inside the folder."""
    parts = [part.lower() for part in inside.parts]
    hidden = any(part.startswith((".", "~$")) for part in parts)
    return hidden or parts[-1].endswith((*UNFINISHED_ENDINGS, "~")) or parts[-1] in CLUTTER


def may_be_a_record(inside: Path) -> bool:
    """Notes, pictures and logs that lie beside the records are due no verdict."""
    return inside.suffix.lower() not in (".xml", ".log", ".md5", ".sha256") and not is_ancillary(Path(inside.name))


def files_below(path: Path) -> Iterator[Path]:
    if not path.is_dir():
        yield path
    for folder, _, names in os.walk(path):
        yield from (Path(folder, name) for name in names)


def _is_being_written(path: Path) -> bool:
    """Linux refuses a read lease while any process has the file open for writing."""
    if sys.platform != "linux":
        return False
    import fcntl

    try:
        with path.open("rb") as stream:
            fcntl.fcntl(stream, fcntl.F_SETSIG, signal.SIGURG)  # a broken lease signals us; this signal is ignored
            fcntl.fcntl(stream, fcntl.F_SETLEASE, fcntl.F_RDLCK)
    except BlockingIOError:
        return True
    except OSError:  # another user's file, or a file system with no leases: only its stillness can tell
        return False
    return False
