"""Floors' mode shapes from ETABS's displacements of diaphragms or of joints."""

from collections import defaultdict
from typing import NamedTuple

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.errors import InputError
from afterquake.readers.model.etabs_tables import Tables, points_of, titled
from afterquake.readers.model.floors import rigid_body, rigid_motion
from afterquake.readers.model.sheets import Sheet
from afterquake.readers.model.units import LENGTH, NUMBER

_MOTIONS = {"ux": LENGTH, "uy": LENGTH, "rz": NUMBER}
LEVEL = 1e-3  # of the building's size: a joint further below its storey's top is not on the floor


class Diaphragms(NamedTuple):
    """Those of one floor."""

    centres: Floats
    masses: Floats
    inertias: Floats
    names: tuple[str, ...]


def floor_shapes(tables: Tables, floors: list[str], bodies: dict[str, Diaphragms]) -> dict[int, Floats]:
    """Each mode's shape, as floors by x, y and twist."""
    sheet = tables.diaphragm_shapes or (tables.joint_shapes if tables.joints else None)
    if not sheet or not floors:
        return {}
    motions = np.column_stack([sheet.numbers(key, dimension) for key, dimension in _MOTIONS.items()])
    modes, order = np.unique(sheet.numbers("mode").astype(int), return_inverse=True)
    if tables.diaphragm_shapes:
        owners, points = sheet.text("diaphragm"), None
    else:
        owners, points = sheet.text(_joint_key(tables)), joint_points(tables)
    rows: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for row, (floor, owner) in enumerate(zip(sheet.text("floor"), owners, strict=True)):
        rows[floor][owner].append(row)
    shapes, level = [], 0.0 if points is None else LEVEL * float(np.nanmax(abs(points)))
    for floor in floors:
        table = _rows_by_mode(sheet, floor, rows[floor], modes, order)
        body = bodies.get(floor)
        if points is not None:
            shapes.append(_of_joints(floor, points[table[0]], motions[table], body, level))
        elif body and set(body.names) <= rows[floor].keys():
            own = table[:, [list(rows[floor]).index(name) for name in body.names]]
            shapes.append(rigid_motion(*body[:3], motions[own], rigid_body(*body[:3])[2]))
        else:
            shapes.append(motions[table].mean(1))
    return dict(zip(modes.tolist(), np.stack(shapes, axis=1), strict=True))


def joint_points(tables: Tables) -> Floats:
    """The x, y and z of the joint in each row of their displacements. What is not listed is NaN."""
    assert tables.joints and tables.joint_shapes
    joints, key = tables.joints, _joint_key(tables)
    heights = joints.numbers("z", LENGTH) if joints.has("z") and key == "joint" else np.full(len(joints.lines), np.nan)
    known = dict(zip(joints.text(key), np.column_stack([points_of(joints, "x", "y"), heights]), strict=True))
    return np.array([known.get(name, (np.nan,) * 3) for name in tables.joint_shapes.text(key)])


def _joint_key(tables: Tables) -> str:
    """A joint's unique name, or else its label, which is the same in every storey."""
    sheets = list(filter(None, (tables.joints, tables.joint_shapes)))
    if key := next((key for key in ("joint", "label") if all(sheet.has(key) for sheet in sheets)), None):
        return key
    raise InputError(f"its {titled('joint_shapes')} and {titled('joints')} do not name the joints alike.")


def _rows_by_mode(
    sheet: Sheet, floor: str, rows: dict[str, list[int]], modes: np.ndarray, order: np.ndarray
) -> np.ndarray:
    """The row of each mode and each diaphragm or joint of a floor."""
    for owner, own in rows.items() or [("", [])]:
        counts = np.bincount(order[own], minlength=len(modes))
        for mode in np.flatnonzero(counts != 1)[:1]:
            raise InputError(
                f"{sheet.name or 'it'} has {counts[mode] or 'no'} rows for mode {modes[mode]} at "
                f"{f'{floor} {owner}'.strip()}. Export the whole table again."
            )
    return np.array([sorted(own, key=order.__getitem__) for own in rows.values()]).T


def _of_joints(floor: str, points: Floats, motions: Floats, body: Diaphragms | None, level: float) -> Floats:
    """With no centre of mass, that of the joints stands in."""
    kept = np.isfinite(points[:, 0])
    kept &= ~(points[:, 2] < np.fmax.reduce(points[:, 2]) - level)
    if not kept.any():
        raise InputError(f"no joint of {floor} is in {titled('joints')}. Export the whole table again.")
    plan, ones = points[kept, :2], np.ones(kept.sum())
    centre = rigid_body(*body[:3])[2] if body and body.centres.any() else plan.mean(0)
    return rigid_motion(plan, ones, 0 * ones, motions[:, kept], centre)
