"""Reading a record, saying what it holds, and drafting its building file."""

from os import PathLike
from typing import Any

from afterquake.errors import InputError
from afterquake.nouns.building import Building
from afterquake.nouns.record import Record
from afterquake.readers.building_file import as_building
from afterquake.readers.naming import quoted
from afterquake.readers.sources import Source, find_sources, read_source


def read(
    record: Any,
    building: str | PathLike[str] | Building | None = None,
    *,
    units: str | None = None,
    sample_rate: float | None = None,
) -> Record:
    """One record, from a file, a zip, a folder, a list of files, an array of samples by channels or an ObsPy stream.

    With a building, it holds the listed channels in m/s2. Without one, it holds all that may be accelerations, in
    m/s2 where their units are known. `units` and `sample_rate` serve where the file states none.
    """
    known = None if building is None else as_building(building)
    return read_source(_only_source(record, known), known, units=units, sample_rate=sample_rate)


def _sources(record: Any, building: Building | None) -> list[Source]:
    files = isinstance(record, list | tuple) and record and all(isinstance(one, str | PathLike) for one in record)
    return find_sources(record if files else [record], building)


def _only_source(record: Any, building: Building | None) -> Source:
    sources = _sources(record, building)
    if len(sources) > 1:
        raise InputError(
            f"{record}: it holds {len(sources)} records ({quoted([one.name for one in sources], 3)}), since their "
            'channels repeat or their times differ. Name one. If each file is one floor, name the channels "FILE/NAME" '
            "in the building file."
        )
    return sources[0]
