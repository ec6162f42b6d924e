"""A text table's rows, block by block, as far as a library's parser can take them."""

import io
import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import compress
from typing import Any, BinaryIO

import numpy as np

from afterquake.core.arrays import Booleans
from afterquake.errors import InputError
from afterquake.readers.faults import parsing
from afterquake.readers.tables.cells import MISSING, Dialect
from afterquake.readers.tables.layout import Layout
from afterquake.readers.text import decode

BLOCK_BYTES = 2**23
LAST_BYTES = 2**16  # the last block is at least this long, so that it holds any footer
BLOCKS_AHEAD = 4
UNCLOSED = "a quotation mark is not closed on its line. Remove it, or export the table again."
_THOUSANDS = rb"(?<![\d:.])[1-9]\d{0,2}\.\d{3}(?!\d)"


@dataclass(frozen=True, eq=False)
class Block:
    text: bytes
    dialect: Dialect
    columns: list[Any]  # each an array with one number a line; NaN for a column of text
    stamps: dict[int, Any]  # each column of dates or times, as a Polars series of text
    doubtful: Booleans  # the lines that need a closer look
    last: bool


def parsed_blocks(stream: BinaryIO, size: int, layout: Layout) -> Iterator[Block]:
    if size <= BLOCK_BYTES:
        text = stream.read()
        yield _plain_numbers(text, layout) or _parse(text, layout, last=True)
        return
    from concurrent.futures import Future, ThreadPoolExecutor

    # Polars' threads would stand idle while we read one block and copy another.
    with ThreadPoolExecutor(BLOCKS_AHEAD) as threads:
        ahead: deque[Future[Block]] = deque()
        while (begin := stream.tell()) < size:
            stream.seek(begin + BLOCK_BYTES)
            end = begin + BLOCK_BYTES + len(stream.readline(BLOCK_BYTES))
            end = size if end + LAST_BYTES > size else end
            stream.seek(begin)
            ahead.append(threads.submit(_parse, stream.read(end - begin), layout, end == size))
            stream.seek(end)
            if len(ahead) >= BLOCKS_AHEAD:
                yield ahead.popleft().result()
        while ahead:
            yield ahead.popleft().result()


def _plain_numbers(text: bytes, layout: Layout) -> Block | None:
    """NumPy parses a short, clean table in less time than Polars takes to import."""
    dialect = layout.dialect
    if set(layout.kinds) == {"number"} and dialect.decimal == "." and text.strip():
        with suppress(ValueError):
            rows = np.loadtxt(io.BytesIO(text), delimiter=dialect.separator.strip(" ") or None, comments=None, ndmin=2)
            if rows.shape[1] == len(layout.kinds):
                return Block(text, dialect, list(rows.T), {}, np.zeros(len(rows), bool), last=True)
    return None


def _parse(text: bytes, layout: Layout, last: bool) -> Block:
    import polars as pl

    dialect, kinds = layout.dialect, layout.kinds
    text = text.rstrip(b"\0\x1a")
    text = text if text.isascii() else decode(text).encode()
    if dialect.separator == " ":
        text = b"\n".join(b"\t".join(_words(line)) for line in text.split(b"\n"))
        dialect = Dialect("\t", dialect.decimal)
    numeric = [kind in ("number", "missing") for kind in kinds]
    frame = _frame(text, dialect, {str(n): pl.Float64 if wanted else pl.String for n, wanted in enumerate(numeric)})
    columns = frame.get_columns()
    numbers = [column.to_numpy() if wanted else np.nan for column, wanted in zip(columns, numeric, strict=False)]
    doubtful = np.zeros(frame.height, bool)
    if any(column.has_nulls() for column in compress(columns, numeric)) or "more" in frame.columns:
        nulls = [pl.col(str(column)).is_null() for column, kind in enumerate(kinds) if kind == "number"]
        if "more" in frame.columns:
            test = pl.any_horizontal(*nulls, pl.col("more").is_not_null())
        elif text.count(dialect.separator.encode()) == frame.height * (len(kinds) - 1):  # no line is short
            test = pl.all_horizontal(nulls)
        else:
            test = pl.any_horizontal(nulls)
        doubtful |= frame.select(test).to_series().to_numpy()
    if dialect.decimal == "," and b"." in text and re.search(_THOUSANDS, text):  # Polars takes 1.234 as 1,234
        doubtful |= [re.search(_THOUSANDS, line) is not None for line in text.split(b"\n")[: frame.height]]
    doubtful[-1:] |= not text.endswith(b"\n")
    stamps = {column: columns[column] for column, kind in enumerate(kinds) if kind == "stamp"}
    return Block(text, dialect, numbers, stamps, doubtful, last)


def _words(line: bytes) -> list[bytes]:
    return re.findall(rb'"[^"]*"|\S+', line) if b'"' in line else line.split()


def _frame(text: bytes, dialect: Dialect, schema: dict[str, Any]) -> Any:
    """One row a line. If some cell does not fit the schema it is null, and there is a column "more"."""
    import polars as pl

    quoted = b'"' in text
    if quoted and text.count(b'"') % 2:
        raise InputError(UNCLOSED)
    options: dict[str, Any] = {
        "has_header": False, "schema": schema, "separator": dialect.separator, "quote_char": '"' if quoted else None,
        "decimal_comma": dialect.decimal == ",", "missing_columns": "insert", "raise_if_empty": False,
    }  # fmt: skip
    lenient: dict[str, Any] = {"schema": schema | {"more": pl.String}, "extra_columns": "ignore", "ignore_errors": True}
    try:
        frame = pl.read_csv(text, **options)
    except pl.exceptions.PolarsError:
        try:
            frame = pl.read_csv(text, null_values=list(MISSING), **options)
        except pl.exceptions.PolarsError:
            with parsing("a table"):
                frame = pl.read_csv(text, truncate_ragged_lines=True, **options | lenient)
    if quoted and frame.height != text.count(b"\n") + (not text.endswith(b"\n")):
        raise InputError(UNCLOSED)
    return frame
