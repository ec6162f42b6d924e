"""The earthquake's peaks up the building: drifts, accelerations and response spectra."""

import numpy as np
from markupsafe import Markup

from afterquake.core.assessment import Assessment
from afterquake.core.building import Building
from afterquake.core.hazus import GRAVITY
from afterquake.core.shaking import Drift, Shaking
from afterquake.core.words import along, capital, direction_name
from afterquake.fragility.exceedance import fixed_drifts
from afterquake.report.charts import COLOURS, GREY, INK, PALETTE, Axis, Rule, Series, chart
from afterquake.report.modal_charts import level_axis

MOST_FLOOR_SPECTRA = 4


def profile_charts(assessment: Assessment) -> list[Markup]:
    """Each direction's drifts, at one scale, and the floors' accelerations."""
    shaking, building = assessment.shaking, assessment.building
    drifts = fixed_drifts(assessment.drifts, building)
    widest = 1.06 * max((max(drift.demand_interval[1], drift.limit) for drift in drifts), default=0.0)
    charts = [
        _drifts(sorted((one for one in drifts if one.direction == each), key=lambda one: one.storey), widest, building)
        for each in sorted({drift.direction for drift in drifts})
    ]
    return [*charts, _accelerations(shaking, building)] if shaking and shaking.accelerations else charts


def spectrum_charts(assessment: Assessment) -> list[Markup]:
    """The response spectra of the ground and a few floors, in each direction."""
    shaking = assessment.shaking
    if shaking is None:
        return []
    return [_spectra(shaking, assessment.building, each) for each in sorted({one.direction for one in shaking.spectra})]


def _height(building: Building) -> int:
    return int(np.clip(9 * building.storeys, 200, 380))


def _drifts(drifts: list[Drift], widest: float, building: Building) -> Markup:
    direction, storeys = drifts[0].direction, np.array([drift.storey for drift in drifts])
    colour, edges = COLOURS[direction], (storeys[:, None] + [-0.5, 0.5]).ravel()
    demands, between = np.array([one.demand for one in drifts]), np.array([one.interpolated for one in drifts])
    lower, upper = np.repeat([one.demand_interval for one in drifts], 2, axis=0).T
    series = [
        Series("Limit", np.repeat([one.limit for one in drifts], 2), edges, "dashed", INK),
        Series("Peak and 90% interval", np.repeat(demands, 2), edges, "line", colour, x_band=(lower, upper)),
        Series("Measured" * bool((~between).any()), demands[~between], storeys[~between], "points", colour),
        Series("Between sensors" * bool(between.any()), demands[between], storeys[between], "rings", colour),
    ]
    if stayed := [one for one in drifts if one.residual is not None]:
        series.append(
            Series(
                "Residual", [one.residual or 0 for one in stayed], [one.storey for one in stayed], "points", PALETTE[2]
            )
        )
    net = ", net of rocking" if any(one.net is not None for one in drifts) else ""
    return chart(
        series,
        Axis(f"Share of the storey's height{net}", limits=(0, widest), percent=True),
        level_axis("Storey", 1, building.storeys),
        title=f"Peak drift {along(building, direction)}",
        height=_height(building),
    )


def _accelerations(shaking: Shaking, building: Building) -> Markup:
    series = []
    for direction in sorted({one.direction for one in shaking.accelerations}):
        own = sorted((one for one in shaking.accelerations if one.direction == direction), key=lambda one: one.floor)
        floors, peaks = np.array([one.floor for one in own]), np.array([one.peak for one in own]) / GRAVITY
        lower, upper = np.transpose([one.interval or (one.peak, one.peak) for one in own]) / GRAVITY
        measured, colour = np.array([not one.interpolated for one in own]), COLOURS[direction]
        series.append(
            Series(capital(direction_name(building, direction)), peaks, floors, "line", colour, x_band=(lower, upper))
        )
        series.append(Series("", peaks[measured], floors[measured], "points", colour))
    rules = [Rule(building.acceleration_limit / GRAVITY, "Limit", "x")] if building.acceleration_limit else []
    across, up = Axis("g; dots are floors with sensors", limits=(0, None)), level_axis("Floor", 0, building.storeys)
    return chart(series, across, up, title="Peak acceleration", rules=rules, height=_height(building))


def _spectra(shaking: Shaking, building: Building, direction: str) -> Markup:
    spectra = sorted((one for one in shaking.spectra if one.direction == direction), key=lambda one: one.floor)
    last = len(spectra) - 1
    picked = sorted({round(last * index / (MOST_FLOOR_SPECTRA - 1)) for index in range(MOST_FLOOR_SPECTRA)})
    series = [
        Series(
            building.floor_name(one.floor), one.periods, one.accelerations / GRAVITY, colour=None if one.floor else GREY
        )
        for one in (spectra[index] for index in reversed(picked))
    ]
    up = Axis("Spectral acceleration at 5% damping, g", limits=(0, None))
    return chart(
        series, Axis("Period, s", log=True), up, title=f"Response spectra, {direction_name(building, direction)}"
    )
