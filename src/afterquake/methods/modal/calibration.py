"""How much more healthy readings scatter than their stated errors, and how they score."""

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.methods.modal.healthy import summarise
from afterquake.methods.modal.modal_residual import Comparison
from afterquake.methods.modal.reading import Reading
from afterquake.methods.modal.residual_covariance import compare
from afterquake.novelty.threshold import blocks
from afterquake.updating.candidates import storey_groups
from afterquake.updating.damage_inference import Solver

FEWEST_TO_HOLD_OUT = 4
MOST_HELD_OUT = 300
LEAST_SCATTER = np.array([0.005, 0.001])  # of each storey's log stiffness, and of each sensor's log gain
UNCHECKED_WIDENING = 1.5  # where too little was learnt to check the errors against


def calibrated(readings: list[Reading], solver: Solver) -> tuple[Floats, Floats, list[float]]:
    """Each mode's inflation, the storeys' and gains' scatter, and scores: all from readings held out in blocks."""
    inflation: Floats = np.ones(len(readings[0].table))
    if len(readings) < FEWEST_TO_HOLD_OUT:
        return inflation * UNCHECKED_WIDENING, LEAST_SCATTER * UNCHECKED_WIDENING, []
    pairs = []
    for fold in blocks(len(readings)):
        others = summarise([readings[n] for n in np.delete(np.arange(len(readings)), fold)])
        pairs += [(readings[n], others) for n in fold[:: 1 + len(readings) // MOST_HELD_OUT]]

    def compared() -> list[Comparison]:
        comparisons = (compare(reading, others, reading.shaken, inflation) for reading, others in pairs)
        return [comparison for comparison in comparisons if comparison]

    inflation, scatter = _variance_components(compared()[:: 1 + len(pairs) // 60], solver, len(inflation))
    return inflation, scatter, [2 * comparison.first_odds(solver, scatter) for comparison in compared()]


def _variance_components(comparisons: list[Comparison], solver: Solver, modes: int) -> tuple[Floats, Floats]:
    """MacKay's fixed point: each variance is what its terms take up, over the dofs that they use."""
    inflation, ratios = np.ones(modes), np.ones(2)
    problems = []
    for comparison in comparisons:
        change, labels = comparison.change(solver, LEAST_SCATTER)
        if len(labels):
            data = (change.whitener @ (change.now - change.healthy)[:, :, None])[:, :, 0]
            rows = comparison.modes[solver.labels[comparison.modes] != ""]
            problems.append((rows, change.dofs, data, change.whitener @ change.variation))
    sizes = storey_groups(solver.intact.model).shape[1], len(solver.intact.model.sensor_map)
    for _ in range(6):
        misfits: list[list[float]] = [[] for _ in range(modes)]
        taken, spent = np.zeros(2), np.zeros(2)
        for rows, dofs, data, causes in problems:
            kinds = np.repeat([0, 1, 2], [*sizes, causes.shape[2] - sum(sizes)])
            roots = inflation[rows, None] ** -0.5
            design = (causes * np.append(ratios, 1)[kinds] * roots[:, :, None]).reshape(data.size, -1)
            covariance = np.linalg.inv(design.T @ design + np.eye(len(kinds)))
            values = covariance @ (design.T @ (data * roots).ravel())
            taken += np.bincount(kinds, values**2)[:2]
            spent += np.bincount(kinds, 1 - covariance.diagonal())[:2]
            residuals = ((data * roots - (design @ values).reshape(data.shape)) ** 2).sum(1)
            for row, misfit in zip(rows, residuals / dofs, strict=True):
                misfits[row].append(min(misfit, 4))
        # One freedom's worth of doubt keeps a scatter that the readings cannot see from growing on noise.
        ratios = np.clip(ratios * np.sqrt(taken / (spent + np.sqrt(2 * spent) + 1e-9)), 1, 150)
        inflation = np.maximum(inflation * [np.mean([1, *values]) for values in misfits], 1)
    return inflation, LEAST_SCATTER * ratios
