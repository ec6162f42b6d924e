"""From a record's channels to a building's sensors, each along its own positive axis."""

import numpy as np

from afterquake.core.building import Building, Sensor
from afterquake.core.measurement import Measurement
from afterquake.core.record import SI_ACCELERATION, Record
from afterquake.errors import InputError
from afterquake.signals.fills import without_fills

SMALL_ANGLE = 20.0  # degrees; a lone sensor further off its axis than this reads too much of the other


def match_channels(record: Record, building: Building) -> Measurement:
    """`record` must have been read with the building, so that its names and units are the building's."""
    rows = {channel.name: row for row, channel in enumerate(record.channels)}
    sensors = [sensor for sensor in building.sensors if sensor.channel in rows]
    if not sensors:
        raise InputError(f"{record.name}: holds none of the channels of {building.name}. Check the building file.")
    if unknown := [
        sensor.channel for sensor in sensors if record.channels[rows[sensor.channel]].units != SI_ACCELERATION
    ]:
        raise InputError(f"{record.name}: the units of {unknown[0]} are unknown. State them under [records].")
    order = [rows[sensor.channel] for sensor in sensors]
    values = np.asarray(record.values if order == list(range(len(rows))) else record.values[order], float)
    values = without_fills(values, record.sample_rate)
    if any(sensor.angle for sensor in sensors):
        measured, values = values, values.copy()
        for row, sensor in enumerate(sensors):
            if partner := _partner(sensor, sensors):
                headings = np.radians([_heading(sensor), _heading(partner)])
                weights = np.linalg.inv([np.cos(headings), np.sin(headings)])[:, "xy".index(sensor.axis)]
                values[row] = weights @ measured[[row, sensors.index(partner)]]
            else:
                values[row] /= np.cos(np.radians(sensor.angle))
    temperature = None
    if building.temperature_channel in rows:
        readings = record.values[rows[building.temperature_channel]]
        temperature = float(np.nanmedian(readings)) if np.isfinite(readings).any() else None
    return Measurement(
        tuple(sensors), values, record.sample_rate, record.time, record.start, temperature, record.synchronised
    )


def oblique_warnings(measurement: Measurement) -> tuple[str, ...]:
    return tuple(
        f"{sensor.channel} is {_off_axis(sensor):.0f} degrees off {sensor.axis} with no second sensor beside it, so it "
        "also reads the other direction."
        for sensor in measurement.sensors
        if _off_axis(sensor) > SMALL_ANGLE and not _partner(sensor, list(measurement.sensors))
    )


def _heading(sensor: Sensor) -> float:
    return sensor.angle + 90 * (sensor.axis == "y")


def _off_axis(sensor: Sensor) -> float:
    return abs((sensor.angle + 90) % 180 - 90)


def _partner(sensor: Sensor, sensors: list[Sensor]) -> Sensor | None:
    """For an oblique sensor, the one at the same spot that faces the other way."""
    if sensor.axis == "z" or _off_axis(sensor) < 0.5:
        return None
    spot = sensor.floor, sensor.position, sensor.line
    beside = [other for other in sensors if (other.floor, other.position, other.line) == spot]
    own, others = ([each for each in beside if each.axis == axis] for axis in (sensor.axis, "xy".strip(sensor.axis)))
    return others[own.index(sensor)] if len(own) == len(others) else None
