"""The displacement of every storey on each line in plan, with a 90% interval for its peak.

The interval holds the kriging error, the sensors' errors, and what a soft storey or yielding may have gathered in one.
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.fft import dst, idst

from afterquake.core.arrays import Floats
from afterquake.core.building import Building
from afterquake.core.demands import Z_90
from afterquake.response.kriging import Kriging
from afterquake.response.limits import storey_heights
from afterquake.response.nonlinearity import LINEAR_MISFIT, own_misfit
from afterquake.response.shape_covariance import Shapes
from afterquake.response.sway import MeasuredSway
from afterquake.response.virtual_sensors import krige_drifts
from afterquake.signals.envelope import largest

GAIN_SD = 0.01  # of a sensor
INTERPOLATED_TWIST_SD = 0.25  # as a share of what twist adds to a line's displacement
UNMEASURED_TWIST = 0.3  # the most that the edges add to the displacement, where no floor's twist is measured
# These were set so that the intervals hold on simulated buildings.
LOWER_SHARE = 0.6  # of the kriging error: motion that the estimate lacks adds to a peak more than it takes from it
SOFT_SDS, SOFTEST = 5.0, 0.3  # the most that a soft storey adds: in kriging errors, and as a share of the peak
# That share where no other run bears witness, by the ratio of the frequencies: much in a frame, and little in a wall.
SOFTEST_ALONE = (3.1, 3.5), (1.0, 0.2)
SHORT_WAVE = 30.0  # twice the square of the phase, in one run, from which a wave counts as short
CRESTS = 2.5  # the worst storey's drift in such waves, over the typical one's
MOST_ROCKING = 16.0  # the whole sway over the net one, beyond which the net one is mostly error
LOST = 1.4  # the share of a run's peak that a filter or a tilt may have changed, over its misfit
# Residual drift that the fit missed, as a share of a run's peak, over the square of its own misfit: what noise may
# hide, and the most that the lowest frequencies are believed to hold.
DROWNED, BELIEVED = 30.0, 150.0
FILTERED, MOST_FILTERED = 150.0, 2.0  # what a filter may take from a storey that ratchets: over the cube; and at most
MOST_UNSEEN = 4.0  # of the peak: lowest frequencies that hold more than this are noise
GATHERED = 1.5  # the share of a run's peak that may be one storey's yielding, over the root of its own misfit
SPILL = 0.3  # of that share, as a standard deviation in the storeys around
LEAST_YIELD_DRIFT = 0.001  # the mean drift ratio of a run, under which a misfit is less and less likely to be yielding


@dataclass(frozen=True, eq=False)
class StoreyMotion:
    """The arrays are lines by storeys, in metres."""

    histories: Floats  # by samples too
    sd: Floats  # of the peak, were the building linear and regular
    lower_sd: Floats  # the same, towards smaller peaks
    above: Floats  # how much further the peak may have gone than that allows
    below: Floats  # and how much less

    @cached_property
    def peaks(self) -> Floats:
        return largest(self.histories).astype(float)

    @cached_property
    def intervals(self) -> Floats:
        """The lowest and the highest peak, each lines by storeys."""
        down, up = np.hypot(Z_90 * np.array([self.lower_sd, self.sd]), [self.below, self.above])
        return np.array([self.peaks * np.exp(-down / (self.peaks + 1e-30)), self.peaks + up])


def storey_motion(sway: MeasuredSway, building: Building, shapes: Sequence[Shapes]) -> StoreyMotion:
    """Carry what was measured to every storey. `shapes` are what the structural models expect, and may be none."""
    measured, runs = sway.by_run(sway.pairs.histories), sway.runs
    reached = largest(measured).astype(float) + 1e-30
    lost, unseen, gathered = _yielding(sway, building, reached)
    histories, variance, (soft, waves) = measured, np.zeros(reached.shape), np.zeros((2, *reached.shape)) @ runs
    if sway.interpolated.any():
        kriged = krige_drifts(sway, building, shapes)
        # The estimate is smooth, so a storey that yields spills over into the runs beside it.
        spilt = SPILL * gathered.max(axis=1, keepdims=True) * sway.interpolated
        histories, variance = kriged.histories, kriged.peak_variance + spilt**2
        soft, waves = _soft_storey(kriged, runs, sway.frequency_ratio), _short_waves(sway, measured)
    peaks = largest(histories)
    sensors = (sway.by_run(sway.pairs.sd) ** 2 + _twist_sd(sway, measured) ** 2) / reached**2 @ runs
    sd, lower_sd = (peaks * np.sqrt(share**2 * variance + sensors + GAIN_SD**2 / 2) for share in (1, LOWER_SHARE))

    # The run's plastic displacement may all be in this storey, or all in the others.
    others = 1 - peaks / np.maximum(peaks @ runs.T @ runs, peaks + 1e-30)
    above = (lost + unseen) @ runs * peaks + (gathered * (1 + lost + unseen) * reached) @ runs * others
    above = np.hypot(above, np.hypot(soft * peaks, np.hypot(peaks, CRESTS * waves) - peaks))
    below = (lost @ runs + gathered @ runs * others) * peaks
    if building.outline and not sway.floor_map.twisted and len(peaks) == 1:
        above = np.hypot(above, UNMEASURED_TWIST * peaks)
    return StoreyMotion(histories, sd, lower_sd, above, below)


def without_rocking(sway: MeasuredSway, building: Building) -> StoreyMotion | None:
    """The net displacement, where vertical sensors measured the base's rocking."""
    if sway.lever is None:
        return None
    pairs = sway.pairs
    levers = np.append(np.tile(sway.runs @ storey_heights(building) / sway.lever, len(sway.floor_map.offsets)), 0)
    rocking = np.outer(levers, pairs.histories[-1]).astype(np.float32)
    sd = np.sqrt(pairs.sd**2 + (levers * pairs.sd[-1]) ** 2 + (GAIN_SD * largest(rocking)) ** 2)
    net = replace(pairs, histories=pairs.histories - rocking, sd=sd)
    # A wave's length follows from the frequency on a fixed base, which by Dunkerley's rule is so much higher.
    whole, own = (largest(sway.by_run(each.histories).sum(axis=1)).max() for each in (pairs, net))
    fundamental = sway.fundamental * float(np.sqrt(np.clip(whole / (own + 1e-30), 1, MOST_ROCKING)))
    # The models' shapes include their own rocking, so they do not serve here.
    return storey_motion(replace(sway, pairs=net, fundamental=fundamental), building, ())


def _soft_storey(kriged: Kriging, runs: Floats, frequency_ratio: float | None) -> Floats:
    """As a share of each storey's peak: what its run drifts beyond what the others foretell may all be its own."""
    alone = np.interp(frequency_ratio or 0, *SOFTEST_ALONE)
    softest = np.interp(runs.sum(axis=1) @ runs / runs.shape[1], (0.6, 1), (SOFTEST, alone))
    most = np.minimum(SOFT_SDS * np.sqrt(kriged.peak_variance), softest)
    return np.clip(kriged.excess * (runs.sum(axis=1) - 1) @ runs, 0, most)


def _short_waves(sway: MeasuredSway, measured: Floats) -> Floats:
    """Lines by storeys, in metres: the peak of the waves that are too short to show in the sum of a run's storeys.

    If a run holds a large phase p of a wave, its storeys drift both ways, by about p / sqrt(2) times their mean.
    """
    counts, changes = sway.runs.sum(axis=1, keepdims=True), np.diff(measured)
    angles = np.arange(1, changes.shape[-1] + 1) * np.pi / changes.shape[-1]  # of each sine term, over one sample
    ratios = angles * sway.pairs.sample_rate / (2 * np.pi * sway.fundamental)
    # The height holds a quarter of a wave in the first mode and three in the second. Waves of bending shorten less.
    power = np.clip(np.log(3) / np.log(sway.frequency_ratio or 3), 0.5, 1)
    squares = ((counts - 1) / sway.runs.shape[1] * np.pi / 2 * ratios**power) ** 2
    gains = squares / np.sqrt(2 * squares + SHORT_WAVE) / (2 * np.sin(angles / 2)) / counts
    return largest(idst(dst(changes) * gains.astype(np.float32))) @ sway.runs


def _twist_sd(sway: MeasuredSway, measured: Floats) -> Floats:
    """Lines by runs: the error of the twist, where it was carried from other floors."""
    floor_map = sway.floor_map
    guessed = np.array([floor > 0 and floor not in floor_map.twisted for floor in floor_map.floors])
    if not floor_map.twisted or not guessed.any():
        return np.zeros(measured.shape[:2])
    twisting = largest(measured - np.tensordot(floor_map.at([0.0]), measured, 1))
    return INTERPOLATED_TWIST_SD * twisting * (guessed[1:] | guessed[:-1])


def _yielding(sway: MeasuredSway, building: Building, reached: Floats) -> tuple[Floats, Floats, Floats]:
    """As shares of each run's peak: integration error, residual drift that was missed, and one storey's part."""
    misfits = sway.by_run(sway.pairs.nonlinear) / reached[..., None]
    whole, own = np.maximum(np.array([largest(misfits), own_misfit(misfits)]) - LINEAR_MISFIT, 0)
    fitted, doubt = np.zeros((2, *reached.shape))
    for pair, each in sway.plastic.items():
        fitted[pair], doubt[pair] = each.peak_plastic, each.residual_sd
    # A linear fit takes up most of a stiffness that was lost early, so a small misfit may stand for much yielding.
    gathered = np.minimum(np.maximum(GATHERED * np.sqrt(own), fitted / reached * own / (whole + 1e-30)), 1)
    left = Z_90 * sway.by_run(sway.pairs.unexplained) / reached
    unseen = np.where(left < MOST_UNSEEN, np.minimum(left, BELIEVED * own**2), DROWNED * own**2)
    unseen = unseen.clip(np.minimum(FILTERED * own**3, MOST_FILTERED), MOST_UNSEEN)
    credible = np.minimum(reached / (sway.runs @ storey_heights(building)) / LEAST_YIELD_DRIFT, 1)
    if building.isolation:  # in their run, it is the isolators that yield
        credible *= 1 - sway.runs[:, building.isolation.storey - 1]
    return np.hypot(Z_90 * doubt / reached, LOST * whole), credible * unseen, credible * gathered
