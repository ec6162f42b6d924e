"""A file on disk, or one taken from an archive."""

import io
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import BinaryIO

from afterquake.errors import InputError
from afterquake.readers.limits import MAX_FILE_BYTES

HEAD_BYTES = 8192


@dataclass(frozen=True, eq=False)
class File:
    path: Path  # only a label where `data` is given
    data: bytes | None = None

    def open(self) -> BinaryIO:
        return self.path.open("rb") if self.data is None else io.BytesIO(self.data)

    @cached_property
    def size(self) -> int:
        return self.path.stat().st_size if self.data is None else len(self.data)

    @cached_property
    def head(self) -> bytes:
        with self.open() as stream:
            return stream.read(HEAD_BYTES)

    def check_size(self) -> None:
        if self.size > MAX_FILE_BYTES:
            raise InputError(f"it is larger than the limit of {MAX_FILE_BYTES >> 30} GiB. Split it into shorter files.")

    def read(self) -> bytes:
        self.check_size()
        return self.path.read_bytes() if self.data is None else self.data
