"""ETABS's exported tables. They are known by their columns, since those written through its API have no titles."""

import re

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.errors import InputError
from afterquake.readers.model.etabs_shapes import Diaphragms, floor_shapes, joint_points
from afterquake.readers.model.etabs_tables import Tables, titled
from afterquake.readers.model.evident_units import convert_evident_units
from afterquake.readers.model.floors import Stated, rigid_body
from afterquake.readers.model.sheets import Sheet
from afterquake.readers.model.units import INERTIA, LENGTH, MASS, TIME, Dimension
from afterquake.readers.naming import quoted

SHORTEST_SURE_PERIOD = 0.1  # s; a shorter one has under three digits in ETABS's three decimals


def read_etabs(sheets: list[Sheet]) -> Stated:
    tables = Tables.among(sheets)
    stated = Stated()
    _add_periods(stated, tables)
    bodies = _diaphragms(tables)
    names, heights = _storeys(tables, bodies)
    floors = [name for name in names if name in bodies] if bodies else names
    if passed := [name for name in names if name not in floors]:
        stated.notes.append(f"It has no floor's mass at {quoted(passed)}, so these do not count as floors.")
    if heights is not None:
        stated.heights = np.diff(np.cumsum(heights)[np.isin(names, floors)], prepend=0)
    stated.floor_names = tuple(floors) or None
    if bodies:
        stated.masses, inertias, centres = map(
            np.array, zip(*(rigid_body(*bodies[one][:3]) for one in floors), strict=True)
        )
        stated.inertias = inertias if (inertias > 1e-9 * stated.masses).all() else None
        stated.centres = centres if centres.any() else None
    stated.shapes = floor_shapes(tables, floors, bodies)
    if not any(sheet.units for sheet in sheets):
        convert_evident_units(stated)
    if split := [name for name in floors if bodies and len(bodies[name].names) > 1 and any(bodies[name].names)]:
        stated.notes.append(f"The several diaphragms of {quoted(split)} are taken as one rigid floor.")
    stated.notes += _missing(stated, tables)
    return stated


def _add_periods(stated: Stated, tables: Tables) -> None:
    if sheet := tables.periods:
        periods = sheet.numbers("period", TIME)
        if sheet.has("circfreq"):
            from_frequency = 2 * np.pi / sheet.numbers("circfreq", (0, 0, -1))
            periods = np.where(periods < SHORTEST_SURE_PERIOD, from_frequency, periods)
        stated.periods = dict(zip(sheet.numbers("mode").astype(int).tolist(), periods, strict=True))
        if absent := set(range(1, len(periods) + 1)) - stated.periods.keys():
            raise InputError(
                f"{sheet.name or 'it'} has no period for mode {min(absent)} of its modal case. Export it again."
            )
    if sheet := tables.ratios:
        ratios = np.column_stack([sheet.numbers(key) for key in ("ux", "uy", "rz")])
        percent = ratios.sum(0).max() > 1.5  # as versions before 2013 give them
        stated.mass_ratios = dict(zip(sheet.numbers("mode").astype(int).tolist(), ratios / 100**percent, strict=True))


def _diaphragms(tables: Tables) -> dict[str, Diaphragms]:
    """Each floor's, or its joints. A table of joints' or storeys' masses also lists the base."""
    if not (sheet := tables.masses):
        return {}

    def column(dimension: Dimension, *keys: str) -> Floats:
        return next(
            (np.nan_to_num(sheet.numbers(key, dimension, True)) for key in keys if sheet.has(key)),
            np.zeros(len(sheet.lines)),
        )

    floors, inertias = sheet.text("floor"), column(INERTIA, "inertia", "rz")
    masses = sheet.numbers("mass" if sheet.has("mass") else "ux", MASS)
    centres = np.column_stack([column(LENGTH, "centrex", "x"), column(LENGTH, "centrey", "y")])
    names = sheet.text("diaphragm") if sheet.has("diaphragm") else np.full(len(floors), "")
    kept = (masses != 0) & (floors != "All")
    if not sheet.has("diaphragm"):
        kept &= floors != ("Base" if "Base" in floors else floors[kept][-1:])
    return {
        floor: Diaphragms(centres[rows], masses[rows], inertias[rows], tuple(names[rows]))
        for floor in dict.fromkeys(floors[kept])
        for rows in [kept & (floors == floor)]
    }


def _storeys(tables: Tables, bodies: dict[str, Diaphragms]) -> tuple[list[str], Floats | None]:
    """Their names from the ground up, and their heights if known. ETABS lists the top one first."""
    levels: dict[str, float] = {}
    if (sheet := tables.diaphragm_shapes) and sheet.has("z"):
        levels = dict(zip(sheet.text("floor"), sheet.numbers("z", LENGTH), strict=True))
    if sheet := tables.storeys:
        heights = dict(zip(sheet.text("name"), sheet.numbers("height", LENGTH, blanks=True), strict=True))
        names = _upwards([name for name, height in heights.items() if height > 0], levels)
        if unknown := [name for name in bodies if name not in heights]:
            raise InputError(f"its storey {unknown[0]!r} is not in {titled('storeys')}. Export all from one model.")
        return names, np.array([heights[name] for name in names])
    listed = tables.diaphragm_shapes or tables.joint_shapes
    names = _upwards(list(bodies or dict.fromkeys(listed.text("floor") if listed else ())), levels)
    if not tables.diaphragm_shapes and tables.joint_shapes and not bodies:
        names = names[1:]  # the base has joints too
    if not levels and tables.joint_shapes and tables.joints:
        levels = dict(sorted(zip(tables.joint_shapes.text("floor"), joint_points(tables)[:, 2], strict=True)))
    if not names or not all(np.isfinite(levels.get(name, np.nan)) for name in names):
        return names, None
    base = tables.base.numbers("bselev", LENGTH)[0] if tables.base else 0.0
    rises = np.diff([levels[name] for name in names], prepend=base)
    # With no word of the base it is taken at zero, unless that makes a first storey unlike any other.
    return names, rises if tables.base or (rises.min() > 0 and rises[0] < 3 * np.median(rises)) else None


def _upwards(names: list[str], levels: dict[str, float]) -> list[str]:
    if levels.keys() >= set(names):
        return sorted(names, key=levels.__getitem__)
    if all(re.fullmatch(r"Story\d+", name) for name in names):  # a spreadsheet may have sorted them
        return sorted(names, key=lambda name: int(name.removeprefix("Story")))
    return names[::-1]


def _missing(stated: Stated, tables: Tables) -> list[str]:
    shapes = titled("diaphragm_shapes") + ", or " + titled("joint_shapes") + " with " + titled("joints")
    lacks = {
        "periods": (stated.periods, titled("periods")),
        "mode shapes": (stated.shapes, titled("joints") if tables.joint_shapes else f"the modal case's {shapes}"),
        "masses": (stated.masses is not None, titled("masses")),
        "storey heights": (stated.heights is not None, titled("storeys")),
        "mass ratios to tell its modes' directions": (stated.shapes or stated.mass_ratios, titled("ratios")),
    }
    return [f"It has no {what}: export {table}." for what, (present, table) in lacks.items() if not present]
