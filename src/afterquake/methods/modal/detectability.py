"""What the method could see in a record like this one: for planning."""

from dataclasses import replace

import numpy as np

from afterquake.core.arrays import Booleans, Floats
from afterquake.core.assessment import DEFAULT_FALSE_ALARM_RATE
from afterquake.core.baseline import Baseline
from afterquake.core.evidence import Observation
from afterquake.errors import InputError
from afterquake.methods.modal.fitting import unpacked
from afterquake.methods.modal.modal_residual import ONE_SIDED_95, Comparison
from afterquake.methods.modal.reading import readings_of
from afterquake.methods.modal.residual_covariance import compare
from afterquake.methods.modal.threshold import threshold_of
from afterquake.updating.hypotheses import LOG_LOSS_SD

SURE_MODES = 4  # of each direction


class Reach:
    def __init__(self, observation: Observation, baseline: Baseline) -> None:
        self.solver, (self._condition, *_) = unpacked(baseline.fit)
        condition = self._condition
        comparison = compare(readings_of(observation)[0], condition.healthy, False, condition.inflation)
        if comparison is None:
            raise InputError(f"{baseline.building.name}: these sensors would see none of its modes. Move them up.")
        self._comparison = comparison
        self._threshold = threshold_of(baseline.fit.held_out_scores, DEFAULT_FALSE_ALARM_RATE)

    def knowledge(self, sensors: Booleans) -> float:
        """What these sensors alone tell of the parts, one from another: the log determinant of the information."""
        parts = len(self.solver.intact.model.parts)
        information = self._information(replace(self._comparison, used=self._comparison.used & sensors))
        return float(np.linalg.slogdet(np.eye(parts) + LOG_LOSS_SD**2 * information[:parts, :parts])[1])

    def smallest_losses(self) -> Floats:
        """For each of the solver's candidates, the loss that would be found 95 times in 100."""
        comparison, model = self._comparison, self.solver.intact.model
        doubtful = range(0)
        if not model.sensor_map.any(0).all():
            # Where joints go unwatched, a higher mode may be a blend in the real building, so none is counted on.
            for row in np.flatnonzero(
                [int(label[1:] or 0) > SURE_MODES for label in self.solver.labels[comparison.modes]]
            )[::-1]:
                comparison = comparison.without(int(row))
            doubtful = range(2, len(comparison.modes))
        return np.max([self._smallest(each) for each in (comparison, *map(comparison.without, doubtful))], axis=0)

    def _smallest(self, comparison: Comparison) -> Floats:
        shares, information = self.solver.candidates.shares, self._information(comparison)
        own, gains = np.split(information.diagonal() + 1e-12, [len(shares)])
        price = -2 * np.log(shares * np.minimum(own**-0.5 / LOG_LOSS_SD, 1))
        against_none = (np.sqrt(self._threshold + price) + ONE_SIDED_95) / np.sqrt(own)
        # It must also be told from a change of one sensor's gain.
        apart = np.maximum(own - (information[: len(shares), len(shares) :] ** 2 / gains).max(1), 1e-12)
        return -np.expm1(-np.maximum(against_none, (np.sqrt(self._threshold) + ONE_SIDED_95) / np.sqrt(apart)))

    def _information(self, comparison: Comparison) -> Floats:
        change, labels = comparison.change(self.solver, self._condition.scatter)
        size = len(self.solver.candidates.shares) + change.used.shape[1]
        return self.solver.information(change, labels) if len(labels) else np.zeros((size, size))
