"""What the method could see in a record like this one: for planning."""

from dataclasses import replace

import numpy as np

from afterquake.locate.hypotheses import LOG_LOSS_SD
from afterquake.methods.modal.comparing import compare
from afterquake.methods.modal.comparison import ONE_SIDED_95
from afterquake.methods.modal.fitting import unpacked
from afterquake.methods.modal.reading import readings_of
from afterquake.methods.modal.threshold import threshold_of
from afterquake.nouns.arrays import Booleans, Floats
from afterquake.nouns.assessment import DEFAULT_FALSE_ALARM_RATE
from afterquake.nouns.baseline import Baseline
from afterquake.nouns.evidence import Observation


class Reach:
    def __init__(self, observation: Observation, baseline: Baseline) -> None:
        self.solver, (self._condition, *_) = unpacked(baseline.building, baseline.fit)
        condition = self._condition
        self._comparison = compare(readings_of(observation)[0], condition.healthy, False, condition.inflation)
        self._threshold = threshold_of(baseline.fit.held_out_scores, DEFAULT_FALSE_ALARM_RATE)

    def knowledge(self, sensors: Booleans) -> float:
        """What these sensors alone tell of the parts, one from another: the log determinant of the information."""
        parts = len(self.solver.intact.model.parts)
        return float(np.linalg.slogdet(np.eye(parts) + LOG_LOSS_SD**2 * self._information(sensors)[:parts, :parts])[1])

    def smallest_losses(self) -> Floats:
        """For each of the solver's candidates, the loss that would be found 95 times in 100."""
        everything = np.ones(len(self.solver.intact.model.sensor_map), bool)
        sds = np.maximum(self._information(everything).diagonal(), 1e-12) ** -0.5
        price = -2 * np.log(self.solver.candidates.shares * np.minimum(sds / LOG_LOSS_SD, 1))
        return -np.expm1(-sds * (np.sqrt(self._threshold + price) + ONE_SIDED_95))

    def _information(self, sensors: Booleans) -> Floats:
        if self._comparison is not None:
            comparison = replace(self._comparison, used=self._comparison.used & sensors)
            change, places = comparison.change(self.solver, self._condition.scatter)
            if len(places):
                return self.solver.information(change, places)
        return np.zeros((len(self.solver.candidates.shares),) * 2)
