"""What stands above the numbers: names, units, and what a preamble states."""

import re
from dataclasses import dataclass

from afterquake.readers.tables.cells import Dialect, is_missing
from afterquake.readers.tables.layout import Layout
from afterquake.readers.units import SECONDS, quantity, standard_units

HEADER_ROWS = 8
_FIGURE = r"(\d+(?:[.,]\d+)?(?:e[+-]?\d+)?|\.\d+)"
_GAP = r"""[\s:=,;"'|]*"""
_RATE = rf"\b(?:(?:sampl\w*|scan|data)[ _]?(?:rate|freq\w*)|fs){_GAP}(?:[(\[](k?hz|sps)[)\]])?{_GAP}{_FIGURE}\s*(k?hz)?"
_STEP = rf"\b(?:dt|time[ _]?step|sampl\w*[ _](?:interval|period)){_GAP}(?:[(\[](\w+)[)\]])?{_GAP}{_FIGURE} *([a-zµ]*)"


@dataclass(frozen=True)
class Heading:
    name: str = ""
    units: str | None = None
    whole: str = ""


def read_headings(lines: list[str], layout: Layout) -> list[Heading]:
    """One heading a column, from the lines above the data."""
    width = len(layout.kinds)
    needed = sum(kind != "missing" for kind in layout.kinds)
    above = [line.lstrip("#%/ ") if re.match(r"\s*(#|%|//) ?\w", line) else line for line in lines[: layout.first]]
    rows = [_cells(line, layout) for line in above if re.search(r"\w", line)][-HEADER_ROWS:]
    names: list[str] = []
    units: list[str] = []
    for row in reversed(rows):
        filled = [cell for cell in row if cell]
        if _is_units_row(filled) and not units and len(row) >= needed - 1:
            units = row
        elif len(filled) >= max(needed - 1, min(needed, 2), 1) or (len(row) == 2 == width and not row[0]):
            if len(row) < needed or _is_remark(row, layout):
                continue
            if not names or len(set(filled)) > len({cell for cell in names if cell}):
                names = row
            if len(set(filled)) == len(filled):
                break
        elif names:
            break
    count = max(width, len(names))
    names, units = ([*row, *[""] * count][:count] for row in (names, units))
    headings = split_headings(names)
    return [
        Heading(heading.name, unit.strip("()[] ") if unit and not is_missing(unit) else heading.units, heading.whole)
        for heading, unit in zip(headings, units, strict=True)
    ]


def split_headings(texts: list[str]) -> list[Heading]:
    """Each name apart from its units: "F1 (g)", "F1 [m/s2]", "time/ms", "F1 in gal", "acc_mps2"."""
    headings = [_split_heading(" ".join(text.split())) for text in texts]
    # "floor_g" may be the ground floor: a bare g counts only if several channels carry it, or it follows "acc".
    doubtful = [one for one in headings if re.search(r"[_ ]g$", one.whole, re.I) and one.name == one.whole]
    if len(doubtful) == 1 and not re.search("acc", doubtful[0].name, re.I):
        return [Heading(one.name, None, one.whole) if one is doubtful[0] else one for one in headings]
    if len(doubtful) > 1 and 2 * len(doubtful) < sum(one.units is None for one in headings):
        return [Heading(one.name, None, one.whole) if one in doubtful else one for one in headings]
    return headings


def stated_rate(preamble: list[str]) -> float | None:
    text = "\n".join(preamble)
    if found := re.search(_RATE, text, re.I):
        rate = float(found[2].replace(",", ".")) * (1e3 if (found[1] or found[3] or "").lower() == "khz" else 1)
        return rate if 0 < rate < 1e9 else None
    if found := re.search(_STEP, text, re.I):
        step = float(found[2].replace(",", "."))
        unit = SECONDS.get(standard_units(found[1] or found[3]) or ("s" if step < 0.25 else ""))
        return 1 / (step * unit) if unit and 1e-9 < step < 1e9 else None
    return None


def stated_units(preamble: list[str]) -> str | None:
    words = re.findall(r"""\bunits?(?: of| are)?[ \t:=,;"'|]+([^\s,;"'|]+)""", "\n".join(preamble), re.I)
    known = {standard_units(word) for word in words if quantity(word) not in (None, "time")}
    return known.pop() if len(known) == 1 else None


def _split_heading(text: str) -> Heading:
    for pattern in (r"(.*?)[ _]*[(\[{\uff08] ?(?:in )?([^(\[{]+)[)\]}\uff09]", r"(.+?)(?: in |, ?| / ?)(.+)"):
        if (found := re.fullmatch(pattern, text)) and standard_units(found[2]):
            if found[2] in "NSHMCK" and not re.search(r"time|zeit|^t$|temp|force|load", found[1], re.I):
                break  # "Roof (N)" is on the north side
            return Heading(found[1] or text, found[2], text)
    if found := re.fullmatch(r"(?i:time(?:stamp)?)([MmUuNn][Ss])", text):
        return Heading(text, found[1], text)
    # Without brackets the suffix stays part of the name, and only unmistakable units count.
    for found in re.finditer(r"[_ /]", text):
        suffix = text[found.end() :]
        if quantity(suffix) == "acceleration" or standard_units(suffix) in ("counts", "mv", "degc"):
            return Heading(text, suffix, text)
        if quantity(suffix) == "time" and re.search("time|^t$|elapsed|zeit", text[: found.start()], re.I):
            return Heading(text, suffix, text)
    return Heading(text, None, text)


def _cells(line: str, layout: Layout) -> list[str]:
    """A line above the data, split to match the columns even if it was typed with another separator."""
    dialect, width = layout.dialect, len(layout.kinds)
    cells = dialect.split(line)
    if dialect.separator != " " and (len(cells) > 1 or width == 1):
        return cells
    bracketed = [cell.strip('"') for cell in re.findall(r'"[^"]*"|[^\s(\[]+ ?[(\[][^)\]]*[)\]]|\S+', line)]
    choices = [cells, bracketed, re.split(r"\s{2,}|\t", line.strip()), *(Dialect(one).split(line) for one in ",;")]
    for choice in choices:
        if len(choice) == width:
            return choice
    if layout.kinds[:2] == ("stamp", "stamp"):  # a date and a time under one heading
        return next(([choice[0], *choice] for choice in choices if len(choice) == width - 1), [])
    return []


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


def _is_remark(row: list[str], layout: Layout) -> bool:
    """A line such as "Sample rate, 200" or "Sensitivity, 1.02, 0.98"."""
    if any(layout.dialect.number(cell) is not None and not cell.isdigit() for cell in row):
        return True
    stating = len(row) <= 2 and (stated_rate([" ".join(row)]) or stated_units([" ".join(row)]))
    return bool(stating) or (len(row) <= 2 and (row[0].endswith(":") or ": " in row[0]))
