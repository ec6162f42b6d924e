"""From a building file's valid keys to a Building in SI units, with the checks that span several keys."""

from collections import Counter

from afterquake.core.building import Axis, Building, Frame, Section, Sensor
from afterquake.errors import InputError
from afterquake.readers.building.capacities import component, drift_limits, isolation
from afterquake.readers.building.layout import lateral_lines, outline
from afterquake.readers.building.ranges import check_range, one_a_storey
from afterquake.readers.building.schema import BuildingTable, SensorTable

# Past these, a figure was given in other units: no real building comes near.
MAX_LENGTH = 250.0
MIN_ELASTIC_MODULUS = 1e8
TALLEST_USUAL_STOREY = 8.0  # m; and no storey is lower than this in feet
AS_STATED = ("acceleration_limit", "system", "temperature_channel", "design_level", "residual_limit")


def check_length_units(table: BuildingTable) -> None:
    """Feet taken for metres would make every drift ratio 3.3 times too small."""
    if table.length_units:
        return
    heights = table.storey_heights or []
    check_range("storey_heights", heights, MAX_LENGTH, "metres")
    check_range("bay_widths", table.frame.bay_widths if table.frame else None, MAX_LENGTH, "metres")
    check_range("outline", [abs(length) for corner in table.outline or () for length in corner], MAX_LENGTH, "metres")
    check_range("offset", [abs(line.offset) for line in table.lateral], MAX_LENGTH, "metres")
    if len(heights) > 1 and min(heights) > TALLEST_USUAL_STOREY:
        raise InputError(
            f"every storey is over {TALLEST_USUAL_STOREY:g} m high, so storey_heights is probably in feet. "
            'Add length_units = "ft" at the top of the file, or length_units = "m" if they are metres.'
        )


def building_of(table: BuildingTable, default_name: str) -> Building:
    storeys = table.storeys or len(table.storey_heights or ())
    if not storeys:
        raise InputError("storey_heights is missing. Add it or, if the heights are unknown, their number: storeys = 5.")
    heights = table.storey_heights and list(map(table.in_metres, table.storey_heights))
    isolated = isolation(table, storeys)
    limits, severe = drift_limits(table, storeys)
    alike = limits["x"] == limits["y"]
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
        storey_heights=one_a_storey("storey_heights", heights, storeys),
        floor_masses=one_a_storey("floor_masses", table.floor_masses, storeys),
        drift_limit=limits["x"] if alike else None,
        floor_names=None if names is None else tuple(["Base", *names][-storeys - 1 :]),
        frame=_frame(table, storeys),
        x_azimuth=None if table.x_azimuth is None else table.x_azimuth % 360,
        outline=outline(table),
        length_units=table.length_units or "m",
        lateral=lateral_lines(table, storeys),
        isolation=isolated,
        drift_limit_x=None if alike else limits["x"],
        drift_limit_y=None if alike else limits["y"],
        severe_drift_x=severe["x"],
        severe_drift_y=severe["y"],
        components=tuple(component(entry, storeys) for entry in table.components),
        **{key: getattr(table, key) for key in AS_STATED},
        **dict(table.records),
    )


def _frame(table: BuildingTable, storeys: int) -> Frame | None:
    if (frame := table.frame) is None:
        return None
    if table.storey_heights is None:
        raise InputError("a [frame] needs storey_heights. Add them, or remove the [frame].")
    if table.isolation:
        raise InputError(
            "a [frame] stands on fixed columns, and cannot have isolation. Remove the [frame]: the isolators and each "
            "storey are still judged, though single members are not named."
        )
    if frame.elastic_modulus < MIN_ELASTIC_MODULUS:
        raise InputError(f"elastic_modulus is {frame.elastic_modulus:g}. Give it in pascals (steel is 2.0e11).")
    columns, beams = (
        tuple(
            Section(table.in_metres(one.area, 2), table.in_metres(one.inertia, 4))
            for one in one_a_storey(key, sections, storeys, or_one=True) or ()
        )
        for key, sections in (("columns", frame.columns), ("beams", frame.beams))
    )
    return Frame(tuple(map(table.in_metres, frame.bay_widths)), frame.elastic_modulus, columns, beams)


def _sensor(sensor: SensorTable, table: BuildingTable, storeys: int) -> Sensor:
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
