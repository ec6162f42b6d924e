"""What the verbs accept in place of a baseline, a building or a list of records."""

import os
from pathlib import Path
from typing import Any

from afterquake.core.baseline import Baseline
from afterquake.core.building import Building
from afterquake.errors import InputError
from afterquake.store.baseline_file import is_baseline, load_baseline

PathLike = str | os.PathLike[str]
Reference = Baseline | Building | PathLike


def as_reference(reference: Reference, sensorless: bool = False) -> Baseline | Building:
    if isinstance(reference, Baseline | Building):
        return reference
    if is_baseline(Path(reference)):
        return load_baseline(reference)
    from afterquake.readers.building_file import read_building

    try:
        return read_building(reference, sensorless=sensorless)
    except InputError as error:
        if Path(reference).suffix.lower() in (".toml", ".txt"):
            raise
        raise InputError(f"{error} If it is meant to be a baseline, it is damaged: learn it again.") from error


def as_list(records: Any) -> list[Any]:
    return list(records) if isinstance(records, list | tuple) or hasattr(records, "__next__") else [records]
