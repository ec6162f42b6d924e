"""Peak storey drift along one direction, on the worst line in plan."""

from collections.abc import Sequence
from dataclasses import dataclass

from afterquake.core.arrays import Floats
from afterquake.core.building import Building
from afterquake.core.shaking import Drift
from afterquake.response.limits import drift_limits, storey_heights
from afterquake.response.residual import residual_drifts
from afterquake.response.shape_covariance import Shapes
from afterquake.response.storey_motion import StoreyMotion, storey_motion, without_rocking
from afterquake.response.sway import MeasuredSway

ALIKE = 0.03  # lines whose peaks differ by less than this share have no worse side


@dataclass(frozen=True, eq=False)
class DriftProfile:
    sway: MeasuredSway
    motion: StoreyMotion
    drifts: tuple[Drift, ...]  # of every storey above the lowest sensor


def drift_profile(sway: MeasuredSway, building: Building, shapes: Sequence[Shapes]) -> DriftProfile:
    """Where the building file gives no storey heights, the ratios are to assumed ones."""
    motion = storey_motion(sway, building, shapes)
    net = without_rocking(sway, building)
    heights, limits = storey_heights(building), drift_limits(building, sway.axis).tolist()
    peaks, intervals = _ratios(motion, heights)
    net_peaks, net_intervals = _ratios(net, heights) if net else ([None] * len(heights),) * 2
    sides, residuals = _sides(sway, motion.peaks), residual_drifts(sway, building)
    yielded = sway.runs[[run for _, run in sway.plastic]].sum(axis=0)
    drifts = tuple(
        Drift(
            storey=index + 1,
            direction=sway.axis,
            peak=peaks[index],
            interpolated=bool(sway.interpolated[index]),
            limit=limits[index],
            upper=intervals[index][1],
            torsion=sides[index] is not None,
            inelastic=bool(yielded[index]),
            interval=intervals[index],
            side=sides[index],
            displacement=float(peaks[index] * heights[index]),
            net=net_peaks[index],
            net_interval=net_intervals[index],
            residual=residuals.get(index, (None, None))[0],
            residual_interval=residuals.get(index, (None, None))[1],
        )
        for index in range(sway.floor_map.floors[0], building.storeys)
    )
    return DriftProfile(sway, motion, drifts)


def _ratios(motion: StoreyMotion, heights: Floats) -> tuple[list[float], list[tuple[float, float]]]:
    """Each storey's peak and its interval, on the worst line."""
    lows, highs = (motion.intervals.max(axis=1) / heights).tolist()
    return (motion.peaks.max(axis=0) / heights).tolist(), list(zip(lows, highs, strict=True))


def _sides(sway: MeasuredSway, peaks: Floats) -> list[str | None]:
    """Of each storey's worst line."""
    across, differ = "y" if sway.axis == "x" else "x", peaks.min(axis=0) < (1 - ALIKE) * peaks.max(axis=0)
    offsets = sway.floor_map.offsets[peaks.argmax(axis=0)] * differ
    return [f"+{across}" if offset > 0 else f"-{across}" if offset < 0 else None for offset in offsets.tolist()]
