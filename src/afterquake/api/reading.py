"""Reading a record, saying what it holds, and drafting its building file."""

import re
from collections.abc import Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any

from afterquake.core.building import Building
from afterquake.core.record import Record
from afterquake.errors import InputError
from afterquake.readers.building.drafting import draft_building
from afterquake.readers.building_file import as_building
from afterquake.readers.naming import quoted
from afterquake.readers.sources import Source, find_sources, read_source
from afterquake.readers.summary import Summary, summarise


def read(
    record: Any,
    building: str | PathLike[str] | Building | None = None,
    *,
    units: str | None = None,
    sample_rate: float | None = None,
) -> Record:
    """Read one record, with its channels on one clock.

    Parameters
    ----------
    record : path, list of paths, array, dict of arrays, data frame or ObsPy stream
        A path is a file, a zip or a folder. An array is samples by channels.
    building : path or Building, optional
        With it, the record holds the listed channels. Without it, all that may be accelerations.
    units : str, optional
        Such as "g", where the file states none.
    sample_rate : float, optional
        In Hz, where the file states none.

    Returns
    -------
    Record
        In m/s2 wherever the units are known, with NaN for a gap.
    """
    known = None if building is None else as_building(building, unfinished=True)
    return read_source(only_source(record, known), known, units=units, sample_rate=sample_rate)


def info(record: Any) -> Summary:
    """Say what one record holds, before its channels are joined.

    Parameters
    ----------
    record
        As `read` takes it.

    Returns
    -------
    Summary
        Its format, and each channel's own count, rate (Hz), units, peak and gaps.
    """
    return summarise(only_source(record, None))


def info_all(records: Any) -> Iterator[Summary | InputError]:
    """The same for every record in some files or folders. One that cannot be read gives its error."""
    yield from map(_summary, _sources(records, None))


def init(record: Any, model: str | PathLike[str] | None = None) -> str:
    """Draft a building file from a record.

    Parameters
    ----------
    record
        As `read` takes it.
    model : path, optional
        The engineer's model, as `read_model` takes it. It gives the heights, masses and floor names.

    Returns
    -------
    str
        Commented TOML that lists the record's accelerometers. What the record does not state is left as "?".
    """
    from afterquake.readers.model_file import read_model

    imported = None if model is None else (Path(model).as_posix(), read_model(model))
    sources = _sources(record, None)
    beside = [
        one
        for one in sources
        if len(one.paths) == 1 and one.paths[0].parent in [path.parent for path in sources[0].paths]
    ]
    if len(beside) > 1 and all(isinstance(one, Summary) and _is_one_channel(one) for one in map(_summary, beside)):
        paths = tuple(one.paths[0] for one in beside)
        folder = next((one for one in paths[0].parents if not re.match("(?i)accel", one.name)), paths[0].parent)
        joined = summarise(replace(sources[0], name=folder.name, paths=paths))
        remark = "Each file is taken as one sensor. If they are runs of the same sensor, keep one."
        return draft_building(joined, remark, imported)
    remark = f'This is the first of {len(sources)} records. If each file is one floor, name channels "FILE/NAME".'
    return draft_building(summarise(sources[0]), remark if sources[1:] else "", imported)


def _summary(source: Source) -> Summary | InputError:
    try:
        return summarise(source)
    except InputError as error:
        return error


def _is_one_channel(summary: Summary) -> bool:
    """Dated files that belong together have been joined already."""
    return len(summary.channels) == 1 and summary.channels[0].time is None


def _sources(record: Any, building: Building | None) -> list[Source]:
    files = isinstance(record, list | tuple) and record and all(isinstance(one, str | PathLike) for one in record)
    return find_sources(record if files else [record], building)


def only_source(record: Any, building: Building | None) -> Source:
    sources = _sources(record, building)
    if len(sources) > 1:
        raise InputError(
            f"{record}: it holds {len(sources)} records ({quoted([one.name for one in sources], 3)}), since their "
            'channels repeat or their times differ. Name one. If each file is one floor, name the channels "FILE/NAME" '
            "in the building file."
        )
    return sources[0]
