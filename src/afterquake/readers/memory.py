"""Records that are already in memory: arrays, mappings of names to arrays, data frames, ObsPy streams and Records."""

from collections.abc import Mapping
from typing import Any

import numpy as np

from afterquake.core.record import Record
from afterquake.errors import InputError
from afterquake.readers.formats.arrays import named_content
from afterquake.readers.seed_codes import other_instrument
from afterquake.readers.tables.columns import array_columns, table_content
from afterquake.readers.trace import Clock, Content, Trace


def held_content(held: Any) -> Content:
    if isinstance(held, Content):
        return held
    if isinstance(held, Record):
        return _of_record(held)
    if hasattr(held, "traces") or hasattr(held, "stats"):
        from afterquake.readers.formats.seismic import stream_content

        return stream_content(getattr(held, "traces", [held]))
    if isinstance(held, Mapping):
        return named_content("arrays", {str(name): value for name, value in held.items()})
    if hasattr(held, "columns"):
        columns = {str(name): np.asarray(getattr(held[name], "values", held[name])) for name in held.columns}
        index: Any = getattr(held, "index", None)
        timed = index is not None and index.dtype.kind in "fMm"
        return named_content("data frame", {str(index.name or "time"): index.values} | columns if timed else columns)
    try:
        array = np.ma.filled(held.astype(float), np.nan) if np.ma.isMaskedArray(held) else np.asarray(held)
    except ValueError as error:
        raise InputError("its rows are of unequal length. Give an array of samples by channels.") from error
    return table_content("array", array_columns(array))


def _of_record(record: Record) -> Content:
    start = record.time.timestamp() if record.time else None
    clock = Clock(record.sample_rate, start, dated=start is not None)
    numbered = [channel.name for channel in record.channels] == [str(n + 1) for n in range(len(record.channels))]
    traces = (
        Trace(
            one.name,
            row,
            clock,
            one.units,
            unnamed=numbered,
            networked=True,
            other_instrument=other_instrument(one.name),
        )
        for one, row in zip(record.channels, record.values, strict=True)
    )
    return Content("record", tuple(traces), record.warnings)
