"""Residual drift, where the record resolves it: the sum of a run's plastic increments."""

from collections.abc import Iterator, Sequence

import numpy as np

from afterquake.core.building import Building
from afterquake.core.demands import Z_90, Interval
from afterquake.core.shaking import Drift
from afterquake.response.limits import HARMLESS_RATIO, storey_heights
from afterquake.response.sway import MeasuredSway
from afterquake.signals.envelope import largest

# What the fit's own standard deviation leaves out, as shares: of the peak displacement; of what the lowest frequencies
# left unconfirmed; and of a neighbour's opposite residual drift, which an error in the sensor between them gives.
PEAK_SD, UNCONFIRMED_SD, OPPOSED_SD = 0.07, 0.25, 0.5
RESOLVING_SDS = 2.2
FEIGNED = 0.002  # the residual drift ratio that sensors can feign by tilting to and fro with a wall


def residual_drifts(sway: MeasuredSway, building: Building) -> dict[int, tuple[float, Interval]]:
    """The size of the residual drift ratio and its interval, on the worst line, by the storey's index.

    Only the sum over a run is measured. Each of its storeys is given the mean, and may have had none of it, or all.
    Isolators take all that of their run.
    """
    if not sway.plastic:
        return {}
    peaks, heights, found = largest(sway.by_run(sway.pairs.histories)), storey_heights(building), {}
    residuals, variances = np.zeros(peaks.shape), (PEAK_SD * peaks.astype(float)) ** 2
    for place, each in sway.plastic.items():
        residuals[place] = each.residual
        variances[place] += each.residual_sd**2 + (UNCONFIRMED_SD * sway.by_run(sway.pairs.unexplained)[place]) ** 2
    padded = np.pad(residuals, ((0, 0), (1, 1)))
    opposed = np.clip(-np.sign(residuals) * [padded[:, :-2], padded[:, 2:]], 0, np.abs(residuals)).max(axis=0)
    sizes, sds = np.abs(residuals), np.sqrt(variances + (OPPOSED_SD * opposed) ** 2)
    for run, line in enumerate(sizes.argmax(axis=0)):
        size, margin, storeys = sizes[line, run], Z_90 * sds[line, run], np.flatnonzero(sway.runs[run]).tolist()
        if building.isolation and building.isolation.storey - 1 in storeys:
            storeys = [building.isolation.storey - 1]
        if size > RESOLVING_SDS * sds[line, run]:
            least = max(size - margin - FEIGNED * heights[storeys[0]], 0) if len(storeys) == 1 else 0
            ends = np.array([least, size + margin])
            for storey in storeys:
                low, high = (ends / heights[storey]).tolist()
                found[storey] = float(size / heights[storeys].sum()), (low, high)
    return found


def residual_note(drifts: Sequence[Drift]) -> Iterator[str]:
    """Says that residual drift was not resolved, wherever the drift was large enough to have left any."""
    doubtful = [one for one in drifts if one.residual is None and one.demand_interval[1] > HARMLESS_RATIO * one.limit]
    if doubtful:
        where = "in the storeys for which none is given" if any(one.residual for one in drifts) else "by this record"
        yield f"Residual drift was not resolved {where}. Only a survey can show that the building is not leaning."
