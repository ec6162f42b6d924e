"""Finding the block of numbers in a text: its separator, its decimal mark, its columns and its first line."""

import re
from collections import Counter
from dataclasses import dataclass

from afterquake.errors import InputError
from afterquake.readers.faults import NotARecord
from afterquake.readers.limits import MAX_CHANNELS
from afterquake.readers.tables.cells import COMMENT, Dialect, is_comment, is_label
from afterquake.readers.units import standard_units

BODY_CHARACTERS, FEWEST_BODY_ROWS = 1500, 8
LOOK_AHEAD = 6
_FIGURES = re.compile(rf"(?!; ?[^\W\d]|{COMMENT.pattern}).*?(\d|(?i:nan))")  # a line with any, if it is no comment
NO_TABLE = "it holds no table of numbers. If it holds samples, this format is not read: export it as CSV."


@dataclass(frozen=True)
class Layout:
    dialect: Dialect
    kinds: tuple[str, ...]  # of each column: "number", "stamp", "text", or "missing" if it was empty so far
    first: int  # the index of the first line of data


def find_layout(lines: list[str], further: list[str]) -> Layout:
    """From the lines at a file's start, and a few from `further` on."""
    filled = list(filter(_FIGURES.match, lines))
    # The later lines are past any preamble, and a spread of them sees beyond a quiet or empty start.
    later = filled[len(filled) // 2 :] if len(filled) > 3 else filled[-2:]
    if not later:
        raise NotARecord(NO_TABLE)
    rows = max(FEWEST_BODY_ROWS, BODY_CHARACTERS // len(later[0]))
    body = later[:: max(1, len(later) // rows)] + [line for line in further if line.strip()][: rows // 2]
    if max(len(re.findall(r"[,;|\s]+", line)) for line in body[:3]) > 4 * MAX_CHANNELS:
        raise InputError(f"it has over {MAX_CHANNELS} columns. Save it with one column a channel and one row a sample.")
    dialect = _dialect(body, lines)
    kinds = _column_kinds([[_meant_kind(cell, dialect) for cell in dialect.split(line)] for line in body])
    first = _first_data_line(lines, dialect, kinds) if "number" in kinds else None
    if first is None:
        raise NotARecord(NO_TABLE)
    before = [[dialect.kind(cell) for cell in dialect.split(line)] for line in lines[:first][-FEWEST_BODY_ROWS:]]
    if dialect.separator != " " and sum(row.count("number") > len(kinds) for row in before) == FEWEST_BODY_ROWS:
        kinds = _column_kinds(before)  # some columns end early
        first = _first_data_line(lines, dialect, kinds) or 0
    return Layout(dialect, kinds, first)


def _dialect(body: list[str], lines: list[str]) -> Dialect:
    def merit(dialect: Dialect) -> float:
        """How many numbers it finds, less those that it leaves stuck together in one cell."""
        cells = [cell for line in body for cell in dialect.split(line)]
        kinds = [_kind_between_separators(cell, dialect) for cell in cells]
        sound = sum(
            sum(map(str.isdigit, cell))
            for cell, kind in zip(cells, kinds, strict=True)
            if kind == "number" or (kind == "stamp" and re.fullmatch(_WHOLE_STAMP, cell))
        )
        return sound if "number" in kinds else 0

    text = "".join(body)
    separators = [one for one in "\t;|," if 2 * sum(one in line for line in body) >= len(body)]
    marks = ".," if "," in text else "."
    choices = [Dialect(one, mark) for one in (*separators, " ") for mark in marks if one != mark or '"' in text]
    merits = [merit(choice) for choice in choices]
    best = choices[merits.index(max(merits))]
    if best.separator == "," and _one_column_of_decimal_commas(body, lines):
        return Dialect(";", ",")
    if best.separator == " " and all(len(best.split(line)) == 1 for line in body):
        best = Dialect(";", best.decimal)  # so that the one heading may hold blanks
    return _settle_decimal_mark(best, body)


def _kind_between_separators(cell: str, dialect: Dialect) -> str:
    """The blank in "0.12 g" must not pass for the separator."""
    figure, _, units = cell.partition(" ")
    return dialect.kind(figure if units and standard_units(units) else cell)


# One date or time, with nothing of a neighbouring cell attached.
_WHOLE_STAMP = r"[^;|\t:]{0,32}(:\d\d(:\d\d)?([.,:]\d+)?( ?[AaPp][Mm])?( ?[A-Z]{1,4})?( ?[+-]\d\d(:?\d\d)?)?)?"


def _one_column_of_decimal_commas(body: list[str], lines: list[str]) -> bool:
    if not all(re.fullmatch(r"\s*[+-]?\d+(,\d+)?([eE][+-]?\d+)?\s*", line) for line in body):
        return False
    headings = [line for line in lines[:50] if re.search("[a-df-z]", line, re.I)]
    return bool(headings and "," not in headings[-1]) or any(re.search(r"-0,|,0\d|[eE]", line) for line in body)


def _settle_decimal_mark(dialect: Dialect, body: list[str]) -> Dialect:
    """Where both marks give numbers, as with 1,234, the mark that is seen is the decimal one if it can be."""
    if dialect.decimal == "," or not any("," in cell for line in body for cell in dialect.split(line)):
        return dialect
    other = Dialect(dialect.separator, ",")
    cells = [cell for line in body for cell in dialect.split(line) if dialect.number(cell) is not None]
    if any("." in cell for cell in cells) or not any("," in cell for cell in cells):
        return dialect
    if any(other.number(cell) is None for cell in cells):
        return dialect
    example = next(cell for cell in cells if "," in cell)
    raise InputError(
        f"the comma in {example!r} may mark decimals or thousands. Save the numbers without thousands separators, "
        "or with a decimal point."
    )


def _meant_kind(cell: str, dialect: Dialect) -> str:
    """A column of "0.12 g" must be refused by name, not passed over as text."""
    kind = dialect.kind(cell)
    return "number" if kind == "text" and re.fullmatch(r"\W{0,2}\d*[.,]\d+([eE][+-]?\d+)?\D{0,8}", cell) else kind


def _column_kinds(rows: list[list[str]]) -> tuple[str, ...]:
    rows = [row for row in rows if "number" in row] or rows
    width = Counter(map(len, rows)).most_common(1)[0][0]
    kinds = []
    for column in range(width):
        seen = Counter(row[column] for row in rows if len(row) >= width and row[column] != "missing")
        kinds.append(max(seen, key=lambda kind: (seen[kind], kind == "number")) if seen else "missing")
    return tuple(kinds)


def _first_data_line(lines: list[str], dialect: Dialect, kinds: tuple[str, ...]) -> int | None:
    numeric = [column for column, kind in enumerate(kinds) if kind == "number"]

    def role(line: str) -> str:
        cells = dialect.split(line)
        if is_comment(line, dialect.separator) or not any(cells):
            return "blank"
        seen = [dialect.kind(cell) for cell in cells]
        if len(cells) <= numeric[-1]:
            return "short" if len(numeric) > 2 and set(seen) == {"number"} and len(seen) > len(kinds) / 2 else "other"
        words = [column for column, kind in enumerate(kinds[: len(seen)]) if seen[column] == "text" and kind != "text"]
        words += [column for column in numeric if seen[column] == "stamp"]
        if not words and "number" not in seen[len(kinds) :] and any(cells[column] for column in numeric):
            return "data"
        # A measurement among the words makes it a spoilt row of data, which must not pass for a heading.
        measured = any(seen[column] == "number" and not cells[column].lstrip("+-").isdigit() for column in numeric)
        if measured:
            return "other" if is_label(cells[0]) or len(cells) > len(kinds) + 1 else "spoilt"
        return "heading" if 2 * len(words) >= len(numeric) else "other"

    roles: list[str] = []
    for index in range(len(lines)):
        roles += map(role, lines[len(roles) : index + LOOK_AHEAD])
        ahead = range(index + 1, min(index + LOOK_AHEAD, len(roles)))
        # Numbers in a preamble are followed by a heading that has not been seen before.
        preamble = "heading" not in roles[:index] and any(roles[later] == "heading" for later in ahead)
        preamble |= sum(roles[later] in ("heading", "other") for later in ahead) > LOOK_AHEAD // 2
        preamble |= roles[index] == "spoilt" and ":" in lines[index] and "stamp" not in kinds
        if roles[index] in ("data", "spoilt", "short") and not (preamble and len(lines) > index + LOOK_AHEAD):
            following = [line for line in lines[index + 1 : index + 30] if line.strip()]
            numbered = "heading" not in roles[:index] and _are_channel_numbers(lines[index], following, dialect)
            return index + 1 if numbered else index
    return None


def _are_channel_numbers(line: str, following: list[str], dialect: Dialect) -> bool:
    """Distinct whole numbers above columns of fractions are headings."""
    cells = [cell for cell in dialect.split(line) if cell]
    below = [cell for row in following for cell in dialect.split(row)[-len(cells) + 1 :]]
    whole = sum(cell.lstrip("+-").isdigit() for cell in below)
    return 1 < len(cells) == len(set(cells)) and all(map(str.isdigit, cells)) and whole < 0.05 * len(below)
