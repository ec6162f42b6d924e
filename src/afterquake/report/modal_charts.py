"""Power spectral densities and mode shapes, healthy and now."""

import numpy as np
from markupsafe import Markup

from afterquake.core.arrays import Floats
from afterquake.core.assessment import Assessment, ModeChange
from afterquake.core.building import Building
from afterquake.core.words import direction_name
from afterquake.report.axis import round_step
from afterquake.report.charts import GREY, PALETTE, Axis, Series, chart
from afterquake.report.templating import figures

MOST_SHAPES = 12


def psd_chart(assessment: Assessment) -> Markup | None:
    frequencies = [mode.frequency for mode in assessment.modes]
    low, high = (0.4 * min(frequencies), 1.4 * max(frequencies)) if frequencies else (0.1, np.inf)
    series = []
    for label, spectrum, colour in (
        ("Healthy", assessment.healthy_spectrum, GREY),
        ("This record", assessment.spectrum, PALETTE[0]),
    ):
        if spectrum is not None:
            shown = (spectrum.frequencies >= low) & (spectrum.frequencies <= high)
            series.append(Series(label, spectrum.frequencies[shown], spectrum.density[shown], colour=colour))
    if not series:
        return None
    return chart(series, Axis("Frequency, Hz", log=True), Axis("PSD of acceleration, (m/s²)²/Hz", log=True))


def shape_charts(assessment: Assessment) -> list[Markup]:
    building = assessment.building
    return [
        _shape_chart(mode, building)
        for mode in assessment.modes[:MOST_SHAPES]
        if len(mode.shape) == len(building.sensors) > 1 and np.nan_to_num(mode.shape).any()
    ]


def level_axis(label: str, lowest: int, highest: int) -> Axis:
    """Floors or storeys, with whole numbers for ticks."""
    step = round(round_step(max(1, highest / 7)))
    ticks = {float(level): str(level) for level in range(0, highest + 1, step)}
    return Axis(label, limits=(lowest - 0.5 * bool(lowest), highest + 0.5 * bool(lowest)), ticks=ticks)


def _shape_chart(mode: ModeChange, building: Building) -> Markup:
    """Along the axis that sways most: a dot for each sensor, and a line through each floor's mean."""
    axes, floors = (np.array([getattr(sensor, name) for sensor in building.sensors]) for name in ("axis", "floor"))
    beside = (axes[:, None] == axes) & (floors[:, None] == floors) & np.isfinite(mode.shape)
    means = beside @ np.nan_to_num(mode.shape) / np.maximum(beside.sum(axis=1), 1)
    sway, twist = np.abs(means), np.abs(np.nan_to_num(mode.shape - means))
    twisting = twist.max() > sway.max()
    axis = axes[(twist if twisting else sway).argmax()]
    shape = np.where(axes == axis, mode.shape, np.nan)
    shape /= shape[np.nanargmax(np.abs(shape))]

    def by_floor(values: Floats) -> tuple[list[float], list[int]]:
        seen = np.isfinite(values) & (floors > 0)
        levels, places, counts = np.unique(floors[seen], return_inverse=True, return_counts=True)
        return [0.0, *(np.bincount(places, values[seen]) / counts)], [0, *levels]

    series = []
    if mode.healthy_shape is not None and len(mode.healthy_shape) == len(shape):
        healthy = np.where(axes == axis, mode.healthy_shape, np.nan)
        if weight := np.nansum(healthy[np.isfinite(shape)] ** 2):
            series.append(Series("", *by_floor(healthy * np.nansum(healthy * shape) / weight), "dashed", GREY))
    series += [Series("", *by_floor(shape), colour=PALETTE[0]), Series("", shape, floors, "points", PALETTE[0])]
    return chart(
        series,
        Axis(limits=(-1.25, 1.25), ticks={0: ""}),
        level_axis("twist" if twisting else direction_name(building, axis), 0, building.storeys),
        title=f"{figures(mode.frequency)} Hz",
        height=130,
    )
