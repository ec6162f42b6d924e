"""The rows of a text table as one array, with a closer look at each line that is not plain numbers."""

import mmap
from dataclasses import dataclass, field
from typing import Any, BinaryIO

import numpy as np

from afterquake.core.arrays import Booleans, Floats, Integers
from afterquake.errors import InputError
from afterquake.readers.tables.blocks import Block, parsed_blocks
from afterquake.readers.tables.cells import Dialect, is_comment, is_label, is_missing
from afterquake.readers.tables.layout import Layout
from afterquake.signals.gaps import runs

MOST_FOOTER_LINES = 30
MOST_SPACER_ROWS = 2


@dataclass
class Body:
    numbers: Floats  # columns by rows; a column of text is all NaN
    stamps: dict[int, Any] = field(default_factory=dict)  # each column of dates or times, as a Polars series of text
    warnings: list[str] = field(default_factory=list)


def read_body(stream: BinaryIO, size: int, layout: Layout, above: list[str]) -> Body:
    """Every row from the stream's position on. `above` are the lines before it, which a logger may repeat."""
    body, count, lines_before = Body(np.empty((len(layout.kinds), 0))), 0, layout.first
    repeats = {"".join(line.split()) for line in above}
    for block in parsed_blocks(stream, size, layout):
        lines = len(block.doubtful)
        if count + lines > body.numbers.shape[1]:
            expected = 0 if block.last else max(2 * count, int(1.3 * lines * size / len(block.text)))
            larger = _unwritten(len(layout.kinds), max(expected, count + lines))
            larger[:, :count], body.numbers = body.numbers[:, :count], larger
        numbers = body.numbers[:, count : count + lines]
        for row, column in zip(numbers, block.columns, strict=True):
            row[:] = column
        kept = _mend(numbers, block, layout, repeats, lines_before, body.warnings)
        if not kept.all():
            numbers[:, : kept.sum()] = numbers[:, kept]
        for index, text in block.stamps.items():
            body.stamps[index] = body.stamps.get(index, text.clear()).append(text.filter(kept))
        count, lines_before = count + int(kept.sum()), lines_before + lines
    body.numbers = body.numbers[:, :count]
    return body


def _unwritten(columns: int, lines: int) -> Floats:
    """Pages that are never written cost nothing. NumPy asks for huge ones, which virtual machines give slowly."""
    return np.frombuffer(mmap.mmap(-1, 8 * columns * lines, access=mmap.ACCESS_COPY)).reshape(columns, lines)


def _mend(
    numbers: Floats, block: Block, layout: Layout, repeats: set[str], lines_before: int, warnings: list[str]
) -> Booleans:
    """Fill in the block's doubtful lines, and say which of its lines hold data."""
    kinds, dialect, count = layout.kinds, block.dialect, len(block.doubtful)
    kept, empty = np.ones(count, bool), np.zeros(count, bool)
    if not block.doubtful.any() and not (block.last and set(kinds) != {"number"}):
        return kept
    lines = block.text.split(b"\n")
    needed = max(column for column, kind in enumerate(kinds) if kind == "number") + 1
    footer = count
    while block.last and footer > max(count - MOST_FOOTER_LINES, 0) and _is_footer(lines[footer - 1], kinds, dialect):
        footer -= 1
    kept[footer:] = False
    below = [
        dialect.split(line.decode()) for line in lines[footer:count] if not is_comment(line.decode(), dialect.separator)
    ]
    if any(len(cells) >= needed > 1 and dialect.number(cells[needed - 1]) for cells in below):
        warnings.append(f"From line {lines_before + footer + 1} on it is taken as a summary, and left out.")
    for row in np.flatnonzero(block.doubtful[:footer]):
        line, where = lines[row].decode().strip("\r"), f"line {lines_before + row + 1}"
        cells = dialect.split(line)
        if (
            not line.strip(" ")
            or is_comment(line, layout.dialect.separator)
            or (any(cells) and "".join(line.split()) in repeats)
        ):
            kept[row] = False
        elif not any(cells):
            empty[row], numbers[:, row] = True, np.nan
        elif block.last and row == len(lines) - 1 and _is_cut(cells, needed, dialect):
            kept[row] = False
            warnings.append(f"The file ends in the middle of {where}, which is left out. It may be cut short.")
        elif len(cells) < needed and layout.dialect.separator == " ":
            raise InputError(f"{where} has {len(cells)} values, not {needed}. Write NaN for each missing one.")
        else:
            numbers[:, row] = _numbers(cells, kinds, dialect, where)
            if len(cells) < needed and not warnings:
                warnings.append(f"From {where} on, some rows are short. The missing cells are gaps.")
    kept[_spacers(empty)] = False
    return kept


def _is_cut(cells: list[str], needed: int, dialect: Dialect) -> bool:
    return len(cells) < needed or (dialect.number(last := cells[needed - 1]) is None and not last.isalpha())


def _is_footer(line: bytes, kinds: tuple[str, ...], dialect: Dialect) -> bool:
    """Blank, a comment, or words (such as "Mean") where a row of data has its first number or time."""
    cells = dialect.split(text := line.decode())
    if is_comment(text, dialect.separator) or (len(cells) == 2 and not cells[0] and len(cells[1].split()) > 2):
        return True
    first = next(column for column, kind in enumerate(kinds) if kind in ("number", "stamp"))
    if len(cells) <= first or not any(cells):
        return not any(cells) or is_label(cells[0])
    if kinds[0] == "text" and cells[0].lower().startswith(("total", "sum", "mean", "average", "max")):
        return True
    return dialect.kind(cells[first]) == "text" and is_label(cells[first])


def _spacers(empty: Booleans) -> Integers:
    """One or two rows of bare separators are a spreadsheet's spacing. A longer run is how pandas writes a gap."""
    begins, ends = runs(empty)
    return np.flatnonzero(empty)[np.repeat(ends - begins <= MOST_SPACER_ROWS, ends - begins)]


def _numbers(cells: list[str], kinds: tuple[str, ...], dialect: Dialect, where: str) -> list[float]:
    if any(dialect.number(cell) is not None for cell in cells[len(kinds) :]):
        raise InputError(f"{where} has {len(cells)} values, not {len(kinds)}. Mend that line, or remove it.")
    numbers = [np.nan] * len(kinds)
    for column, (cell, kind) in enumerate(zip(cells, kinds, strict=False)):
        if kind in ("number", "missing") and (number := dialect.number(cell)) is not None:
            numbers[column] = number
        elif kind == "number" and not is_missing(cell):
            raise InputError(
                f"{where}, column {column + 1}: {cell[:40]!r} is not a number. Mend it, or write NaN for a gap."
            )
    return numbers
