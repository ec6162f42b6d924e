"""One line of a text table, and one cell."""

import csv
import re
from dataclasses import dataclass

from afterquake.errors import InputError

MISSING = ("NaN", "nan", "NAN", "NA", "N/A", "n/a", "na", "#N/A", "#NV", "null", "NULL", "None", "none", "-", "--")
_MISSING = {word.lower() for word in MISSING} | {"", "inf", "-inf", "+inf", "-nan", "---", "\u2013", "\u2014", "\\n"}
_PLAIN = r"[+-]?(\d+{0}?\d*|{0}\d+)([ed][+-]?\d+)?"
_GROUPED = r"[+-]?[1-9]\d{{0,2}}([{1} '\u2019\xa0\u202f]\d{{3}})+({0}\d*)?"
_NUMBER = {
    mark: re.compile(f"{_PLAIN}|{_GROUPED}".format(re.escape(mark), other), re.ASCII | re.IGNORECASE)
    for mark, other in (".,", ",.")
}
_TO_PYTHON = {
    mark: str.maketrans({mark: ".", "d": "e", "D": "e"} | dict.fromkeys(f"{other} '\u2019\xa0\u202f"))
    for mark, other in (".,", ",.")
}
_STAMP = re.compile(
    r"\d{1,2}:\d\d|\d{1,4}[-/.]\d{1,2}[-/.]\d{2,4}|\d{1,2}[- ][a-z]{3,9}[- ,]+\d{2,4}|\d{8}T\d{6}", re.I
)
COMMENT = re.compile(r"\s*(#(?!N/A|NV\b|[A-Z/0]+[!?]|#{3,}[,;\t])|%|//|!)")
DURATION = (
    r"(-?\d+(?:[.,]\d+)?(?:[eE][+-]?\d+)?) ?([muµn]?(?:s|secs?|seconds?))"  # as MATLAB and spreadsheets write them
)


@dataclass(frozen=True)
class Dialect:
    separator: str  # " " stands for any run of blanks
    decimal: str = "."

    def split(self, line: str) -> list[str]:
        if self.separator == " ":
            return [cell.strip('"') for cell in re.findall(r'"[^"]*"|\S+', line)]
        if '"' not in line:
            return [cell.strip() for cell in line.split(self.separator)]
        try:
            return [cell.strip() for cell in next(csv.reader([line], delimiter=self.separator, skipinitialspace=True))]
        except csv.Error as error:
            raise InputError(f"a line cannot be split into cells ({error}). Export the table again.") from None

    def number(self, cell: str) -> float | None:
        return float(found[0].translate(_TO_PYTHON[self.decimal])) if (found := self._figures(cell)) else None

    def _figures(self, cell: str) -> re.Match[str] | None:
        return _NUMBER[self.decimal].fullmatch(cell.replace("\u2212", "-").lstrip("'")) if len(cell) <= 400 else None

    def kind(self, cell: str) -> str:
        """ "number", "missing", "stamp" (a date, a time of day or a duration) or "text"."""
        if self._figures(cell):
            return "number"
        stamp = _STAMP.search(cell[:60]) or re.fullmatch(DURATION, cell)
        return "missing" if is_missing(cell) else "stamp" if stamp else "text"


def is_missing(cell: str) -> bool:
    return cell.lower() in _MISSING


def is_comment(line: str, separator: str) -> bool:
    """A spreadsheet's errors, such as #N/A and #DIV/0!, are cells."""
    return COMMENT.match(line) is not None or (separator != ";" and line.startswith(";"))


def is_label(cell: str) -> bool:
    """Plain words, such as "Mean", as against a number gone wrong."""
    return re.fullmatch(r"[^\d#]*[^\W\d][^\d#]*|[^\W\d].*:.*|[`*=_-]{3,}.*", cell) is not None and not is_missing(cell)
