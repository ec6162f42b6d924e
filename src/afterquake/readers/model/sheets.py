"""The tables in a text file, a workbook or a folder of them, with their columns under one spelling."""

import re
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, Self

import numpy as np

from afterquake.core.arrays import Booleans, Floats, Integers
from afterquake.errors import InputError
from afterquake.readers.file import File
from afterquake.readers.formats import workbook
from afterquake.readers.model.units import NUMBER, Dimension, size_of
from afterquake.readers.tables.cells import Dialect, is_comment, is_missing
from afterquake.readers.text import decode, with_newlines

TITLE_ROWS = 30
SUFFIXES = (".csv", ".tsv", ".txt", ".xls", ".xlsx", ".xlsm")
# Our name for a column, and its other headings in ETABS's versions and its API, without case or blanks.
_SPELLINGS = {
    "floor": "story storey level",
    "case": "outputcase loadcasecombo loadcase",
    "mode": "stepnumber stepnum",
    "mass": "massx",
    "inertia": "massmomentofinertia mmi",
    "centrex": "centerx xmasscenter xm xcm",
    "centrey": "centery ymasscenter ym ycm",
    "x": "globalx",
    "y": "globaly",
    "z": "globalz",
    "joint": "uniquename pointelement pointelm elementname",
}
_KEYS = {spelling: key for key, spellings in _SPELLINGS.items() for spelling in spellings.split()}
# Each table that we use has two of these columns.
_TELLING = {"floor", "mode", "period", "case", "mass", "diaphragm", "joint", "label", "name", "height", "ux", "x", "y"}
_TELLING |= {"bsname", "bselev"}


@dataclass(frozen=True, eq=False)
class Sheet:
    name: str  # empty if it is the file's only one
    keys: tuple[str, ...]
    units: dict[str, str]
    cells: Any  # text, rows by columns
    lines: Integers  # each row's number in its file
    dialects: list[Dialect]  # with each decimal mark; the one that more of its cells show is first

    def has(self, *keys: str) -> bool:
        return set(keys) <= set(self.keys)

    def text(self, key: str) -> Any:
        return self.cells[:, self.keys.index(key)]

    def where(self, rows: Booleans) -> Self:
        return replace(self, cells=self.cells[rows], lines=self.lines[rows])

    def fault(self, row: int | np.integer, what: str) -> InputError:
        return InputError(f"{self.name}{', ' * bool(self.name)}line {self.lines[row]}: {what}")

    def size(self, key: str, dimension: Dimension) -> float:
        """The column's unit in SI. With none stated it is 1."""
        if (size := size_of(self.units[key], dimension) if key in self.units else 1.0) is None:
            raise InputError(f"{self.name or 'it'} gives {key} in {self.units[key]!r}, which is not a unit that fits.")
        return size

    def numbers(self, key: str, dimension: Dimension = NUMBER, blanks: bool = False) -> Floats:
        """A column in SI. With `blanks`, an empty cell is NaN."""
        cells, values = self.text(key), None
        if self.dialects[0].decimal == ".":
            with suppress(ValueError):
                values = cells.astype(float)
        if values is None:
            first, other = (np.array(list(map(one.number, cells)), float) for one in self.dialects)
            values = np.where(np.isnan(first), other, first)
        for row in np.flatnonzero(~(np.abs(values) < 1e30)):
            if not (blanks and is_missing(cells[row])):
                raise self.fault(row, f"{key} is {cells[row][:40]!r}, which is not a number. Mend it.")
            values[row] = np.nan
        return values * self.size(key, dimension)


def read_sheets(path: Path) -> list[Sheet]:
    """Those that have columns of a model's tables."""
    paths = [path]
    if path.is_dir():
        paths = [one for one in sorted(path.iterdir()) if one.suffix.lower() in SUFFIXES and one.name[0] not in ".~"]
    found = (_sheet(name, rows) for one in paths for name, rows in _tables(File(one), one.name * path.is_dir()))
    return list(filter(None, found))


def _tables(file: File, name: str) -> Iterator[tuple[str, Iterator[list[str]]]]:
    if file.head.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        for title, rows in workbook.sheets(file):
            yield f"{name} sheet {title!r}".lstrip(), (list(map(workbook.cell_text, row)) for row in rows)
        return
    lines = with_newlines(decode(file.read())).split("\n")
    dialect = max(map(Dialect, ",;\t| "), key=lambda one: max(_telling(one.split(line)) for line in lines[:TITLE_ROWS]))
    yield name, (dialect.split(line.strip("|")) for line in lines)


def _key(heading: str) -> str:
    key = re.sub(r"[(\[].*|[\W_]", "", heading.lower())
    return _KEYS.get(key, key)


def _telling(cells: Sequence[str]) -> int:
    return len(_TELLING.intersection(map(_key, cells)))


def _sheet(name: str, rows: Iterator[list[str]]) -> Sheet | None:
    head = list(islice(rows, TITLE_ROWS))
    first = max(range(len(head)), key=lambda row: _telling(head[row]), default=None)
    if first is None or _telling(headings := head[first]) < 2:
        return None
    keys = tuple(map(_key, headings))
    units = {
        key: unit[1] for key, one in zip(keys, headings, strict=True) if (unit := re.search(r"[(\[](.+)[)\]]", one))
    }
    width, lines = len(keys), []
    cells: list[list[str]] = []
    for number, row in enumerate(chain(head[first + 1 :], rows), first + 2):
        if not any(row) or row == headings or is_comment(row[0], "") or not re.search(r"\w", "".join(row)):
            continue
        if not cells and not any(re.match(r"[-+.,]?\d", cell) for cell in row):
            units |= {key: cell.strip("()[]") for key, cell in zip(keys, row, strict=False) if not is_missing(cell)}
        elif any(row[width:]):
            raise InputError(f"{name} line {number} has {len(row)} values, not {width}. Mend that line.".lstrip())
        elif sum(map(bool, row)) > 1 or not re.match(r"[^\W\d]", "".join(row)):  # but not a remark
            lines.append(number)
            cells.append([*map(sys.intern, row), *[""] * width][:width])  # most cells repeat
    table = np.array(cells, object).reshape(-1, width)
    some = table[:: 1 + len(table) // 50].ravel()
    dialects = [Dialect(";", mark) for mark in ".,"]
    dialects.sort(key=lambda one: sum(one.number(cell) is None for cell in some))
    return Sheet(name, keys, units, table, np.array(lines), dialects) if cells else None
