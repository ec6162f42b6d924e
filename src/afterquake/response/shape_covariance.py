"""How the floors move together in each band of frequency, by the structural model and its uncertainty.

It is the covariance of the model's stationary response to ground motion (Der Kiureghian 1980, J. Eng. Mech. Div. 106,
1195-1213), averaged over draws of its parameters. Frequencies are multiples of the fundamental, so that one covariance
serves every record of a building, however much it has softened.
"""

from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.core.model import Model, UpdatedModel
from afterquake.response.floors import HORIZONTAL

BAND_EDGES = np.array([2.0, 5.0])
RATIOS = np.geomspace(0.3, 16, 80)
DAMPING = 0.05
PAIRS_OF_DRAWS = 8


@dataclass(frozen=True, eq=False)
class Shapes:
    """Of one kind of structure, along one direction. The covariances are at any scale, with the bands first."""

    probability: float
    drift: Floats  # of each floor past the one below: at the centre, and then what a metre's offset adds to that
    acceleration: Floats  # absolute, at the centre of each floor from the base up

    def drift_on(self, offsets: Floats) -> Floats:
        """Lines by bands by storeys by storeys."""
        storeys, levers = self.drift.shape[-1] // 2, np.column_stack([np.ones(len(offsets)), np.nan_to_num(offsets)])
        return np.einsum("li,bisjt,lj->lbst", levers, self.drift.reshape(-1, 2, storeys, 2, storeys), levers)


def band_filters(ratios: Floats) -> Floats:
    """Bands by frequencies, which are multiples of the fundamental. The gains add up to one."""
    below = 1 / (1 + np.square(np.square(np.square(np.minimum(ratios / BAND_EDGES[:, None], 100)))))
    return np.diff(below, axis=0, prepend=0, append=1).astype(np.float32)


@lru_cache(maxsize=4)
def expected_shapes(peaks: tuple[UpdatedModel, ...]) -> dict[str, list[Shapes]]:
    """By direction, for each peak of the model's posterior."""
    found: dict[str, list[Shapes]] = {axis: [] for axis in HORIZONTAL}
    for peak in peaks:
        # Each draw is taken with its opposite, so that so few do not bias the mean shape.
        draws = peak.draws[:PAIRS_OF_DRAWS]
        models = [peak.model.adjusted(draw) for draw in (*draws, *-draws)]
        modes = [model.modes() for model in models]
        for axis in (axis for axis in HORIZONTAL if peak.model.ground_influence(axis).any()):
            responses = np.array([_response(model, *own, axis) for model, own in zip(models, modes, strict=True)])
            drift = np.diff(responses, axis=2)
            sizes = np.linalg.norm(drift[:, 0], axis=(1, 2), keepdims=True)
            drift = drift.reshape(len(models), -1, drift.shape[-1]) / sizes
            acceleration = 1 - RATIOS**2 * responses[:, 0, :, : len(RATIOS)]
            found[axis].append(Shapes(peak.probability, _covariance(drift), _covariance(acceleration)))
    return found


def _response(model: Model, eigenvalues: Floats, shapes: Floats, axis: str) -> Floats:
    """The floors' displacements under unit ground acceleration, if the fundamental along `axis` were 1 rad/s.

    They are the centre and a metre's offset, by floors, by frequencies: of shaking along `axis`, and then across it.
    """
    shapes, centre = shapes[: len(model.masses)], model.floor_motion(axis)
    directions = HORIZONTAL if axis == "x" else HORIZONTAL[::-1]
    participations = np.array([(model.masses * model.ground_influence(each)) @ shapes for each in directions])
    floors = np.array([centre, model.floor_motion(axis, (1.0, 1.0)) - centre]) @ shapes
    # The footing's own mode may move more mass, but the fundamental moves the roof most.
    fundamental = np.abs(participations[0] * floors[0, -1] / eigenvalues).argmax()
    squares = np.abs(eigenvalues / eigenvalues[fundamental])[:, None]
    receptances = -1 / (squares - RATIOS**2 + 2j * DAMPING * RATIOS * np.sqrt(squares))
    return floors @ np.hstack(list(participations[..., None] * receptances))


def _covariance(responses: Floats) -> Floats:
    """From draws by points by frequencies, which may go through `RATIOS` more than once."""
    points = responses.astype(np.complex64).swapaxes(0, 1).reshape(responses.shape[1], -1, len(RATIOS))
    passed = (points * band_filters(RATIOS)[:, None, None]).reshape(len(BAND_EDGES) + 1, len(points), -1)
    parts = passed.view(np.float32).astype(float)
    return parts @ parts.mT
