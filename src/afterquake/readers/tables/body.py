"""The rows of a text table, parsed block by block into one array."""

import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, BinaryIO

import numpy as np

from afterquake.errors import InputError
from afterquake.nouns.arrays import Booleans, Floats
from afterquake.readers.tables.cells import MISSING, Dialect, is_comment, is_label, is_missing
from afterquake.readers.tables.layout import Layout
from afterquake.readers.text import decode

BLOCK_BYTES = 2**24
LAST_BYTES = 2**16  # the last block is at least this long, so that it holds any footer
# Importing Polars takes as long as NumPy needs to parse this much.
SMALL_BYTES = 2**24
MOST_FOOTER_LINES = 30
UNCLOSED = "a quotation mark is not closed on its line. Remove it, or export the table again."
_THOUSANDS = rb"(?<![\d:.])[1-9]\d{0,2}\.\d{3}(?!\d)"


@dataclass
class Body:
    numbers: Floats  # columns by rows; a column of text is all NaN
    stamps: dict[int, Any]  # each column of dates or times, as a Polars series of text
    warnings: list[str] = field(default_factory=list)


def read_body(stream: BinaryIO, size: int, layout: Layout, above: list[str]) -> Body:
    """Every row from the stream's position on. `above` are the lines before it, which a logger may repeat."""
    parser = _Parser(layout, {line.strip() for line in above}, size < SMALL_BYTES, layout.first)
    numbers, count = np.empty((len(layout.kinds), 0)), 0
    stamps: dict[int, Any] = {}
    for block, last in _blocks(stream):
        rows, texts = parser.parse(block, last)
        end = count + rows.shape[1]
        if last and not count:
            numbers = np.ascontiguousarray(rows)
        else:
            if end > numbers.shape[1]:  # pages that are never written cost nothing
                larger = np.empty((len(numbers), int(1.3 * end * max(size / stream.tell(), 1)) + 16))
                larger[:, :count] = numbers[:, :count]
                numbers = larger
            numbers[:, count:end] = rows
        stamps = {column: stamps[column].append(text) if column in stamps else text for column, text in texts.items()}
        count = end
    return Body(numbers[:, :count], stamps, parser.warnings)


def _blocks(stream: BinaryIO) -> Iterator[tuple[bytes, bool]]:
    while block := stream.read(BLOCK_BYTES):
        block += stream.readline(BLOCK_BYTES)
        rest = stream.read(LAST_BYTES)
        if last := len(rest) < LAST_BYTES:
            block = (block + rest).rstrip(b"\0\x1a")
        else:
            stream.seek(-len(rest), io.SEEK_CUR)
        yield (block if block.isascii() else decode(block).encode()), last


@dataclass
class _Parser:
    layout: Layout
    above: set[str]
    small: bool
    lines_before: int
    warnings: list[str] = field(default_factory=list)

    def parse(self, block: bytes, last: bool) -> tuple[Floats, dict[int, Any]]:
        dialect, kinds = self.layout.dialect, self.layout.kinds
        if self.small and set(kinds) == {"number"} and dialect.decimal == "." and block.strip():
            try:
                separator = dialect.separator.strip(" ") or None
                plain = np.loadtxt(io.BytesIO(block), delimiter=separator, comments=None, ndmin=2).T
                if len(plain) == len(kinds):
                    return plain, {}
            except ValueError:
                pass  # not plain numbers throughout: what follows says why, or mends it
        if dialect.separator == " ":
            block = b"\n".join(b"\t".join(line.split()) for line in block.split(b"\n"))
            dialect = Dialect("\t", dialect.decimal)
        numbers, texts, doubtful = _parse_with_polars(block, dialect, kinds)
        if last:
            tail = block.rsplit(b"\n", MOST_FOOTER_LINES + 1)[1:]
            doubtful[-MOST_FOOTER_LINES:] |= any(line and self._is_footer(line, dialect) for line in tail)
        if doubtful.any():
            kept = self._mend(numbers, np.flatnonzero(doubtful), block.split(b"\n"), dialect, last)
            numbers, texts = numbers[:, kept], {column: text.filter(kept) for column, text in texts.items()}
        self.lines_before += len(doubtful)
        return numbers, texts

    def _mend(self, numbers: Floats, rows: Any, lines: list[bytes], dialect: Dialect, last: bool) -> Booleans:
        """Fill in the rows that were not plain, and say which rows hold data."""
        kinds, count = self.layout.kinds, numbers.shape[1]
        needed = max(column for column, kind in enumerate(kinds) if kind == "number") + 1
        kept, empty = np.ones(count, bool), np.zeros(count, bool)
        footer = count
        while last and footer > max(count - MOST_FOOTER_LINES, 0) and self._is_footer(lines[footer - 1], dialect):
            footer -= 1
        kept[footer:] = False
        if any(
            len(cells := dialect.split(line.decode())) >= needed and dialect.number(cells[needed - 1])
            for line in lines[footer:count]
        ):
            self.warnings.append(
                f"From line {self.lines_before + footer + 1} on it is taken as a summary, and left out."
            )
        for row in rows[rows < footer]:
            line, where = lines[row].decode().strip("\r"), f"line {self.lines_before + row + 1}"
            cells = dialect.split(line)
            if not line.strip(" ") or is_comment(line) or (any(cells) and line.strip() in self.above):
                kept[row] = False
            elif not any(cells):
                empty[row], numbers[:, row] = True, np.nan
            elif last and row == len(lines) - 1 and (len(cells) < needed or dialect.number(cells[needed - 1]) is None):
                kept[row] = False
                self.warnings.append(f"The file ends in the middle of {where}, which is left out. It may be cut short.")
            elif len(cells) < needed and self.layout.dialect.separator == " ":
                raise InputError(f"{where} has {len(cells)} values, not {needed}. Write NaN for each missing one.")
            else:
                numbers[:, row] = _numbers(cells, kinds, dialect, where)
                if len(cells) < needed and not self.warnings:
                    self.warnings.append(f"From {where} on, some rows are short. The missing cells are gaps.")
        return kept & ~_spacers(empty)

    def _is_footer(self, line: bytes, dialect: Dialect) -> bool:
        """Blank, or words (such as "Mean") where a row of data has its first number or time."""
        cells, kinds = dialect.split(line.decode()), self.layout.kinds
        first = next(column for column, kind in enumerate(kinds) if kind in ("number", "stamp"))
        if len(cells) <= first or not any(cells):
            return not any(cells) or is_label(cells[0])
        if first and kinds[0] == "text" and cells[0].lower().startswith(("total", "sum", "mean", "average", "max")):
            return True
        return dialect.kind(cells[first]) == "text" and is_label(cells[first])


def _spacers(empty: Booleans) -> Booleans:
    """One or two rows of bare separators are a spreadsheet's spacing. A longer run is how pandas writes a gap."""
    edges = np.flatnonzero(np.diff(empty, prepend=False, append=False)).reshape(-1, 2)
    spacers = empty.copy()
    for begin, end in edges[edges[:, 1] - edges[:, 0] > 2]:
        spacers[begin:end] = False
    return spacers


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


def _parse_with_polars(
    block: bytes, dialect: Dialect, kinds: tuple[str, ...]
) -> tuple[Floats, dict[int, Any], Booleans]:
    """One row a line, the columns of stamps, and the rows that need a closer look."""
    import polars as pl

    numeric = [str(column) for column, kind in enumerate(kinds) if kind in ("number", "missing")]
    schema = {str(column): pl.Float64 if str(column) in numeric else pl.String for column in range(len(kinds))}
    options: dict[str, Any] = {
        "has_header": False, "schema": schema, "separator": dialect.separator, "raise_if_empty": False,
        "decimal_comma": dialect.decimal == ",", "missing_columns": "insert",
        "quote_char": '"' if b'"' in block else None,
    }  # fmt: skip
    if options["quote_char"] and block.count(b'"') % 2:
        raise InputError(UNCLOSED)
    try:
        frame, plain = pl.read_csv(block, **options), True
    except pl.exceptions.PolarsError:
        try:
            frame, plain = pl.read_csv(block, null_values=list(MISSING), **options), True
        except pl.exceptions.PolarsError:
            lenient: dict[str, Any] = {
                "schema": schema | {"more": pl.String},
                "extra_columns": "ignore",
                "truncate_ragged_lines": True,
            }
            frame, plain = pl.read_csv(block, ignore_errors=True, **options | lenient), False
    if options["quote_char"] and frame.height != block.count(b"\n") + (not block.endswith(b"\n")):
        raise InputError(UNCLOSED)
    blank = pl.lit(None, pl.Float64)
    columns = [pl.col(name) if name in numeric else blank.alias(name) for name in schema]
    numbers = frame.select(columns).to_numpy(order="fortran", writable=True).T
    stamps = {column: frame[str(column)] for column, kind in enumerate(kinds) if kind == "stamp"}
    nulls = [pl.col(str(column)).is_null() for column, kind in enumerate(kinds) if kind == "number"]
    doubtful = np.zeros(frame.height, bool)
    if not plain:
        doubtful |= frame.select(pl.any_horizontal(*nulls, pl.col("more").is_not_null())).to_series().to_numpy()
    elif any(frame[name].has_nulls() for name in numeric):
        complete = block.count(dialect.separator.encode()) == frame.height * (len(kinds) - 1)
        doubtful |= frame.select((pl.all_horizontal if complete else pl.any_horizontal)(nulls)).to_series().to_numpy()
    if dialect.decimal == "," and b"." in block and re.search(_THOUSANDS, block):  # Polars takes 1.234 as 1,234
        doubtful |= [re.search(_THOUSANDS, line) is not None for line in block.split(b"\n")[: frame.height]]
    doubtful[-1:] |= not block.endswith(b"\n")
    return numbers, stamps, doubtful
