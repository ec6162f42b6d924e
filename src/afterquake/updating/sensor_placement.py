"""Optimal sensor placement: one by one, the sensor that tells most about where stiffness is lost.

It is the forward sequential placement of Papadimitriou (2004), which lowers the entropy of the losses' posterior.
"""

from collections.abc import Iterator

import numpy as np

from afterquake.core.model import Model
from afterquake.structure.priors import groups
from afterquake.updating.sensitivity import Solution

MODES = 5  # of each direction, and of twist
LOSS_SD, WEATHER_SD = 0.1, 0.01
FREQUENCY_SD, SHAPE_SD = 0.003, 0.005  # a shape's error is a share of its RMS entry, and grows with the mode's rank


def best_sensors(model: Model, standing: int) -> Iterator[int]:
    """Candidate sensors in the order in which to add them.

    Parameters
    ----------
    model : Model
        Its sensor map has the sensors that stand already, and then the candidates.
    standing : int
        The number of the former.

    Yields
    ------
    int
        The next best candidate's row in the sensor map.
    """
    solution, sensors = Solution.of(model), len(model.sensor_map)
    modes = np.flatnonzero((solution.ranks <= MODES) & np.isin(solution.directions, ("x", "y", "twist")))
    selection = modes, solution.seen[modes], np.ones((len(modes), sensors), bool)
    places = groups([part.name if part.span else f"{part.storey} {part.direction} {part.side}" for part in model.parts])
    exposed = np.array([[part.exposure > 0] for part in model.parts])
    by_loss = LOSS_SD * solution.by_stiffness(*selection) @ (places * exposed)
    # Neither the weather nor the scale of a mode's shape is known.
    table = solution.table(*selection)
    table[:, 0] = 0
    by_weather = np.broadcast_to(WEATHER_SD * np.eye(1 + sensors, 1), (*table.shape, 1))
    slopes = np.concatenate([by_loss, by_weather, table[:, :, None] * np.eye(len(modes))[:, None]], axis=2)
    slopes[:, 0] /= FREQUENCY_SD
    slopes[:, 1:] *= np.sqrt(sensors) / (SHAPE_SD * solution.ranks[modes, None, None])

    known, candidates = slopes[:, : 1 + standing].reshape(-1, slopes.shape[2]), slopes[:, 1 + standing :].swapaxes(0, 1)
    spreads = candidates @ np.linalg.inv(np.eye(known.shape[1]) + known.T @ known)
    waiting = np.ones(len(candidates), bool)
    while waiting.any():
        innovations = np.eye(len(modes)) + spreads @ candidates.swapaxes(1, 2)
        best = int(np.where(waiting, np.linalg.slogdet(innovations)[1].round(6), -np.inf).argmax())
        yield standing + best
        waiting[best] = False
        spreads = spreads - spreads @ candidates[best].T @ np.linalg.solve(innovations[best], spreads[best])
