"""The building file: TOML to a Building, and back."""

import json
import tomllib
from collections import Counter
from dataclasses import asdict
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from afterquake.core.building import Axis, Building, Frame, Section, Sensor
from afterquake.errors import InputError
from afterquake.readers.limits import MAX_BUILDING_FILE_BYTES
from afterquake.readers.open_values import without_open_values
from afterquake.readers.text import decode, with_newlines

if TYPE_CHECKING:
    from afterquake.readers.building_schema import BuildingTable, SensorTable

Entry = TypeVar("Entry")
# Past these, a figure was given in other units: no real building comes near.
MAX_LENGTH = 250.0
MAX_DRIFT_LIMIT = 0.2
MIN_ELASTIC_MODULUS = 1e8
TALLEST_USUAL_STOREY = 8.0  # m; and no storey is lower than this in feet


def as_building(building: str | PathLike[str] | Building, unfinished: bool = False) -> Building:
    return building if isinstance(building, Building) else read_building(building, unfinished)


def read_building(path: str | PathLike[str], unfinished: bool = False) -> Building:
    """The building that a TOML file describes. An `unfinished` draft is enough to read records and find modes."""
    path = Path(path)
    try:
        with path.open("rb") as stream:
            data = stream.read(MAX_BUILDING_FILE_BYTES + 1)
        if len(data) > MAX_BUILDING_FILE_BYTES or data.startswith(b"PK\3\4"):
            raise InputError("this is not a building file, which is a short TOML text. `afterquake init` drafts one.")
        table = _table(decode(data), unfinished)
        _check_length_units(table)
        return _building(table, path.stem)
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Give the path of a building file.") from error
    except InputError as error:
        raise InputError(f"{path}: {error}") from None


def parse_building(text: str) -> Building:
    """A description that was accepted before, such as a store's: its lengths are not doubted again."""
    return _building(_table(text, unfinished=False), "Building")


def _table(text: str, unfinished: bool) -> "BuildingTable":
    from afterquake.readers.building_schema import validate

    try:
        document = tomllib.loads(with_newlines(text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f'not valid TOML: {error}. Text needs straight "quotes", and numbers a decimal point.'
        ) from None
    return validate(without_open_values(document, unfinished))


def _check_length_units(table: "BuildingTable") -> None:
    """Feet taken for metres would make every drift ratio 3.3 times too small."""
    if table.length_units:
        return
    heights = table.storey_heights or []
    _check_range("storey_heights", heights, MAX_LENGTH, "metres")
    _check_range("bay_widths", table.frame.bay_widths if table.frame else None, MAX_LENGTH, "metres")
    if len(heights) > 1 and min(heights) > TALLEST_USUAL_STOREY:
        raise InputError(
            f"every storey is over {TALLEST_USUAL_STOREY:g} m high, so storey_heights is probably in feet. "
            'Add length_units = "ft" at the top of the file, or length_units = "m" if they are metres.'
        )


def building_text(building: Building) -> str:
    """TOML that reads back as `building`."""
    top: dict[str, Any] = asdict(building) | {"length_units": "m"}
    records = {key: top.pop(key) for key in ("units", "sample_rate")}
    frame, sensors = top.pop("frame"), top.pop("sensors")
    for sensor in sensors:
        axis, angle = sensor.pop("axis"), sensor.pop("angle")
        sensor["direction"] = {0: axis, 180: f"-{axis}"}.get(angle, (-angle - 90 * (axis == "y")) % 360)
        if not isinstance(sensor["direction"], str):
            top["x_azimuth"] = 0
    tables = [("", top), ("[records]", records), ("[frame]", frame or {}), *(("[[sensors]]", s) for s in sensors)]
    lines = []
    for title, table in tables:
        if entries := [f"{key} = {toml_value(value)}" for key, value in table.items() if value is not None]:
            lines += [title, *entries, ""]
    return "\n".join(lines).lstrip()


def toml_value(value: Any) -> str:
    if isinstance(value, str):
        return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{key} = {toml_value(entry)}" for key, entry in value.items()) + " }"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(toml_value, value)) + "]"
    return str(value)


def _building(table: "BuildingTable", default_name: str) -> Building:
    storeys = table.storeys or len(table.storey_heights or ())
    if not storeys:
        raise InputError("storey_heights is missing. Add it or, if the heights are unknown, their number: storeys = 5.")
    heights = table.storey_heights and list(map(table.in_metres, table.storey_heights))
    _check_range("drift_limit", table.drift_limit, MAX_DRIFT_LIMIT, "a fraction (0.5% is 0.005)")
    channels = [sensor.channel for sensor in table.sensors] + [table.temperature_channel or ""]
    for channel, count in Counter(channels).items():
        if count > 1:
            raise InputError(f"channel {channel!r} is listed {count} times. List each channel once.")
    names = table.floor_names
    if names is not None and len(names) not in (storeys, storeys + 1):
        raise InputError(f"floor_names has {len(names)} entries. Give {storeys + 1}: the base, then each floor.")
    return Building(
        name=table.name or default_name,
        storeys=storeys,
        sensors=tuple(_sensor(sensor, table, storeys) for sensor in table.sensors),
        storey_heights=_one_a_storey("storey_heights", heights, storeys),
        floor_masses=_one_a_storey("floor_masses", table.floor_masses, storeys),
        drift_limit=_one_a_storey("drift_limit", table.drift_limit, storeys, or_one=True),
        acceleration_limit=table.acceleration_limit,
        system=table.system,
        floor_names=None if names is None else tuple(["Base", *names][-storeys - 1 :]),
        temperature_channel=table.temperature_channel,
        units=table.records.units if table.records else None,
        sample_rate=table.records.sample_rate if table.records else None,
        frame=_frame(table, storeys),
    )


def _check_range(key: str, values: list[float] | None, most: float, units: str) -> None:
    if values and max(values) > most:
        raise InputError(f"{key} holds {max(values):g}, which is too large. Give it as {units}.")


def _one_a_storey(key: str, values: list[Entry] | None, storeys: int, or_one: bool = False) -> tuple[Entry, ...] | None:
    if values is None:
        return None
    if or_one and len(values) == 1:
        return tuple(values * storeys)
    if len(values) != storeys:
        raise InputError(f"{key} has {len(values)} entries for {storeys} storeys. Give one a storey, from the ground.")
    return tuple(values)


def _frame(table: "BuildingTable", storeys: int) -> Frame | None:
    if (frame := table.frame) is None:
        return None
    if table.storey_heights is None:
        raise InputError("a [frame] needs storey_heights. Add them, or remove the [frame].")
    if frame.elastic_modulus < MIN_ELASTIC_MODULUS:
        raise InputError(f"elastic_modulus is {frame.elastic_modulus:g}. Give it in pascals (steel is 2.0e11).")
    columns, beams = (
        tuple(
            Section(table.in_metres(one.area, 2), table.in_metres(one.inertia, 4))
            for one in _one_a_storey(key, sections, storeys, or_one=True) or ()
        )
        for key, sections in (("columns", frame.columns), ("beams", frame.beams))
    )
    return Frame(tuple(map(table.in_metres, frame.bay_widths)), frame.elastic_modulus, columns, beams)


def _sensor(sensor: "SensorTable", table: "BuildingTable", storeys: int) -> Sensor:
    where = f"sensor {sensor.channel!r}"
    floor = storeys if sensor.floor == "roof" else sensor.floor
    if floor > storeys:
        raise InputError(f"{where}: floor {sensor.floor} is above the roof. Floors run from 0 (the base) to {storeys}.")
    if table.frame and sensor.line and sensor.line > (lines := len(table.frame.bay_widths) + 1):
        raise InputError(f"{where}: the frame has no line {sensor.line}. Its lines run from 1 to {lines}.")
    axis: Axis
    if isinstance(sensor.direction, str):
        axis, angle = sensor.direction[-1], 180.0 * sensor.direction.startswith("-")  # type: ignore[assignment]
    elif table.x_azimuth is None:
        raise InputError(f"{where}: an azimuth needs x_azimuth (where x points, in degrees clockwise from north).")
    else:
        from_x = (table.x_azimuth - sensor.direction) % 360
        axis = "y" if 45 <= from_x % 180 < 135 else "x"
        angle = round(180 - (180 - from_x + 90 * (axis == "y")) % 360, 9)
    position = (
        None if sensor.position is None else (table.in_metres(sensor.position[0]), table.in_metres(sensor.position[1]))
    )
    return Sensor(sensor.channel, floor, axis, angle, sensor.line, position, sensor.scale)
