"""What a building file may hold, key by key."""

import re
from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, field_validator, model_validator

from afterquake.core.hazus import BUILDING_TYPES
from afterquake.errors import InputError
from afterquake.readers.limits import MAX_CHANNELS, MAX_STOREYS
from afterquake.readers.units import METRES, USUAL_UNITS, standard_units, to_si

MOST_FAULTS_SHOWN = 5


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _as_name(value: Any) -> Any:
    return str(value) if type(value) is int else value.strip() if isinstance(value, str) else value


Positive = Annotated[float, Field(gt=0)]
Name = Annotated[str, Field(min_length=1), BeforeValidator(_as_name)]
Azimuth = Annotated[float, Field(ge=-360, le=360)]


class _Table(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _only_known_keys(cls, table: Any) -> Any:
        for key in table if isinstance(table, dict) else ():
            if key not in cls.model_fields:
                raise ValueError(f"unknown key {key!r}. {_advice(key, cls)}")
        return table


class SensorTable(_Table):
    channel: Name
    floor: Any
    direction: Any
    line: Annotated[int, Field(ge=1)] | None = None
    position: Annotated[list[float], Field(min_length=2, max_length=2)] | None = None
    scale: float | None = None

    @field_validator("floor")
    @classmethod
    def _number_or_roof(cls, floor: Any) -> int | str:
        if (type(floor) is int and floor >= 0) or floor == "roof":
            return floor
        raise ValueError(f'{floor!r} is no floor. Give a whole number from 0 (the base) upwards, or "roof"')

    @field_validator("direction")
    @classmethod
    def _axis_or_azimuth(cls, direction: Any) -> str | float:
        if isinstance(direction, str) and re.fullmatch(r"[+-]?[xyz]", direction.strip().lower()):
            return direction.strip().lower().lstrip("+")
        if type(direction) in (int, float) and abs(direction) <= 360:
            return float(direction)
        raise ValueError(f'{direction!r} is no direction. Give "x", "y", "z", "-x", "-y", "-z" or an azimuth (90)')

    @field_validator("scale")
    @classmethod
    def _not_zero(cls, scale: float) -> float:
        if scale == 0:
            raise ValueError("a scale of 0 would erase the channel")
        return scale


class RecordsTable(_Table):
    units: str | None = None
    sample_rate: Positive | None = None

    @field_validator("units")
    @classmethod
    def _of_acceleration(cls, units: str) -> str | None:
        if to_si(units) is None:
            raise ValueError(
                f"{units!r} is no unit of acceleration. Use {USUAL_UNITS}; "
                "for volts or counts, give each sensor a scale to one of these"
            )
        return standard_units(units)


class SectionTable(_Table):
    area: Positive
    inertia: Positive


class FrameTable(_Table):
    bay_widths: Annotated[list[Positive], Field(min_length=1, max_length=100)]
    elastic_modulus: Positive
    columns: Annotated[list[SectionTable], BeforeValidator(_as_list)]
    beams: Annotated[list[SectionTable], BeforeValidator(_as_list)]


class BuildingTable(_Table):
    name: Name | None = None
    length_units: str | None = None
    storeys: Annotated[int, Field(ge=1, le=MAX_STOREYS)] | None = None
    storey_heights: Annotated[list[Positive], Field(min_length=1, max_length=MAX_STOREYS)] | None = None
    floor_masses: list[Positive] | None = None
    drift_limit: Annotated[list[Positive], BeforeValidator(_as_list)] | None = None
    acceleration_limit: Positive | None = None
    system: str | None = None
    floor_names: list[Name] | None = None
    x_azimuth: Azimuth | None = None
    temperature_channel: Name | None = None
    records: RecordsTable | None = None
    sensors: Annotated[list[SensorTable], Field(min_length=1, max_length=MAX_CHANNELS)]
    frame: FrameTable | None = None

    def in_metres(self, length: float, power: int = 1) -> float:
        return length * METRES[self.length_units or "m"] ** power

    @field_validator("length_units")
    @classmethod
    def _metres_or_feet(cls, units: str) -> str | None:
        if standard_units(units) not in METRES:
            raise ValueError(f'{units!r} is not taken. Give the lengths in "m" or "ft"')
        return standard_units(units)

    @field_validator("system")
    @classmethod
    def _hazus_type(cls, system: str) -> str:
        if system.strip().upper() not in BUILDING_TYPES:
            raise ValueError(f"{system!r} is no Hazus building type. Use one of {', '.join(BUILDING_TYPES)}")
        return system.strip().upper()


def validate(document: dict[str, Any]) -> BuildingTable:
    try:
        return BuildingTable.model_validate(document)
    except ValidationError as error:
        faults = [_describe(fault, document) for fault in error.errors()]
        more = f" There are {len(faults) - MOST_FAULTS_SHOWN} more." if len(faults) > MOST_FAULTS_SHOWN else ""
        raise InputError(" ".join(faults[:MOST_FAULTS_SHOWN]) + more) from None


def _advice(key: str, table: type[_Table]) -> str:
    homes: dict[type[_Table], str] = {BuildingTable: "at the top, above every [table]", RecordsTable: "under [records]",
             SensorTable: "under a [[sensors]]", FrameTable: "under [frame]"}  # fmt: skip
    for home, place in homes.items():
        if key in home.model_fields:
            return f"It belongs {place}"
    if close := get_close_matches(key.lower(), table.model_fields, 1):
        return f"Did you mean {close[0]!r}?"
    return f"The keys here are {', '.join(table.model_fields)}"


def _describe(fault: Any, document: dict[str, Any]) -> str:
    steps = [f"entry {step + 1}" if isinstance(step, int) else step for step in fault["loc"]]
    if len(steps) > 1 and steps[0] == "sensors":
        sensor = document["sensors"][fault["loc"][1]]
        named = isinstance(sensor, dict) and "channel" in sensor
        steps[:2] = [f"sensor {sensor['channel']!r}" if named else f"[[sensors]] {steps[1]}"]
    if fault["type"] == "missing":
        problem = f"{steps.pop()} is missing. Add it"
    elif fault["type"] == "value_error":
        problem = str(fault["ctx"]["error"])
    else:
        wanted = "should be a table" if fault["type"] == "model_type" else fault["msg"].removeprefix("Input ")
        problem = f"{wanted}; found {fault['input']!r:.60}"
    sentence = f"{', '.join(steps)}: {problem}" if steps else problem
    return sentence if sentence.endswith("?") else f"{sentence}."
