"""Fragilities: Hazus's, FEMA P-58's by way of the simcenter-dlml package, and the building file's own."""

import csv
import json
from difflib import get_close_matches
from functools import cache
from typing import Any

from afterquake.core import hazus
from afterquake.core.building import Building, Component
from afterquake.core.damage import ACCELERATION_CONTENTS, DRIFT_CONTENTS, STRUCTURE
from afterquake.errors import InputError
from afterquake.fragility.curves import Fragility
from afterquake.fragility.signs import ACCELERATION_CONTENTS_SIGNS, DRIFT_CONTENTS_SIGNS

P58_DATASET = "seismic/building/component/FEMA P-58 2nd Edition"
P58_DEMANDS = {
    "Peak Interstory Drift Ratio": ("drift", 1.0),
    "Peak Floor Acceleration": ("acceleration", hazus.GRAVITY),
}
OWN_FRAGILITY = "Give its demand, medians and dispersion"


def hazus_fragilities(building: Building) -> dict[str, Fragility]:
    """Those of the contents and, if the building names its `system`, of the structure."""
    level, states = building.design_level, len(hazus.DAMAGE_STATES) - 1
    fragilities = {}
    if building.system:
        level = hazus.tabulated_level(building.system, level)  # type: ignore[assignment]
        medians = hazus.structural_medians(building.system, level)
        fragilities[STRUCTURE] = Fragility("drift", medians, (hazus.STRUCTURAL_DISPERSION,) * states)
    fragilities[DRIFT_CONTENTS] = Fragility(
        "drift", hazus.DRIFT_SENSITIVE, (hazus.DRIFT_SENSITIVE_DISPERSION,) * states, signs=DRIFT_CONTENTS_SIGNS
    )
    fragilities[ACCELERATION_CONTENTS] = Fragility(
        "acceleration",
        tuple(hazus.GRAVITY * median for median in hazus.ACCELERATION_SENSITIVE[level]),
        (hazus.ACCELERATION_SENSITIVE_DISPERSION,) * states,
        signs=ACCELERATION_CONTENTS_SIGNS,
    )
    return fragilities


def component_fragility(component: Component) -> Fragility:
    """The component's own fragility, or else that of its FEMA P-58 `id`.

    Raises
    ------
    InputError
        If the library is not installed, or has no fragility of that id that drift or acceleration can drive.
    """
    if component.demand:
        return Fragility(component.demand, component.medians, component.dispersions)
    try:
        return _p58_fragility(component.id or "")
    except InputError as error:
        raise InputError(f"component {component.name!r}: {error}") from error


@cache
def _p58_fragility(identifier: str) -> Fragility:
    rows, descriptions = _p58_library()
    key = _undotted(identifier)
    if key not in rows:
        close = [rows[other]["ID"] for other in get_close_matches(key, rows, 3)]
        advice = f"The nearest are {', '.join(close)}" if close else "An id looks like C.10.11.001a"
        raise InputError(f"FEMA P-58 has no component {identifier!r}. {advice}.")
    row = rows[key]
    if row["Demand-Type"] not in P58_DEMANDS:
        raise InputError(f"its demand is {row['Demand-Type'].lower()}, which is not measured. {OWN_FRAGILITY}.")
    if row["Incomplete"] == "1":
        raise InputError(f"FEMA P-58 leaves the capacity of {row['ID']} to the engineer. {OWN_FRAGILITY}.")
    demand, to_si = P58_DEMANDS[row["Demand-Type"]]
    states = {name: kinds for name, kinds in descriptions[row["ID"]]["LimitStates"].items() if row[f"{name}-Theta_0"]}
    return Fragility(
        demand,
        tuple(to_si * float(row[f"{name}-Theta_0"]) for name in states),
        tuple(float(row[f"{name}-Theta_1"]) for name in states),
        floors=(int(row["Demand-Offset"]),),
        directional=row["Demand-Directional"] == "1",
        signs=tuple(next(iter(kinds.values()))["Description"].strip(" .\n") for kinds in states.values()),
    )


@cache
def _p58_library() -> tuple[dict[str, dict[str, str]], dict[str, Any]]:
    try:
        from dlml import get_file
    except ImportError as error:
        raise InputError(
            f'a FEMA P-58 id needs a library. In your clone: pip install ".[p58]". Or else: {OWN_FRAGILITY.lower()}.'
        ) from error
    with get_file(P58_DATASET, "fragility.csv").open(encoding="utf-8") as table:
        rows = {_undotted(row["ID"]): row for row in csv.DictReader(table)}
    return rows, json.loads(get_file(P58_DATASET, "fragility.json").read_bytes())


def _undotted(identifier: str) -> str:
    """FEMA writes C1011.001a where the library writes C.10.11.001a."""
    return identifier.replace(".", "").lower()
