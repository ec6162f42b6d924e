"""The building file: from TOML to a Building."""

import logging
import tomllib
from os import PathLike
from pathlib import Path

from afterquake.core.building import Building
from afterquake.errors import InputError
from afterquake.readers.building.open_values import without_open_values
from afterquake.readers.faults import named
from afterquake.readers.limits import MAX_BUILDING_FILE_BYTES
from afterquake.readers.text import decode, with_newlines


def as_building(
    building: str | PathLike[str] | Building, unfinished: bool = False, sensorless: bool = False
) -> Building:
    """The building itself, or that of a file as `read_building` reads it."""
    return building if isinstance(building, Building) else read_building(building, unfinished, sensorless)


def read_building(path: str | PathLike[str], unfinished: bool = False, sensorless: bool = False) -> Building:
    """Read a building file.

    Parameters
    ----------
    path : path
        A TOML file.
    unfinished : bool
        Accept a draft with floors or directions still open, which is enough to read records and find modes.
    sensorless : bool
        Accept a file that lists no sensors, which is enough to plan them.

    Returns
    -------
    Building
        In SI units.
    """
    path = Path(path)
    with named(path), path.open("rb") as stream:
        data = stream.read(MAX_BUILDING_FILE_BYTES + 1)
        if len(data) > MAX_BUILDING_FILE_BYTES or data.startswith(b"PK\3\4"):
            raise InputError("this is not a building file, which is a short TOML text. `afterquake init` drafts one.")
        building = _parsed(decode(data), path, unfinished)
        if not building.sensors and not sensorless:
            raise InputError("sensors is missing. Add a [[sensors]] for each channel; only `plan` needs none.")
    return building


def parse_building(text: str) -> Building:
    """A description that was accepted before, such as a store's: its lengths are not doubted again."""
    return _parsed(text, None, unfinished=False)


def _parsed(text: str, path: Path | None, unfinished: bool) -> Building:
    from afterquake.readers.building.own_model import stated_model, with_model
    from afterquake.readers.building.validation import validate
    from afterquake.readers.building.values import building_of, check_length_units

    try:
        document = tomllib.loads(with_newlines(text))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise InputError(
            f'not valid TOML: {error}. Text needs straight "quotes", and numbers a decimal point.'
        ) from None
    table = validate(without_open_values(document, unfinished))
    if path:
        check_length_units(table)
    if not (path and table.model):
        return building_of(table, path.stem if path else "Building")
    model = stated_model(path.parent / table.model.replace("\\", "/"), table.model_angle)
    if not table.storeys and not table.storey_heights:
        table.storeys = model.storeys
    building = with_model(building_of(table, path.stem), model)
    for note in building.model.notes if building.model else ():
        logging.getLogger("afterquake").warning("%s: %s", model.source, note)
    return building
