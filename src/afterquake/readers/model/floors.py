"""What a model's tables state, before it is checked; and a floor's rigid motion from that of its points."""

from dataclasses import dataclass, field

import numpy as np

from afterquake.core.arrays import Floats


@dataclass
class Stated:
    """The fields of an `ImportedModel` as arrays, in SI. Modes go by their numbers."""

    periods: dict[int, float] = field(default_factory=dict)
    shapes: dict[int, Floats] = field(default_factory=dict)  # floors by x, y and twist
    mass_ratios: dict[int, Floats] = field(default_factory=dict)  # the program's own
    masses: Floats | None = None
    inertias: Floats | None = None
    centres: Floats | None = None
    heights: Floats | None = None
    floor_names: tuple[str, ...] | None = None
    notes: list[str] = field(default_factory=list)


def rigid_body(points: Floats, masses: Floats, inertias: Floats) -> tuple[float, float, Floats]:
    """The mass, the inertia and the centre of mass of several points in plan that move as one."""
    centre = np.average(points, axis=0, weights=masses)
    return masses.sum(), inertias.sum() + masses @ ((points - centre) ** 2).sum(1), centre


def rigid_motion(points: Floats, masses: Floats, inertias: Floats, motions: Floats, at: Floats) -> Floats:
    """The rigid motion that has the points' momentum, which is their fit by mass-weighted least squares.

    Parameters
    ----------
    points : array, (points, 2)
        In plan, m.
    masses, inertias : array, (points,)
    motions : array, (modes, points, 3)
        Along x, along y and in twist.
    at : array, (2,)
        Where in plan the motion is wanted.

    Returns
    -------
    array, (modes, 3)
    """
    mass, inertia, centre = rigid_body(points, masses, inertias)
    (x, y), (along_x, along_y, twists) = (points - centre).T, np.moveaxis(motions, -1, 0)
    momentum = (x * along_y - y * along_x) @ masses + twists @ inertias
    twist = momentum / inertia if inertia > 1e-9 * mass else twists.mean(-1)
    arm = at - centre
    return np.column_stack([along_x @ masses / mass - twist * arm[1], along_y @ masses / mass + twist * arm[0], twist])
