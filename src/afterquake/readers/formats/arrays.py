"""Named arrays: NumPy's files, and whatever else comes as a mapping of names to arrays."""

import mmap
import re
from collections import defaultdict
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import Any
from zipfile import BadZipFile

import numpy as np

from afterquake.errors import InputError
from afterquake.readers.faults import NotARecord, parsing
from afterquake.readers.file import File
from afterquake.readers.limits import CACHED_VALUES, MAX_VALUES, most_expanded
from afterquake.readers.tables.cells import Dialect
from afterquake.readers.tables.clock import round_rate
from afterquake.readers.tables.columns import array_columns, table_content
from afterquake.readers.tables.dates import stamp_column
from afterquake.readers.tables.header import Heading, split_headings
from afterquake.readers.tables.roles import TIME_NAMES, Column
from afterquake.readers.trace import Content

MAPPED_BYTES = 2**26
_RATE = r"fs|sr|sfreq|rate|sampl(e|ing)_?(rate|freq(uency)?)(_hz)?"
_STEP = r"dt|delta_?t|time_?step|sampl(e|ing)_?(interval|period)"
_GROUPS = r"^[^(\[]*/(?![mnu]?s(ec)?(\^?2|²)?$)"  # before a path's last part; not the stroke of "m/s2" or "time/ms"
_NAMES = r"(channels?|columns?|sensors?)_?(names|labels)?|names|labels|block0_items"


def read_npy(file: File) -> Content:
    if file.data is not None or file.size < MAPPED_BYTES:
        with file.open() as stream, parsing("a NumPy array"):
            array = np.load(stream)
        return table_content("NumPy", array_columns(_column_major(array)))
    with parsing("a NumPy array"):
        array = np.load(file.path, mmap_mode="r")
    columns, held = array_columns(np.asarray(array)), set[int]()
    return table_content("NumPy", [replace(one, values=_Mapped(one.values, array.base, held)) for one in columns])


def _column_major(array: Any) -> Any:
    """Copied a few rows at a time, so that memory is crossed once and not once for each channel."""
    if array.ndim != 2 or array.dtype.kind not in "fiu" or array.flags.fortran or not 1 < array.shape[1] < len(array):
        return array
    columns, rows = np.empty(array.shape, order="F"), max(1, CACHED_VALUES // array.shape[1])
    for begin in range(0, len(array), rows):
        columns[begin : begin + rows] = array[begin : begin + rows]
    return columns


@dataclass(frozen=True, eq=False)
class _Mapped:
    """One column of a mapped file, whose pages are given back as it is read so that memory stays flat."""

    column: Any
    mapping: Any
    held: set[int]  # where the pages that are still held begin, roughly; shared by the file's columns

    def __len__(self) -> int:
        return len(self.column)

    def __getitem__(self, part: Any) -> Any:
        wanted = self.column[part]
        values = np.empty(len(wanted))
        rows = max(1, MAPPED_BYTES // abs(wanted.strides[0]))
        for begin in range(0, len(wanted), rows):
            # The next column of a table lies in the same pages. Windows cannot give them back.
            if (place := wanted[begin:].ctypes.data >> 20) not in self.held and hasattr(mmap, "MADV_DONTNEED"):
                self.mapping.madvise(mmap.MADV_DONTNEED)
                self.held.clear()
                self.held.add(place)
            values[begin : begin + rows] = wanted[begin : begin + rows]
        return values


def read_npz(file: File) -> Content:
    with file.open() as stream, parsing("NumPy arrays", (BadZipFile,)), np.load(stream) as archive:
        arrays = dict(archive)
    return named_content("NumPy", arrays)


def check_values(count: int, file: File) -> None:
    """Before a compressed file is expanded."""
    if count > min(MAX_VALUES, most_expanded(file.size) // 2):
        raise InputError(f"it would expand to {count:,} values, which is past the limit. Save a shorter record.")


def named_content(
    format: str,
    variables: Mapping[str, Any],
    units: Mapping[str, str] | None = None,
    rates: Mapping[str, float] | None = None,
) -> Content:
    """The long arrays are the channels. Short ones may state their rate, units and names.

    A name may be a path, as in "run/acc". `units` and `rates` give those of single arrays, by name.
    """
    arrays = {name: np.squeeze(np.asarray(value)) for name, value in variables.items()}
    long = {name: one for name, one in arrays.items() if _is_series(one)}
    if not long:
        raise NotARecord("it holds no array of samples. Save the accelerations as a plain numeric array.")
    longest = max(max(one.shape) for one in long.values())
    long = {name: one for name, one in long.items() if max(one.shape) > longest / 10}
    words, labels = _stated(arrays, "units?", "UO"), _stated(arrays, _NAMES, "UO")
    stated = str(words[0]) if len(set(words)) == 1 and not units else None
    leaves = [re.sub(_GROUPS, "", name) for name in long]
    names = leaves if len(set(leaves)) == len(leaves) else list(long)
    several = sum(not re.fullmatch(f"{TIME_NAMES}|axis1", leaf.lower()) for leaf in leaves) > 1
    tables: dict[tuple[int, float | None], list[Column]] = defaultdict(list)
    for heading, (path, array) in zip(split_headings(names), long.items(), strict=True):
        heading = replace(heading, units=(units or {}).get(path, heading.units))
        columns = tables[max(array.shape), (rates or {}).get(path) or stated_rate(arrays)]
        if array.dtype.kind not in "fiu":
            columns.insert(0, _time_column(heading, array))
        elif array.ndim == 1:
            columns.append(Column(heading, array))
        else:
            matrix = array if len(array) >= array.shape[1] else array.T
            columns += _matrix_columns(matrix, heading, labels, words, several)
    contents = []
    for (_, rate), columns in tables.items():
        with suppress(*[NotARecord] * (len(tables) > 1)):
            contents.append(table_content(format, columns, rate, stated))
    return Content(format, sum((one.traces for one in contents), ()), sum((one.warnings for one in contents), ()))


def _is_series(array: Any) -> bool:
    if array.dtype.kind in "UO" and array.ndim == 1 and array.size > 2:
        return isinstance(array[0], str) and ":" in array[0] and Dialect(",").kind(array[0]) == "stamp"
    return array.dtype.kind in "fiuMm" and 1 <= array.ndim <= 2 and array.size > 0


def _time_column(heading: Heading, array: Any) -> Column:
    if array.dtype.kind in "UO":
        return stamp_column(heading, array.tolist())
    dated = array.dtype.kind == "M"
    seconds = (array - np.datetime64(0, "s") if dated else array) / np.timedelta64(1, "s")
    return Column(heading, seconds, stamped=True, dated=dated)


def stated_rate(arrays: Mapping[str, Any]) -> float | None:
    rate, step = (_stated(arrays, pattern, "fiu") for pattern in (_RATE, _STEP))
    if len(rate) == 1 and 0 < rate[0] < np.inf:
        return float(rate[0])
    return round_rate(1 / step[0], 10**6) if len(step) == 1 and 0 < step[0] < np.inf else None


def _matrix_columns(matrix: Any, heading: Heading, labels: list[Any], units: list[Any], several: bool) -> list[Column]:
    width = matrix.shape[1]
    if len(labels) == width and not several:
        headings = split_headings([str(label) for label in labels])
    else:
        headings = [Heading(f"{heading.name}/{number}" if several else "") for number in range(1, width + 1)]
    if len(units) == width:
        headings = [replace(one, units=str(word).strip()) for one, word in zip(headings, units, strict=True)]
    return array_columns(matrix, [replace(one, units=one.units or heading.units) for one in headings])


def _stated(arrays: Mapping[str, Any], pattern: str, kinds: str) -> list[Any]:
    for name, array in arrays.items():
        if array.dtype.kind in kinds and array.size < 5000 and re.fullmatch(pattern, name.rsplit("/")[-1], re.I):
            return list(array.ravel().tolist())
    return []
