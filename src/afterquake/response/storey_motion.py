"""The displacement of every storey on each line in plan, with a 90% interval for its peak.

The interval holds the kriging error, the sensors' errors, and what yielding may have hidden or gathered in one storey.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.core.building import Building
from afterquake.core.demands import Z_90
from afterquake.response.limits import storey_heights
from afterquake.response.shape_covariance import Shapes
from afterquake.response.sway import MeasuredSway
from afterquake.response.virtual_sensors import in_bands, krige_drifts
from afterquake.signals.envelope import largest

GAIN_SD = 0.01  # of a sensor
# Shares of what twist adds to a line's displacement.
INTERPOLATED_TWIST_SD = 0.25
UNMEASURED_TWIST = 0.3  # the most that the edges add to the displacement, where no floor's twist is measured
# The misfit of a linear building, as a share of its peak.
LINEAR_MISFIT = 0.02
# Multiples of the rest of the misfit: the plastic displacement that goes with it, and what a filter may have lost.
PLASTIC_PER_MISFIT, LOST_PER_MISFIT = 2.0, 1.0


@dataclass(frozen=True, eq=False)
class StoreyMotion:
    """The arrays are lines by storeys, in metres."""

    histories: Floats  # by samples too
    sd: Floats  # of the peak, were the building linear
    above: Floats  # how much further the peak may have gone than that allows
    below: Floats  # and how much less

    @cached_property
    def peaks(self) -> Floats:
        return largest(self.histories).astype(float)

    @cached_property
    def intervals(self) -> Floats:
        """The lowest and the highest peak, each lines by storeys."""
        down, up = np.hypot(Z_90 * self.sd, [self.below, self.above])
        return np.array([self.peaks**2 / (self.peaks + down + 1e-30), self.peaks + up])


def storey_motion(sway: MeasuredSway, building: Building, shapes: Sequence[Shapes]) -> StoreyMotion:
    """Carry what was measured to every storey. `shapes` are what the structural models expect, and may be none."""
    measured, runs = sway.by_run(sway.pairs.histories), sway.runs
    reached = largest(measured).astype(float) + 1e-30
    if sway.interpolated.any():
        modelled = [(each.probability, each.drift_on(sway.floor_map.offsets)) for each in shapes]
        kriged = krige_drifts(in_bands(measured, sway.pairs.sample_rate, sway.fundamental), runs, building, modelled)
        histories, variance = kriged.histories, kriged.error.sum(axis=1) / (kriged.signal.sum(axis=1) + 1e-60)
    else:
        histories, variance = measured, np.zeros(reached.shape)
    peaks = largest(histories)
    sensors = (sway.by_run(sway.pairs.sd) ** 2 + _twist_sd(sway, measured) ** 2) / reached**2 @ runs
    sd = peaks * np.sqrt(variance + sensors + GAIN_SD**2)
    above, below = _yielding(sway, building, reached, peaks)
    if building.outline and not sway.floor_map.twisted and len(peaks) == 1:
        above = np.hypot(above, UNMEASURED_TWIST * peaks)
    return StoreyMotion(histories, sd, above, below)


def without_rocking(motion: StoreyMotion, sway: MeasuredSway, building: Building) -> StoreyMotion | None:
    """The net displacement, where vertical sensors measured the base's rocking."""
    if sway.lever is None:
        return None
    levers, rocking = storey_heights(building) / sway.lever, sway.pairs.histories[-1]
    sd = np.hypot(motion.sd, levers * np.hypot(sway.pairs.sd[-1], GAIN_SD * largest(rocking)))
    return replace(motion, histories=motion.histories - np.outer(levers, rocking).astype(np.float32), sd=sd)


def _twist_sd(sway: MeasuredSway, measured: Floats) -> Floats:
    """Lines by runs: the error of the twist, where it was carried from other floors."""
    floor_map = sway.floor_map
    guessed = np.array([floor > 0 and floor not in floor_map.twisted for floor in floor_map.floors])
    if not floor_map.twisted or not guessed.any():
        return np.zeros(measured.shape[:2])
    twisting = largest(measured - np.tensordot(floor_map.at([0.0]), measured, 1))
    return INTERPOLATED_TWIST_SD * twisting * (guessed[1:] | guessed[:-1])


def _yielding(sway: MeasuredSway, building: Building, reached: Floats, peaks: Floats) -> tuple[Floats, Floats]:
    """How much further and how much less each storey may have gone, by what its run did that was not linear."""
    misfit = np.maximum(sway.by_run(sway.pairs.nonlinear) - LINEAR_MISFIT * reached, 0)
    fitted, doubt = np.zeros((2, *misfit.shape))
    for pair, each in sway.plastic.items():
        fitted[pair], doubt[pair] = each.peak_plastic, Z_90 * each.residual_sd
    plastic = np.minimum(np.maximum(fitted, PLASTIC_PER_MISFIT * misfit), reached) @ sway.runs
    lost = np.hypot(doubt, LOST_PER_MISFIT * misfit) @ sway.runs
    shares = peaks / np.maximum(peaks @ sway.runs.T @ sway.runs, peaks + 1e-30)
    return lost + plastic * (1 - shares), shares * (lost + plastic * (1 - shares))
