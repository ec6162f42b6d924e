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
SETTLED = 0.01
LEAST_SCATTER = np.array([0.005, 0.001])  # of each storey's log stiffness, and of each sensor's log gain
UNCHECKED_WIDENING = 1.5  # where too little was learnt to check the errors against


def calibrated(readings: list[Reading], solver: Solver, scored: bool) -> tuple[Floats, Floats, list[float]]:
    """Each mode's inflation, the storeys' and gains' scatter, and scores if wanted: all from held-out readings."""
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
    return inflation, scatter, [2 * each.first_odds(solver, scatter) for each in compared()] if scored else []


def _variance_components(comparisons: list[Comparison], solver: Solver, modes: int) -> tuple[Floats, Floats]:
    """MacKay's fixed point: each variance is what its terms take up, over the dofs that they use."""
    inflation, ratios = np.ones(modes), np.ones(2)
    problems = []
    for comparison in comparisons:
        change, labels = comparison.change(solver, LEAST_SCATTER)
        if len(labels):
            data = change.whitened((change.now - change.healthy)[:, :, None]).reshape(change.now.shape)
            rows = comparison.modes[solver.labels[comparison.modes] != ""]
            problems.append((rows, change.dofs, data, change.whitened(change.variation)))
    sizes = storey_groups(solver.intact.model).shape[1], len(solver.intact.model.sensor_map)
    for _ in range(6):
        misfits: list[list[float]] = [[] for _ in range(modes)]
        taken, spent = np.zeros(2), np.zeros(2)
        for rows, dofs, data, causes in problems:
            kinds = np.repeat([0, 1, 2], [*sizes, len(causes) - sum(sizes)])
            roots = inflation[rows, None] ** -0.5
            design = (causes * np.outer(np.append(ratios, 1)[kinds], np.repeat(roots, len(data.T)))).T
            covariance = np.linalg.inv(design.T @ design + np.eye(len(kinds)))
            values = covariance @ (design.T @ (data * roots).ravel())
            taken += np.bincount(kinds, values**2)[:2]
            spent += np.bincount(kinds, 1 - covariance.diagonal())[:2]
            residuals = ((data * roots - (design @ values).reshape(data.shape)) ** 2).sum(1)
            for row, misfit in zip(rows, residuals / dofs, strict=True):
                misfits[row].append(min(misfit, 4))
        before = np.append(inflation, ratios)
        # One freedom's worth of doubt keeps a scatter that the readings cannot see from growing on noise.
        ratios = np.clip(ratios * np.sqrt(taken / (spent + np.sqrt(2 * spent) + 1e-9)), 1, 150)
        inflation = np.maximum(inflation * [np.mean([1, *values]) for values in misfits], 1)
        if np.allclose(np.append(inflation, ratios), before, rtol=SETTLED):
            break
    return inflation, LEAST_SCATTER * ratios
