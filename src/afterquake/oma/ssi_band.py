"""SSI in the band of frequencies that one sample rate suits."""

from dataclasses import replace

import numpy as np

from afterquake.core.arrays import Booleans, Floats
from afterquake.oma.close_modes import is_merged
from afterquake.oma.clustering import StablePole, stable_poles
from afterquake.oma.components import coloured_components, principal_components
from afterquake.oma.covariance import WindowCovariance
from afterquake.oma.screening import Screen
from afterquake.oma.subspace import NOISE_FLOOR, Subspace

MOST_OUTPUTS, MOST_INPUTS = 24, 6
MOST_ROWS = 240  # of the Hankel matrix
SAMPLES_A_ROW = 12
FEWEST_BLOCK_ROWS = 6
HIGHEST_ORDER = 100
# Shares of the error of prediction. The ground explains some of the response if it leaves less than the first.
GROUND_LEAVES, GROUND_ALONE_LEAVES = 0.8, 0.15
FEEDBACK_LEAVES = 0.97  # the response tells something of the ground's future if it leaves less


class SsiBand:
    """`sample` (responses, then `inputs` ground channels) sets the size of the model and is kept for screening."""

    def __init__(
        self, sample: Floats, inputs: int, sample_rate: float, samples: int, burstiness: float, earthquake: bool
    ) -> None:
        self.sample_rate, self.channels = sample_rate, len(sample) - inputs
        self.burstiness, self.earthquake = burstiness, earthquake
        rows = min(MOST_ROWS, int(samples / (1 if inputs else burstiness) / SAMPLES_A_ROW))
        self.sample = np.nan_to_num(sample) if np.isnan(sample[0]).any() else sample
        self.basis = coloured_components(
            self.sample[: self.channels], min(MOST_OUTPUTS, max(1, rows // FEWEST_BLOCK_ROWS))
        )
        self.ground_basis = principal_components(self.sample[self.channels :], MOST_INPUTS)
        self.outputs, self.inputs = self.basis.shape[1], self.ground_basis.shape[1]
        width = max(1, self.outputs + self.inputs)
        block_rows = max(FEWEST_BLOCK_ROWS, min(rows // width, max(16, 80 // width)))
        self.covariance = WindowCovariance(width, 2 * block_rows)

    def add(self, values: Floats, weights: Floats) -> None:
        if not self.outputs:
            return
        parts = (self.basis.T @ values[: self.channels], self.ground_basis.T @ values[self.channels :])
        self.covariance.add(np.vstack(parts) if self.inputs else parts[0], weights)

    def modes(self, lowest: float, highest: float) -> list[StablePole]:
        """Between two frequencies, with shapes over all the responses."""
        covariance, count, inputs = self.covariance.matrix(), self.covariance.count, self.inputs
        if count < 2 * len(covariance):
            return []
        is_output = np.arange(len(covariance)) % self.covariance.channels < self.outputs
        if inputs and not _ground_is_input(covariance, is_output, count, self.earthquake):
            covariance, inputs = covariance[np.ix_(is_output, is_output)], 0
        if not inputs:  # the error is then the unknown loading, which comes in the same bursts
            count = max(2 * len(covariance), round(count / self.burstiness))
        subspace = Subspace(covariance, count, self.outputs, inputs, HIGHEST_ORDER)
        poles = [
            replace(pole, shape=self.basis @ pole.shape)
            for pole in stable_poles(subspace, self.sample_rate, (lowest, highest))
        ]
        if not poles:
            return []
        screen = Screen(self.sample if inputs else self.sample[: self.channels], self.channels, self.sample_rate, count)
        poles = [screen.completed(pole, self.basis) for pole in poles]
        kept = [pole for pole in poles if screen.passes(pole) and not is_merged(pole, poles, screen, self.earthquake)]
        return [self._widened(pole, inputs) for pole in kept]

    def _widened(self, pole: StablePole, inputs: int) -> StablePole:
        """The part of a peak that reaches past half the rate is cut off, which bends the pole by about this much."""
        bend = 0.0 if inputs else 0.5 * pole.damping**2 * pole.frequency / (self.sample_rate / 2 - pole.frequency)
        return replace(pole, relative_sd=float(np.hypot(pole.relative_sd, bend)))


def _ground_is_input(covariance: Floats, is_output: Booleans, count: int, earthquake: bool) -> bool:
    """Whether the ground drives the building, and the building does not drive it back (Granger's causality).

    Under wind or people, a footing on soil moves with the building. To take it as the input would bend the poles.
    """
    past = np.arange(len(covariance)) < len(covariance) // 2

    def error(wanted: Booleans, known: Booleans) -> float:
        own, cross = covariance[np.ix_(known, known)], covariance[np.ix_(known, wanted)]
        own[np.diag_indices_from(own)] += NOISE_FLOOR * own.diagonal().mean()
        left = covariance.diagonal()[wanted].sum() - np.sum(cross * np.linalg.solve(own, cross))
        return float(left / (count - len(own)))

    responses, ground = is_output & ~past, ~is_output & ~past
    left = error(responses, ~responses) / error(responses, is_output & past)
    if left < (GROUND_LEAVES if earthquake else GROUND_ALONE_LEAVES):
        return True
    return left < GROUND_LEAVES and error(ground, past) > FEEDBACK_LEAVES * error(ground, ~is_output & past)
