"""A building file's keys checked against the schema, with each fault put in the file's own terms."""

from difflib import get_close_matches
from typing import Any

from pydantic import ValidationError

from afterquake.errors import InputError
from afterquake.readers.building import schema

MOST_FAULTS_SHOWN = 5
# What a message calls an entry of each list, and the key that names it.
_ENTRIES = {"sensors": ("sensor", "channel"), "lateral": ("line", "name"), "components": ("component", "name")}
_HOMES: dict[type[schema.Table], str] = {
    schema.BuildingTable: "at the top, above every [table]",
    schema.RecordsTable: "under [records]",
    schema.SensorTable: "under a [[sensors]]",
    schema.FrameTable: "under [frame]",
    schema.IsolationTable: "in isolation = { ... }",
    schema.LateralTable: "under a [[lateral]]",
    schema.ComponentTable: "under a [[components]]",
}


def validate(document: dict[str, Any]) -> schema.BuildingTable:
    try:
        return schema.BuildingTable.model_validate(document)
    except ValidationError as error:
        faults = list(dict.fromkeys(_describe(fault, document) for fault in error.errors()))
        more = f" There are {len(faults) - MOST_FAULTS_SHOWN} more." if len(faults) > MOST_FAULTS_SHOWN else ""
        raise InputError(" ".join(faults[:MOST_FAULTS_SHOWN]) + more) from None


def _advice(key: str, keys: list[str]) -> str:
    for home, place in _HOMES.items():
        if key in home.model_fields:
            return f"It belongs {place}"
    if close := get_close_matches(key.lower(), keys, 1):
        return f"Did you mean {close[0]!r}?"
    return f"The keys here are {', '.join(keys)}"


def _describe(fault: Any, document: dict[str, Any]) -> str:
    steps = [f"entry {step + 1}" if isinstance(step, int) else step for step in fault["loc"]]
    if len(steps) > 1 and steps[0] in _ENTRIES:
        entry, (noun, key) = document[steps[0]][fault["loc"][1]], _ENTRIES[steps[0]]
        named = isinstance(entry, dict) and key in entry
        steps[:2] = [f"{noun} {entry[key]!r}" if named else f"[[{steps[0]}]] {steps[1]}"]
    elif steps and steps[0] in ("drift_limit", "severe_drift") and not isinstance(document[steps[0]], dict):
        del steps[1]  # the direction, which the file did not give
    if fault["type"] == "missing":
        problem = f"{steps.pop()} is missing. Add it"
    elif isinstance(unknown := fault.get("ctx", {}).get("error"), schema.UnknownKey):
        problem = f"unknown key {unknown.args[0]!r}. {_advice(*unknown.args)}"
    elif fault["type"] == "value_error":
        problem = str(fault["ctx"]["error"])
    else:
        wanted = "should be a table" if fault["type"] == "model_type" else fault["msg"].removeprefix("Input ")
        problem = f"{wanted}; found {fault['input']!r:.60}"
    sentence = f"{', '.join(steps)}: {problem}" if steps else problem
    return sentence if sentence.endswith("?") else f"{sentence}."
