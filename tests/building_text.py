"""A Building as the text of its file."""

from dataclasses import asdict, replace
from typing import Any

from afterquake.core.building import Building
from afterquake.readers.building.drafting import toml_value as _scalar


def building_text(building: Building) -> str:
    """TOML that reads back as `building`, less its imported model."""
    top: dict[str, Any] = asdict(replace(building, model=None)) | {"length_units": "m"}
    records = {key: top.pop(key) for key in ("units", "sample_rate", "synchronised")}
    for key in ("drift_limit", "severe_drift"):
        top[key] = {axis: drifts for axis in "xy" if (drifts := top.pop(f"{key}_{axis}") or top.get(key))} or None
    for sensor in top["sensors"]:
        axis, angle = sensor.pop("axis"), sensor.pop("angle")
        azimuth = ((building.x_azimuth or 0) - angle - 90 * (axis == "y")) % 360
        sensor["direction"] = {0: axis, 180: f"-{axis}"}.get(angle, azimuth)
        if angle % 180:
            top["x_azimuth"] = building.x_azimuth or 0
    for component in top["components"]:
        component |= {"medians": component["medians"] or None, "dispersion": component.pop("dispersions") or None}
    tables = [("", top), ("[records]", records), ("[frame]", top.pop("frame") or {})]
    tables += [(f"[[{key}]]", entry) for key in ("sensors", "lateral", "components") for entry in top.pop(key)]
    lines = []
    for title, table in tables:
        if entries := [f"{key} = {toml_value(value)}" for key, value in table.items() if value is not None]:
            lines += [title, *entries, ""]
    return "\n".join(lines).lstrip()


def toml_value(value: Any) -> str:
    if isinstance(value, dict):
        pairs = (f"{key} = {toml_value(entry)}" for key, entry in value.items() if entry is not None)
        return "{ " + ", ".join(pairs) + " }"
    return "[" + ", ".join(map(toml_value, value)) + "]" if isinstance(value, list | tuple) else _scalar(value)
