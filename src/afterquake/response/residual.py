"""Residual drift, where the record resolves it: the sum of a run's plastic increments."""

from collections.abc import Iterator, Sequence

import numpy as np

from afterquake.core.building import Building
from afterquake.core.demands import Z_90, Interval
from afterquake.core.shaking import Drift
from afterquake.response.limits import HARMLESS_RATIO, storey_heights
from afterquake.response.sway import MeasuredSway
from afterquake.signals.envelope import largest

FIT_SD = 0.08  # of the peak displacement: what the fit's own standard deviation leaves out
RESOLVING_SDS = 3.0


def residual_drifts(sway: MeasuredSway, building: Building) -> dict[int, tuple[float, Interval]]:
    """The size of the residual drift ratio and its interval, on the worst line, by the storey's index.

    Only the sum over a run is measured. Each of its storeys is given the mean, and may have had none of it, or all.
    """
    sizes, sds = np.zeros((2, len(sway.floor_map.offsets), len(sway.runs)))
    for pair, each in sway.plastic.items():
        sizes[pair] = abs(each.residual)
        sds[pair] = np.hypot(each.residual_sd, FIT_SD * largest(sway.by_run(sway.pairs.histories)[pair]))
    heights, found = storey_heights(building), {}
    for run, line in enumerate(sizes.argmax(axis=0)):
        size, margin, storeys = sizes[line, run], Z_90 * sds[line, run], np.flatnonzero(sway.runs[run]).tolist()
        if size > RESOLVING_SDS * sds[line, run]:
            ends = np.array([(size - margin) * (len(storeys) == 1), size + margin])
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
