"""Blocks of numbers that would pass for a table of channels, but are not one."""

import re
from contextlib import suppress
from itertools import pairwise

import numpy as np

from afterquake.errors import InputError
from afterquake.readers.faults import UnknownFormat
from afterquake.readers.tables.header import Heading
from afterquake.readers.tables.layout import Layout

FEWEST_ROWS = 20
SMOOTHER = 0.6


def refuse_wrapped(lines: list[str], layout: Layout) -> None:
    """Agencies write one series, or its pairs of time and value, several to a line: each leads on to the next."""
    if layout.dialect.separator != " " or len(layout.kinds) < 3 or set(layout.kinds) != {"number"}:
        return
    words = [cells for cells in map(str.split, lines) if len(cells) == len(layout.kinds)]
    rows = np.empty((0, 0))
    with suppress(ValueError):
        rows = np.array(words, float)
    if len(rows) < FEWEST_ROWS:
        return
    onward, down = np.abs(rows[1:, 0] - rows[:-1, -1]).mean(), np.abs(np.diff(rows[:, [0, -1]], axis=0)).mean(axis=0)
    pairs = rows.shape[1] % 2 == 0 and np.mean(np.diff(rows[:, ::2].ravel()) > 0) > 0.98
    if pairs or max(onward, np.abs(np.diff(rows)).mean()) < SMOOTHER * down.min():
        raise UnknownFormat(
            f"it holds one series, wrapped at {rows.shape[1]} values a line, and this format is not read. "
            "Save it with one column for each channel."
        )


def refuse_interleaved(lines: list[str], layout: Layout, headings: list[Heading]) -> None:
    """With one row for each sensor in turn, all the sensors would pass for one."""
    for column, (heading, kind) in enumerate(zip(headings, layout.kinds, strict=False)):
        if kind == "text" or re.fullmatch(r"(sensor|channel|device|node).?(id|no)?|id", heading.name, re.I):
            labels = [cells[column] for cells in map(layout.dialect.split, lines) if len(cells) > column]
            count = len(set(labels))
            repeats = sum(one == other for one, other in zip(labels, labels[count:], strict=False))
            changes = sum(one != other for one, other in pairwise(labels))
            if 1 < count <= len(labels) / 3 and min(repeats + count, changes + 1) > 0.8 * len(labels):
                raise InputError(
                    f"its rows take turns between {', '.join(map(repr, labels[:2]))} and so on (column {column + 1}). "
                    "Save it with one column for each channel."
                )
