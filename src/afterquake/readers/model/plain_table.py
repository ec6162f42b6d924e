"""Our own table of a model: one row for each mode and floor, in SI units."""

import numpy as np

from afterquake.core.arrays import Floats, Integers
from afterquake.errors import InputError
from afterquake.readers.limits import MAX_STOREYS
from afterquake.readers.model.floors import Stated
from afterquake.readers.model.sheets import Sheet
from afterquake.readers.model.units import INERTIA, LENGTH, MASS, NUMBER, TIME, Dimension

HEADINGS = ("mode", "period", "floor", "mass", "inertia", "x", "y", "rotation")
OPTIONAL = ("height", "centre_x", "centre_y")
SAME = 0.01  # a value that is repeated from row to row may be rounded differently
_MOTIONS = {"x": LENGTH, "y": LENGTH, "rotation": NUMBER}


def is_plain(sheet: Sheet) -> bool:
    return sum(map(sheet.has, HEADINGS)) > 3 and not sheet.has("case")


def read_plain(sheet: Sheet) -> Stated:
    _check_headings(sheet)
    sheet = sheet.where(_whole_numbers(sheet, "floor") != 0)  # the base
    floors, numbers = _whole_numbers(sheet, "floor"), _whole_numbers(sheet, "mode")
    if not len(floors) or floors.min() != 1 or floors.max() > MAX_STOREYS:
        found = f"run from {floors.min()} to {floors.max()}" if len(floors) else "are all 0"
        raise InputError(
            f"its floors {found}. Count them from 1, which tops the first storey, to at most {MAX_STOREYS}."
        )
    modes, order = np.unique(numbers, return_inverse=True)
    counts = np.zeros((len(modes), floors.max()), int)
    np.add.at(counts, (order, floors - 1), 1)
    for mode, floor in np.argwhere(counts != 1)[:1]:
        raise InputError(
            f"mode {modes[mode]} has {counts[mode, floor] or 'no'} rows for floor {floor + 1}. "
            "Give one row for each mode and floor."
        )

    def of_floors(key: str, dimension: Dimension) -> Floats | None:
        return _repeated(sheet, key, dimension, "floor", floors) if _is_given(sheet, key) else None

    stated = Stated(dict(zip(modes.tolist(), _repeated(sheet, "period", TIME, "mode", numbers), strict=True)))
    stated.masses, stated.inertias = of_floors("mass", MASS), of_floors("inertia", INERTIA)
    stated.heights = of_floors("height", LENGTH)
    if sheet.has("centrex", "centrey"):
        stated.centres = np.column_stack(
            [_repeated(sheet, key, LENGTH, "floor", floors) for key in ("centrex", "centrey")]
        )
    shapes = np.zeros((*counts.shape, 3))
    for index, (key, dimension) in enumerate(_MOTIONS.items()):
        if _is_given(sheet, key):
            shapes[order, floors - 1, index] = sheet.numbers(key, dimension)
    if stated.inertias is not None and shapes.any() and not shapes[:, :, 2].any():
        stated.notes.append("It gives the floors' inertias but no rotations, so it is taken not to twist.")
    if shapes.any():
        stated.shapes = dict(zip(stated.periods, shapes, strict=True))
    else:
        stated.notes.append("It has no mode shapes, so only its periods and masses are used.")
    return stated


def _check_headings(sheet: Sheet) -> None:
    """A plane model may leave out a direction, but a misspelt heading must not pass for that."""
    absent = [key for key in HEADINGS if not sheet.has(key)]
    strange = [key for key in sheet.keys if key and key not in (*HEADINGS, "height", "centrex", "centrey")]
    if twice := [key for key in HEADINGS if sheet.keys.count(key) > 1]:
        raise InputError(f"it has two columns headed {twice[0]!r}. Keep one.")
    if absent and (strange or absent[0] in HEADINGS[:4]):
        raise InputError(f"it has no column {absent[0]!r}. Head the columns {','.join(HEADINGS)}.")


def _is_given(sheet: Sheet, key: str) -> bool:
    """A plane model's inertias and other direction may be absent, empty or zero."""
    return sheet.has(key) and not set(sheet.text(key)) <= {"", "0", "0.0"}


def _whole_numbers(sheet: Sheet, key: str) -> Integers:
    values = sheet.numbers(key)
    for row in np.flatnonzero((values % 1 != 0) | (np.abs(values) > 1e6))[:1]:
        raise sheet.fault(row, f"{key} is {values[row]:g}. Give a whole number.")
    return values.astype(int)


def _repeated(sheet: Sheet, key: str, dimension: Dimension, owner: str, owners: Integers) -> Floats:
    """One value for each mode or floor, which its other rows repeat or leave empty."""
    values = sheet.numbers(key, dimension, blanks=True)
    firsts = []
    for one in np.unique(owners):
        rows = np.flatnonzero((owners == one) & np.isfinite(values))
        if not len(rows):
            raise InputError(f"{owner} {one} has no {key}. Give it.")
        for row in rows[np.abs(values[rows] - values[rows[0]]) > SAME * np.abs(values[rows[0]])][:1]:
            raise sheet.fault(
                row, f"the {key} of {owner} {one} is {values[row]:g}, but line {sheet.lines[rows[0]]} gave "
                f"{values[rows[0]]:g}. Mend one of them.",
            )  # fmt: skip
        firsts.append(values[rows[0]])
    return np.array(firsts)
