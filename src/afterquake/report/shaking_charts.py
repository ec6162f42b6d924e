"""What the earthquake did: drift and acceleration up the building, response spectra, and the frequency through it."""

import numpy as np
from markupsafe import Markup

from afterquake.core.assessment import Assessment
from afterquake.core.building import Building
from afterquake.core.hazus import GRAVITY
from afterquake.core.shaking import FrequencyTrack, Shaking
from afterquake.report.charts import GREY, PALETTE, Axis, Rule, Series, Span, chart
from afterquake.report.modal_charts import level_axis

COLOURS = dict(zip("xyz", PALETTE, strict=False))
MOST_FLOOR_SPECTRA = 4


def shaking_charts(assessment: Assessment) -> list[Markup]:
    shaking, building, charts = assessment.shaking, assessment.building, []
    if shaking and shaking.drifts:
        charts.append(_drifts(shaking, building))
    if shaking and shaking.accelerations:
        charts.append(_accelerations(shaking, building))
    charts += [_track(track, shaking) for track in assessment.frequency_tracks]
    if shaking:
        charts += [_spectra(shaking, building, along) for along in sorted({one.direction for one in shaking.spectra})]
    return charts


def _drifts(shaking: Shaking, building: Building) -> Markup:
    series = []
    for direction in sorted({drift.direction for drift in shaking.drifts}):
        drifts = sorted((one for one in shaking.drifts if one.direction == direction), key=lambda one: one.storey)
        peaks, storeys, colour = [one.peak for one in drifts], [one.storey for one in drifts], COLOURS.get(direction)
        series.append(Series(f"Along {direction}", peaks, storeys, "line+points", colour))
        if guessed := [one for one in drifts if one.interpolated]:
            peaks, storeys = [one.peak for one in guessed], [one.storey for one in guessed]
            series.append(Series(f"{direction}, interpolated", peaks, storeys, "rings", colour))
    limits = dict(sorted((drift.storey, drift.limit) for drift in shaking.drifts))
    rules = [Rule(limit, "Limit", "x") for limit in set(limits.values())]
    if len(rules) > 1:
        edges = [storey + side for storey in limits for side in (-0.5, 0.5)]
        series, rules = [*series, Series("Limit", np.repeat(list(limits.values()), 2), edges, "dashed", GREY)], []
    across = Axis("Share of the storey's height", limits=(0, None), percent=True)
    return chart(series, across, level_axis("Storey", 1, building.storeys), title="Peak drift", rules=rules)


def _accelerations(shaking: Shaking, building: Building) -> Markup:
    series = []
    for direction in sorted({one.direction for one in shaking.accelerations}):
        peaks = sorted((one.floor, one.peak / GRAVITY) for one in shaking.accelerations if one.direction == direction)
        floors, values = zip(*peaks, strict=True)
        series.append(Series(f"Along {direction}", values, floors, "line+points", COLOURS.get(direction)))
    rules = [Rule(building.acceleration_limit / GRAVITY, "Limit", "x")] if building.acceleration_limit else []
    up = level_axis("Floor", 0, building.storeys)
    return chart(series, Axis("Acceleration, g", limits=(0, None)), up, title="Peak acceleration", rules=rules)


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
    return chart(series, Axis("Period, s", log=True), up, title=f"Response spectra along {direction}")


def _track(track: FrequencyTrack, shaking: Shaking | None) -> Markup:
    event = shaking.event if shaking else None
    return chart(
        [Series("", track.times, track.frequencies, "line+points", COLOURS.get(track.direction))],
        Axis("Time, s"),
        Axis("Hz", limits=(0.8 * track.lowest, None)) if track.lowest > 0 else Axis("Hz"),
        title=f"First frequency along {track.direction}, through the record",
        rules=[Rule(track.before, "Before")],
        spans=[Span(event.onset, event.strong_end, "Strong shaking")] if event and not event.steady else [],
    )
