"""Every assumption and default behind an assessment, for the engineer who checks it."""

from collections.abc import Iterator, Sequence
from itertools import groupby
from typing import NamedTuple

from afterquake.core import hazus
from afterquake.core.assessment import DEFAULT_FALSE_ALARM_RATE, Assessment
from afterquake.core.building import Building
from afterquake.core.damage import STRUCTURE
from afterquake.core.words import along, listed, storeys_name
from afterquake.errors import InputError
from afterquake.fragility.catalogue import component_fragility, hazus_fragilities
from afterquake.fragility.curves import Fragility
from afterquake.fragility.exceedance import SEVERE_MULTIPLE, SURE_OF_MODERATE, residual_limit
from afterquake.fragility.states import NON_DIRECTIONAL_FACTOR
from afterquake.report.templating import duration, figures, percent
from afterquake.response.limits import drift_limits


class Assumption(NamedTuple):
    name: str
    value: str
    key: str = ""  # of the building file, or the option, that sets it
    given: bool = False


def assumptions(assessment: Assessment) -> dict[str, list[Assumption]]:
    """By subject."""
    building = assessment.building
    return {
        "The building": list(_building(building)),
        "Limits": list(_limits(building)),
        "Fragilities": list(_fragilities(building)),
        "The analysis": list(_analysis(assessment)),
    }


def _stated(name: str, key: str, value: str | None, otherwise: str) -> Assumption:
    return Assumption(name, value or otherwise, key, bool(value))


def _building(building: Building) -> Iterator[Assumption]:
    heights, masses, outline = building.storey_heights, building.floor_masses, building.outline
    heights_text = _by_storey([f"{figures(height)} m" for height in heights]) if heights else None
    yield _stated("Storey heights", "storey_heights", heights_text, "Not known, so no drift ratio is given")
    masses_text = _by_storey([f"{figures(mass / 1000)} t" for mass in masses]) if masses else None
    yield _stated("Floor masses", "floor_masses", masses_text, "Taken as about equal")
    system = building.system and f"Hazus type {building.system}"
    yield _stated("Structural system", "system", system, "Not known, so no severity is given")
    level = hazus.tabulated_level(building.system, building.design_level) if building.system else building.design_level
    yield Assumption("Design level", f"{level.capitalize()}-code", "design_level", building.design_level != "moderate")
    corners = f"{len(outline)} corners" if outline else None
    yield _stated("Outline", "outline", corners, "Not known: drift is judged at the centre and on the sensors' lines")
    model = building.model.source + ", which was set aside" * (not building.model.modes) if building.model else None
    yield _stated("The engineer's model", "model", model, "Not given, so a general one is fitted")
    lines = listed(list(dict.fromkeys(line.name for line in building.lateral)))
    yield _stated("Lines of resistance", "[[lateral]]", lines, "Inferred from the modes")
    azimuth = None if building.x_azimuth is None else f"The x axis points {building.x_azimuth:g}° clockwise from north"
    yield _stated("Orientation", "x_azimuth", azimuth, "Not known, so sides are named by axis")
    if isolation := building.isolation:
        limit = f"at most {isolation.travel_limit:.2f} m" if isolation.travel_limit else "with no limit given"
        yield Assumption("Isolators", f"In storey {isolation.storey}; travel {limit}", "isolation", True)


def _limits(building: Building) -> Iterator[Assumption]:
    for axis in sorted({sensor.axis for sensor in building.sensors} - {"z"}):
        stated, severe = building.drift_limit_along(axis), building.severe_drift_along(axis)
        text = _by_storey([percent(limit, 2) for limit in drift_limits(building, axis)])
        source = ", the median drift of slight damage in Hazus" if building.system and not stated else ""
        yield Assumption(f"Drift limit {along(building, axis)}", text + source, "drift_limit", bool(stated))
        rules = [_by_storey([percent(limit, 2) for limit in severe])] if severe else []
        if building.system:
            rules.append(f"Drift that makes moderate damage {SURE_OF_MODERATE:.0%} likely")
        text = ". ".join(rules) or f"{SEVERE_MULTIPLE:g} times the limit"
        yield Assumption(f"Drift that is damage, {along(building, axis)}", text, "severe_drift", bool(severe))
    yield Assumption(
        "Residual drift", percent(residual_limit(building), 2), "residual_limit", bool(building.residual_limit)
    )
    peak = f"{building.acceleration_limit / hazus.GRAVITY:.2f} g" if building.acceleration_limit else None
    yield _stated("Floor acceleration", "acceleration_limit", peak, "No limit")


def _fragilities(building: Building) -> Iterator[Assumption]:
    for name, fragility in hazus_fragilities(building).items():
        key = "system" if name == STRUCTURE else "design_level" if fragility.demand == "acceleration" else ""
        yield Assumption(name, f"Hazus 5.1, by storey: {_curves(fragility)}", key, name == STRUCTURE)
    for component in building.components:
        try:
            source = "" if component.demand else f"FEMA P-58 {component.id}: "
            text = source + _curves(component_fragility(component))
        except InputError as error:
            text = str(error)
        yield Assumption(component.name, text, "[[components]]", True)
    yield Assumption("Correlation", "The storeys' capacities are fully correlated")


def _analysis(assessment: Assessment) -> Iterator[Assumption]:
    building, rate = assessment.building, assessment.false_alarm_rate
    healthy = f"{duration(assessment.healthy_seconds)} of the healthy building" if assessment.healthy_seconds else None
    yield _stated("Compared with", "learn", healthy, "No healthy records: earlier damage is not seen")
    yield Assumption("Method", assessment.method, "learn --method", assessment.method != "modal")
    given = rate != DEFAULT_FALSE_ALARM_RATE
    yield Assumption("False alarms", f"1 healthy record in {1 / rate:,.0f}", "--false-alarm-rate", given)
    if building.units:
        yield Assumption("Units", f"{building.units}, where a record states none", "[records] units", True)
    if building.sample_rate:
        text = f"{building.sample_rate:g} Hz, where a record states none"
        yield Assumption("Sample rate", text, "[records] sample_rate", True)
    if building.synchronised is not None:
        text = f"Files with no times {'share' if building.synchronised else 'do not share'} one clock"
        yield Assumption("Clocks", text, "[records] synchronised", True)
    yield Assumption("Floors", "Rigid in their own plane, unless the sensors show otherwise")
    yield Assumption("Intervals", "They are meant to hold the truth 9 times in 10")


def _curves(fragility: Fragility) -> str:
    if fragility.demand == "drift":
        medians = f"drifts of {listed([percent(median, 2) for median in fragility.medians])}"
    else:
        medians = f"accelerations of {listed([f'{median / hazus.GRAVITY:.2f}' for median in fragility.medians])} g"
    dispersions = fragility.dispersions if len(set(fragility.dispersions)) > 1 else fragility.dispersions[:1]
    both = "" if fragility.directional else f"; under {NON_DIRECTIONAL_FACTOR} times the greater direction"
    return f"median {medians}; dispersion {listed([f'{each:g}' for each in dispersions])}{both}"


def _by_storey(texts: Sequence[str]) -> str:
    """One value, or each with the storeys that have it."""
    runs = [(text, [storey for storey, _ in run]) for text, run in groupby(enumerate(texts, 1), lambda pair: pair[1])]
    return "; ".join(f"{text} in {storeys_name(storeys)}" for text, storeys in runs) if len(runs) > 1 else texts[0]
