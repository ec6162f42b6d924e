"""What a building file may hold, key by key."""

import re
from collections.abc import Callable, Container
from typing import Annotated, Any, Self

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, model_validator

from afterquake.core.building import Demand, DesignLevel, Direction, LineKind
from afterquake.core.hazus import BUILDING_TYPES
from afterquake.readers.limits import MAX_CHANNELS, MAX_COMPONENTS, MAX_CORNERS, MAX_LINES, MAX_STOREYS
from afterquake.readers.units import ACCELERATIONS, METRES, USUAL_UNITS, standard_units


class UnknownKey(ValueError):
    """Its arguments are the key, and the keys that its table may hold."""


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list) else [value]


def _as_name(value: Any) -> Any:
    return str(value) if type(value) is int else value.replace("\xa0", " ").strip() if isinstance(value, str) else value


def _as_keyword(value: Any) -> Any:
    return value.strip().lower() if isinstance(value, str) else value


def _as_first_and_last(value: Any) -> Any:
    storeys = _as_list(value)
    if len(storeys) not in (1, 2):
        raise ValueError(f"{value!r:.60} is no run of storeys. Give the first and the last, such as [1, 8]")
    return [storeys[0], storeys[-1]]


def _as_directions(value: Any) -> Any:
    return value if isinstance(value, dict) else {"x": value, "y": value}


def _as_design_level(level: Any) -> Any:
    return re.sub(r"[ _-]?code$", "", _as_keyword(level)) if isinstance(level, str) else level


def _floor(floor: Any) -> int | str:
    if (type(floor) is int and floor >= 0) or floor == "roof":
        return floor
    raise ValueError(f'{floor!r} is no floor. Give a whole number from 0 (the base) upwards, or "roof"')


def _axis_or_azimuth(direction: Any) -> str | float:
    if isinstance(direction, str) and re.fullmatch(r"[+-]?[xyz]", direction.strip().lower()):
        return direction.strip().lower().lstrip("+")
    if type(direction) in (int, float) and abs(direction) <= 360:
        return float(direction)
    raise ValueError(f'{direction!r} is no direction. Give "x", "y", "z", "-x", "-y", "-z" or an azimuth (90)')


def _not_zero(scale: float) -> float:
    if scale == 0:
        raise ValueError("a scale of 0 would erase the channel")
    return scale


def _one_of(words: Container[Any], spelling: Callable[[str], str | None], complaint: str) -> AfterValidator:
    """A check that a word is among `words`, once it has our `spelling`."""

    def checked(word: str) -> str | None:
        if spelling(word) not in words:
            raise ValueError(f"{word!r} {complaint}")
        return spelling(word)

    return AfterValidator(checked)


_ACCELERATION_UNITS = _one_of(
    ACCELERATIONS,
    standard_units,
    f"is no unit of acceleration. Use {USUAL_UNITS}; for volts or counts, give each sensor a scale to one of these",
)
_LENGTH_UNITS = _one_of(METRES, standard_units, 'is not taken. Give the lengths in "m" or "ft"')
_SYSTEM = _one_of(
    BUILDING_TYPES,
    lambda word: word.strip().upper(),
    f"is no Hazus building type. Use one of {', '.join(BUILDING_TYPES)}",
)
Keyword = BeforeValidator(_as_keyword)
Positive = Annotated[float, Field(gt=0)]
Name = Annotated[str, Field(min_length=1), BeforeValidator(_as_name)]
Azimuth = Annotated[float, Field(ge=-360, le=360)]
Positives = Annotated[list[Positive], Field(min_length=1), BeforeValidator(_as_list)]
Point = Annotated[list[float], Field(min_length=2, max_length=2)]
Storey = Annotated[int, Field(ge=1)]
Storeys = Annotated[list[Storey], BeforeValidator(_as_first_and_last)]


class Table(BaseModel):
    model_config = ConfigDict(strict=True, allow_inf_nan=False, defer_build=True)

    @model_validator(mode="before")
    @classmethod
    def _only_known_keys(cls, table: Any) -> Any:
        for key in table if isinstance(table, dict) else ():
            if key not in cls.model_fields:
                raise UnknownKey(key, list(cls.model_fields))
        return table


class SensorTable(Table):
    channel: Name
    floor: Annotated[Any, AfterValidator(_floor)]
    direction: Annotated[Any, AfterValidator(_axis_or_azimuth)]
    line: Annotated[int, Field(ge=1)] | None = None
    position: Point | None = None
    scale: Annotated[float, AfterValidator(_not_zero)] | None = None


class RecordsTable(Table):
    units: Annotated[str, _ACCELERATION_UNITS] | None = None
    sample_rate: Positive | None = None
    synchronised: bool | None = None


class SectionTable(Table):
    area: Positive
    inertia: Positive


class FrameTable(Table):
    bay_widths: Annotated[list[Positive], Field(min_length=1, max_length=100)]
    elastic_modulus: Positive
    columns: Annotated[list[SectionTable], BeforeValidator(_as_list)]
    beams: Annotated[list[SectionTable], BeforeValidator(_as_list)]


class DriftsTable(Table):
    x: Positives | None = None
    y: Positives | None = None


class IsolationTable(Table):
    storey: Storey
    travel_limit: Positive | None = None


class LateralTable(Table):
    name: Name | None = None
    kind: Annotated[LineKind, Keyword]
    direction: Annotated[Direction, Keyword]
    offset: float
    storeys: Storeys | None = None


class ComponentTable(Table):
    name: Name | None = None
    id: Name | None = None
    demand: Annotated[Demand, Keyword] | None = None
    medians: Positives | None = None
    dispersion: Positives | None = None
    storeys: Storeys | None = None

    @model_validator(mode="after")
    def _one_fragility(self) -> Self:
        missing = [key for key in ("demand", "medians", "dispersion") if getattr(self, key) is None]
        if missing and (self.id is None or len(missing) < 3):
            raise ValueError(f"{missing[0]} is missing. Give demand, medians and dispersion, or a FEMA P-58 id alone")
        if self.name is None and self.id is None:
            raise ValueError("name is missing. Add it")
        return self


class BuildingTable(Table):
    name: Name | None = None
    length_units: Annotated[str, _LENGTH_UNITS] | None = None
    storeys: Annotated[int, Field(ge=1, le=MAX_STOREYS)] | None = None
    storey_heights: Annotated[list[Positive], Field(min_length=1, max_length=MAX_STOREYS)] | None = None
    floor_masses: list[Positive] | None = None
    outline: Annotated[list[Point], Field(min_length=3, max_length=MAX_CORNERS)] | None = None
    drift_limit: Annotated[DriftsTable, BeforeValidator(_as_directions)] = DriftsTable.model_construct()
    severe_drift: Annotated[DriftsTable, BeforeValidator(_as_directions)] = DriftsTable.model_construct()
    residual_limit: Positive | None = None
    isolation: IsolationTable | None = None
    design_level: Annotated[DesignLevel, BeforeValidator(_as_design_level)] = "moderate"
    acceleration_limit: Positive | None = None
    system: Annotated[str, _SYSTEM] | None = None
    floor_names: list[Name] | None = None
    x_azimuth: Azimuth | None = None
    temperature_channel: Name | None = None
    model: Name | None = None
    model_angle: Azimuth = 0.0
    records: RecordsTable = RecordsTable.model_construct()
    sensors: Annotated[list[SensorTable], Field(max_length=MAX_CHANNELS)] = []
    frame: FrameTable | None = None
    lateral: Annotated[list[LateralTable], Field(max_length=MAX_LINES)] = []
    components: Annotated[list[ComponentTable], Field(max_length=MAX_COMPONENTS)] = []

    def in_metres(self, length: float, power: int = 1) -> float:
        return length * METRES[self.length_units or "m"] ** power
