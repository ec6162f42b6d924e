"""Archives, expanded in memory and within limits. No member is ever written to a path of its choosing."""

import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextvars import ContextVar
from dataclasses import dataclass, replace
from pathlib import Path

from afterquake.errors import InputError
from afterquake.readers import limits
from afterquake.readers.faults import NoAcceleration, parsing
from afterquake.readers.file import File
from afterquake.readers.formats import arrays, read_file, workbook
from afterquake.readers.gathering import gather, is_ancillary
from afterquake.readers.trace import Content

_DAMAGE = (zipfile.BadZipFile, zlib.error, EOFError)


@dataclass
class _Allowance:
    """What one archive may still expand to, with all the archives inside it."""

    size: int
    files: int = limits.MAX_FILES
    depth: int = 0

    def spend(self, size: int, files: int) -> None:
        self.size, self.files = self.size - size, self.files - files
        if self.size < 0 or self.files < 0 or self.depth > limits.MAX_ARCHIVE_DEPTH:
            raise InputError(
                f"it expands past the limits for an archive ({limits.MAX_EXPANSION} times its size, "
                f"{limits.MAX_ARCHIVE_BYTES >> 30} GiB, {limits.MAX_FILES} files, {limits.MAX_ARCHIVE_DEPTH} deep). "
                "If you trust it, unpack it and give the folder."
            )


_OUTER: ContextVar[_Allowance | None] = ContextVar("allowance", default=None)


def read_zip(file: File) -> Content:
    allowance = _allowance(file)
    with file.open() as stream, parsing("a zip", _DAMAGE), zipfile.ZipFile(stream) as archive:
        members = [member for member in archive.infolist() if not member.is_dir()]
        # zipfile never yields more than a member's stated size.
        allowance.spend(sum(member.file_size for member in members), len(members))
        names = [member.filename for member in members]
        if "baseline.json" in names:
            raise NoAcceleration("it is a baseline, and holds no acceleration. Give a record here.")
    if {"xl/workbook.xml", "xl/workbook.bin", "content.xml"} & set(names):
        return workbook.read(file)
    if names and all(name.endswith(".npy") for name in names) and file.path.suffix.lower() != ".zip":
        return arrays.read_npz(file)
    if any(member.flag_bits & 1 for member in members):
        raise InputError("it is locked with a password. Unpack it and give the folder.")
    return replace(_contents(_members(file), allowance), archive=True)


def _members(file: File) -> Iterator[File]:
    with file.open() as stream, parsing("a zip", _DAMAGE), zipfile.ZipFile(stream) as archive:
        for member in archive.infolist():
            if not member.is_dir() and not is_ancillary(path := Path(member.filename)):
                yield File(path, archive.read(member))


def read_compressed(file: File) -> Content:
    """One file under gzip, bzip2 or xz, which may be a tar."""
    import bz2
    import gzip
    import lzma

    allowance = _allowance(file)
    module = {b"\x1f": gzip, b"B": bz2, b"\xfd": lzma}[file.head[:1]]
    pieces = []
    damage = (*_DAMAGE, gzip.BadGzipFile)
    with file.open() as stream, parsing(module.__name__, damage), module.open(stream) as expanding:
        while piece := expanding.read(2**22):
            allowance.spend(len(piece), 0)
            pieces.append(piece)
    inner = File(Path(file.path.stem), b"".join(pieces))
    pieces.clear()
    return _contents([inner], allowance)


def read_tar(file: File) -> Content:
    import tarfile

    allowance = _allowance(file)
    files = []
    with (
        file.open() as stream,
        parsing("a tar", (tarfile.ReadError,)),
        tarfile.open(fileobj=stream, mode="r:") as archive,
    ):
        for member in archive:
            # A plain member was paid for when the tar itself was expanded.
            allowance.spend(member.size * member.issparse(), 1)
            if member.isfile() and not is_ancillary(Path(member.name)) and (data := archive.extractfile(member)):
                files.append(File(Path(member.name), data.read()))
    return replace(_contents(files, allowance), archive=True)


def _allowance(file: File) -> _Allowance:
    return _OUTER.get() or _Allowance(limits.most_expanded(file.size))


def _contents(files: Iterable[File], allowance: _Allowance) -> Content:
    token = _OUTER.set(allowance)
    allowance.depth += 1
    try:
        allowance.spend(0, 0)
        return gather(files, read_file)
    finally:
        allowance.depth -= 1
        _OUTER.reset(token)
