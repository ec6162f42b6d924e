"""Finding the rows of names and of units above a table, and fitting them to its columns."""

import re
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise

from afterquake.errors import InputError
from afterquake.readers.tables.cells import Dialect, is_comment, is_missing
from afterquake.readers.tables.header import Heading, split_headings
from afterquake.readers.tables.layout import Layout
from afterquake.readers.tables.preamble import stated_rate, stated_units
from afterquake.readers.tables.roles import CLOCK_ROWS, TIME_NAMES
from afterquake.readers.units import quantity, standard_units

HEADER_ROWS = 8
_LABEL = (
    r"(?i)(head(er|ing)s?|(col(umn)?|field|channel|variable)s?([ _]?names?)?|names?|signals?|data( ?sequence)?|units?)"
)
_ANNOTATION = r"(?i)(comment|note|marker|event|annotation|remark|label|flag|tag)s?"
_TITLE_WORDS = r"(?i)\b(of|at|from|the|for|and|by|history|series|records?|test|project|site|station|operator|title)\b"
_SENSOR_NAME = (
    r"[A-Z_-]{1,4}|[A-Za-z]{1,2}|[^\W\d][\w -]{0,12}\d\w{0,2}|\w+_\w+|.*[ _-][XYZxyz]|"
    r"(?i:.*(acc|floor|roof|base|ground|top|bottom|north|south|east|west).*)"
)


@dataclass(frozen=True)
class _Columns:
    layout: Layout
    rows: list[str]

    @cached_property
    def span(self) -> int:
        """Without the empty columns that trailing separators make."""
        return max(column for column, kind in enumerate(self.layout.kinds) if kind != "missing") + 1

    def is_clock(self, column: int) -> bool:
        """Whether it holds times or row numbers."""
        if column >= self.span or self.layout.kinds[column] != "number":
            return column < self.span and self.layout.kinds[column] == "stamp"
        dialect = self.layout.dialect
        cells = (cells[column] for cells in map(dialect.split, self.rows) if len(cells) > column)
        steps = [after - before for before, after in pairwise(n for n in map(dialect.number, cells) if n is not None)]
        return min(steps, default=-1) >= 0 and sum(step > 0 for step in steps) > len(steps) / 2

    def fitted(self, cells: list[str], sure: bool) -> list[str] | None:
        """One cell a column, or None. Only a row that is `sure` to be a heading is moved to fit."""
        kinds, span = self.layout.kinds, self.span
        count = max((index + 1 for index, cell in enumerate(cells) if cell), default=0)
        label = re.fullmatch(f"{_LABEL}:?", cells[0]) or (not cells[0] and kinds[0] != "missing")
        if count > span and (label or self._time_is_one_late(cells)):
            return self.fitted(cells[1:], sure)
        if count > len(kinds):
            return cells[:count] if all(re.fullmatch(_ANNOTATION, cell) for cell in cells[len(kinds) : count]) else None
        if len(cells) >= span:
            return [*cells, *[""] * len(kinds)][: len(kinds)]
        # The columns left unnamed may be those of text, or a leading one of times or row numbers.
        places = [column for column, kind in enumerate(kinds) if kind in ("number", "stamp")]
        if len(places) == count + 1 and self.is_clock(places[0]) and sure:
            places = places[1:]
        elif span == count + 1 and sure and (kinds[0] in ("text", "missing") or self.is_clock(0)):
            places = list(range(1, span))
        if len(places) != count or (sure and _is_time(cells[0]) != self.is_clock(places[0])):
            return None
        by_column = dict(zip(places, cells, strict=False))
        return [by_column.get(column, "") for column in range(len(kinds))]

    def _time_is_one_late(self, cells: list[str]) -> bool:
        return _is_time(cells[1]) and self.is_clock(0) and not self.is_clock(1)


def read_headings(lines: list[str], layout: Layout) -> list[Heading]:
    """One heading a column, from the lines above the data. A heading that does not fit is never passed over."""
    columns = _Columns(layout, lines[layout.first : layout.first + CLOCK_ROWS])
    above = [(number, line) for number, line in enumerate(lines[: layout.first], 1) if re.search(r"\w", line)]
    names: list[str] = []
    units: list[str] = []
    misfit = None
    for number, line in reversed(above[-HEADER_ROWS:]):
        cells, row = _cells(line, columns)
        filled = [cell for cell in cells if cell]
        if row and not units and _is_units_row(filled) and not _is_keyed(filled):
            units = row
        elif _is_remark(filled, layout):
            continue
        elif row is None and not units and _are_all_units(filled):
            raise _misfit(number, "units", filled, columns)
        elif row and (_is_sure(filled) or (not misfit and _names_most_columns(row, layout))):
            if not names or len(set(filled)) > len({cell for cell in names if cell}):
                names = row
            if len(set(filled)) == len(filled):
                break
        elif names:
            break
        elif row is None and not misfit and _may_be_heading(line, filled, layout, alone=len(above) == 1):
            misfit = number, filled
    if misfit and (not names or (_is_time(misfit[1][0]) and not any(map(_is_time, names)))):
        raise _misfit(misfit[0], "headings", misfit[1], columns)
    count = max(len(layout.kinds), len(names))
    names, units = ([*row, *[""] * count][:count] for row in (names, units))
    return [
        Heading(heading.name, unit.strip("()[] ") if unit and not is_missing(unit) else heading.units, heading.whole)
        for heading, unit in zip(split_headings(names), units, strict=True)
    ]


def _misfit(number: int, what: str, filled: list[str], columns: _Columns) -> InputError:
    return InputError(
        f"line {number} has {len(filled)} {what} ({', '.join(filled)[:60]!r}), but the rows below have {columns.span} "
        "columns. Give each column one, in quotes if it holds a separator, or remove that line if it is a title."
    )


def _cells(line: str, columns: _Columns) -> tuple[list[str], list[str] | None]:
    """A line's cells, and those fitted to the columns, even if it was typed with another separator."""
    dialect = columns.layout.dialect
    if is_comment(line, dialect.separator) and re.match(r"\s*(#|%|//|;|!) ?[\w(\[]", line):
        line = line.lstrip("#%/;! ")
    line = re.sub(rf"^{_LABEL[4:]} ?[:=] *(?=\S+[\s,;]+\S)", "", line, flags=re.I)
    choices = [dialect.split(line)]
    if dialect.separator == "\t":  # typed to line up
        choices.append(list(filter(None, choices[0])))
    if dialect.separator == " " or (len(choices[0]) == 1 < columns.span):
        bracketed = re.findall(r'"[^"]*"|[^\s,;(\[]+ ?[(\[][^)\]]*[)\]]|[^\s,;]+', line)
        choices = [[cell.strip('"') for cell in bracketed], re.split(r"\s{2,}|\t", line.strip())]
        choices += [Dialect(one).split(line) for one in ",; "]
    for cells in sorted(choices, key=lambda cells: len(cells) != columns.span):
        filled = [cell for cell in cells if cell]
        if filled and (row := columns.fitted(cells, _is_sure(filled) or _are_all_units(filled))):
            return cells, row
    return choices[0], None


def _is_time(cell: str) -> bool:
    (heading,) = split_headings([cell])
    return (
        bool(re.fullmatch(f"{TIME_NAMES}|date|ts", heading.name.lower())) or quantity(heading.units or cell) == "time"
    )


def _is_sure(filled: list[str]) -> bool:
    """Whether these are surely columns' names, and no title."""
    if not filled or re.search(_TITLE_WORDS, filled[0]) or any(re.fullmatch(_TITLE_WORDS, cell) for cell in filled):
        return False
    if any(cell.startswith(("(", "[")) for cell in filled):  # units, parted from their name
        return False
    headings = split_headings(filled)
    if len(filled) < 2:
        return bool(headings[0].units)
    timed = _is_time(filled[0]) or (re.fullmatch(_LABEL, filled[0]) and _is_time(filled[1]))
    return bool(timed) or all(one.units or re.fullmatch(_SENSOR_NAME, one.name) for one in headings)


def _may_be_heading(line: str, filled: list[str], layout: Layout, alone: bool) -> bool:
    """Between separators, any short words may be names, but for a preamble's pairs of key and value."""
    if len(filled) < 2:
        return False
    separator = layout.dialect.separator
    plain = all(len(cell.split()) <= 3 and layout.dialect.kind(cell) == "text" for cell in filled)
    separated = separator != " " and separator in line and not is_comment(line, separator)
    return _is_sure(filled) or (
        separated and plain and (alone or len(filled) > 2) and not re.search(_TITLE_WORDS, line)
    )


def _names_most_columns(row: list[str], layout: Layout) -> bool:
    needed = sum(kind in ("number", "stamp") for kind in layout.kinds)
    return sum(map(bool, row)) >= max(needed - 1, min(needed, 2)) or (len(row) == 2 and not row[0])


def _are_all_units(filled: list[str]) -> bool:
    return len(filled) > 1 and all(map(standard_units, filled)) and _is_units_row(filled)


def _is_units_row(filled: list[str]) -> bool:
    known = [cell for cell in filled if standard_units(cell)]
    # Units may well be names: N, E, H, V or C.
    moving = any(quantity(cell) == "acceleration" and cell != "G" for cell in known)
    telling = (
        moving
        or len(set(known)) < len(known)
        or any(re.match(r"[(\[]|m?s$|(?i:sec|count|volt)", cell) for cell in known)
    )
    return telling and 2 * len(known) >= sum(not is_missing(cell) for cell in filled)


def _is_remark(filled: list[str], layout: Layout) -> bool:
    """A line such as "Sample rate, 200", "Station : ABC" or "Sensitivity, 1.02, 0.98"."""
    if any(layout.dialect.number(cell) is not None and not cell.isdigit() for cell in filled):
        return True
    if any(re.fullmatch(r"\d+[-/.:]\d+[-/.:][\d.]+", cell) for cell in filled):  # a date or a time
        return True
    if len(filled) <= 4 and (stated_rate(" ".join(filled)) or stated_units(" ".join(filled))):
        return True
    return _is_keyed(filled)


def _is_keyed(filled: list[str]) -> bool:
    keyed = any(cell.endswith((":", "=")) for cell in filled[:-1]) and not filled[-1].endswith(":")
    return keyed or (0 < len(filled) <= 2 and bool(re.search(r"[:=]( |$)", filled[0])))
