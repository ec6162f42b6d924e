"""The values that a drafted building file leaves for its user to fill in."""

import logging
from typing import Any

from afterquake.errors import InputError

OPEN = "?"


def without_open_values(document: dict[str, Any], unfinished: bool) -> dict[str, Any]:
    """An open value counts as absent. An `unfinished` file's unplaced sensors stand on the roof, along x."""
    sensors = document.get("sensors")
    if not isinstance(sensors, list) or not all(isinstance(sensor, dict) for sensor in sensors):
        return _stated(document)
    unplaced = [(one.get("channel"), key) for one in sensors for key in ("floor", "direction") if one.get(key) == OPEN]
    if unplaced and not unfinished:
        channel, key = unplaced[0]
        raise InputError(f'the {key} of sensor {channel!r} is still "?". Fill in each "?", or remove that sensor.')
    if unplaced:
        logging.getLogger("afterquake").warning(
            "The building file leaves some floors or directions open. That will do for frequencies, but not to learn."
        )
    stand_ins: dict[str, Any] = {"floor": "roof", "direction": "x"}
    filled = [
        {key: stand_ins.get(key, OPEN) if value == OPEN else value for key, value in one.items()} for one in sensors
    ]
    stated = _stated(document) | {"sensors": list(map(_stated, filled))}
    if unfinished and document.get("storeys") == OPEN and "storey_heights" not in stated:
        stated["storeys"] = 1 + max((one["floor"] for one in filled if type(one.get("floor")) is int), default=0)
    return stated


def _stated(table: dict[str, Any]) -> dict[str, Any]:
    return {key: _stated(value) if isinstance(value, dict) else value for key, value in table.items() if value != OPEN}
