"""The files that an assessment was made from."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from typing import Self


@dataclass(frozen=True)
class InputFile:
    """A file as it was when it was read. Only a report needs its digest, which takes long for a long record."""

    path: str
    size: int  # bytes
    modified: int  # nanoseconds, as `os.stat` has it

    @classmethod
    def of(cls, path: Path) -> Self:
        status = path.stat()
        return cls(str(path.absolute()), status.st_size, status.st_mtime_ns)

    def sha256(self) -> str | None:
        """None if the file has gone, or is no longer the one that was read."""
        try:
            if self != self.of(Path(self.path)):
                return None
            with Path(self.path).open("rb") as stream:
                return hashlib.file_digest(stream, "sha256").hexdigest()
        except OSError:
            return None
