"""Writing the table of modes from a model that is open in OpenSeesPy, in the user's own script."""

from collections.abc import Iterable, Sequence
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.errors import InputError, import_extra
from afterquake.outputs import Output
from afterquake.readers.model.floors import rigid_body, rigid_motion
from afterquake.readers.model.plain_table import HEADINGS, OPTIONAL
from afterquake.readers.model.units import FORCE, LENGTH, size_of

LEAST_MASS_FOUND = 0.9  # of the model's own total
_HEADING = ",".join(HEADINGS + OPTIONAL)


def export_opensees(
    path: str | PathLike[str],
    floors: Iterable[int | Sequence[int]],
    *,
    modes: int = 12,
    units: tuple[str, str] = ("N", "m"),
    vertical: str = "z",
    masses: Sequence[float] | None = None,
    force: bool = False,
) -> Path:
    """Write the modes of the model that is open in OpenSeesPy, as the table that a building file's `model` names.

    It clears the analysis's settings and finds the modes, so call it after any gravity load and before setting up the
    next analysis.

    Parameters
    ----------
    path : path
        The CSV file to write.
    floors : list
        For each floor from the first above the base, its nodes' tags, or the tag of the one that has its mass.
    modes : int
        How many to write, if the floors have so many.
    units : (str, str)
        The model's force and length, such as ("kN", "m") or ("kip", "in").
    vertical : "z" or "y"
        The upward axis of a model in three dimensions. With "y", the building's y is the model's -Z.
    masses : list of float, optional
        Each floor's mass, in the model's units, where it lies in elements. It is spread evenly over the floor's nodes.
    force : bool
        Write over a file that is not such a table.

    Returns
    -------
    Path
    """
    ops = import_extra("openseespy.opensees", "opensees")
    output = Output(Path(path), _objection, force)
    output.check()
    newtons, metres = size_of(units[0], FORCE), size_of(units[1], LENGTH)
    if not newtons or not metres or vertical not in ("y", "z"):
        raise InputError('Give units as a force and a length, such as ("kN", "m"), and vertical as "z" or "y".')
    tags = [np.atleast_1d(floor).tolist() for floor in floors]
    if not tags or not all(tags) or not set(ops.getNodeTags()).issuperset(node for floor in tags for node in floor):
        raise InputError("Each floor needs the tags of nodes of the model that is open in OpenSeesPy.")
    if masses is not None and len(masses) != len(tags):
        raise InputError(f"masses has {len(masses)} entries for {len(tags)} floors.")
    axes = _axes(len(ops.nodeCoord(tags[0][0])), vertical)
    points = [np.array([_along(ops.nodeCoord(node), axes[[0, 1, 3]]) for node in floor]) * metres for floor in tags]
    lumped = [np.array([_along(ops.nodeMass(node), abs(axes[:3])) for node in floor]) for floor in tags]
    if masses is not None:
        lumped = [
            np.full((len(floor), 3), [mass, mass, 0]) / len(floor) for floor, mass in zip(tags, masses, strict=True)
        ]
    periods = _periods(ops, min(modes, len(tags) * (3 if axes[1].any() else 1)))
    found, total = sum(one[:, 0].sum() for one in lumped), ops.modalProperties("-return")["totalFreeMass"][0]
    ops.wipeAnalysis()
    if found < LEAST_MASS_FOUND * total or not all(one[:, 0].any() for one in lumped):
        raise InputError(
            f"These nodes hold {found / total:.0%} of the model's mass, and each floor needs its own. List all the "
            "nodes that have mass, or give each floor's in `masses`."
        )
    base = min(_along(ops.nodeCoord(node), axes[3:])[0] for node in ops.getNodeTags()) * metres
    heights = np.diff([one[:, 2].max() for one in points], prepend=base)
    rows = []
    for floor, (nodes, at, mass, height) in enumerate(zip(tags, points, lumped, heights, strict=True), 1):
        body = at[:, :2], mass[:, 0] * newtons / metres, mass[:, 2] * newtons * metres
        vectors = [[_along(ops.nodeEigenvector(node, mode), axes[:3]) for node in nodes] for mode in periods]
        whole, inertia, centre = rigid_body(*body)
        shapes = rigid_motion(*body, np.array(vectors) * [metres, metres, 1], centre)
        plan = inertia * axes[1].any()  # a plane model has no twist
        rows += [
            (*mode, floor, whole, plan, *shape, height, *centre)
            for mode, shape in zip(periods.items(), shapes, strict=True)
        ]
    with output.writing() as stream:
        np.savetxt(stream, sorted(rows), "%.10g", ",", header=_HEADING, comments="")
    return output.path


def _axes(dimensions: int, vertical: str) -> Floats:
    """The building's x, y, twist and upward direction by a node's six DOFs."""
    unit = np.eye(6)
    if dimensions < 3:
        return np.array([unit[0], 0 * unit[0], 0 * unit[0], unit[1]])
    return unit[[0, 1, 5, 2]] if vertical == "z" else np.array([unit[0], -unit[2], unit[4], unit[1]])


def _along(values: Sequence[float], axes: Floats) -> Floats:
    return axes[:, : len(values)] @ values


def _periods(ops: Any, count: int) -> dict[int, float]:
    ops.wipeAnalysis()  # a second eigenvalue analysis fails on what the first one left
    try:
        squares = ops.eigen(count)
    except ops.OpenSeesError:  # Arpack cannot find most of a small model's modes
        ops.wipeAnalysis()
        squares = ops.eigen("-fullGenLapack", count)
    return {mode: 2 * np.pi / np.sqrt(square) for mode, square in enumerate(squares, 1) if 0 < square < 1e10}


def _objection(path: Path) -> str | None:
    with path.open("rb") as stream:
        return None if stream.readline(200).strip() == _HEADING.encode() else "is not a table that this function wrote"
