"""Spreadsheets. Each sheet goes through the reader of text tables, so that the same rules find its header."""

import re
from collections.abc import Iterator
from dataclasses import replace
from datetime import timedelta
from typing import Any, BinaryIO
from zipfile import BadZipFile, ZipFile

from afterquake.errors import InputError
from afterquake.readers.faults import NoAcceleration, NotARecord, parsing
from afterquake.readers.file import File
from afterquake.readers.formats import text_table
from afterquake.readers.limits import MAX_CELLS
from afterquake.readers.trace import Content

_DECIMAL_COMMA = r"(^|\t)-?(0,\d+|\d+,(\d\d?|\d{4,}))(\t|$)"


def sheets(file: File) -> Iterator[tuple[str, list[list[Any]]]]:
    """Each sheet's name and rows."""
    from python_calamine import CalamineWorkbook

    file.check_size()
    with file.open() as stream, parsing("a workbook", (BadZipFile,)):
        if file.head.startswith(b"PK"):
            _check_extent(stream)
        workbook = CalamineWorkbook.from_filelike(stream)
    for name in workbook.sheet_names:
        with parsing("a workbook"):
            rows = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python()
        yield name, rows


def read(file: File) -> Content:
    tables: dict[str, Content] = {}
    faults: list[tuple[int, InputError]] = []
    for name, rows in sheets(file):
        text = "".join("\t".join(map(cell_text, row)) + "\n" for row in rows)
        if re.search(_DECIMAL_COMMA, text, re.M):  # numbers kept as text, beside true ones
            text = re.sub(r"(?<![^\t\n])(-?\d+),(?=\d+([eE][+-]?\d+)?[\t\n])", r"\1.", text)
        try:
            tables[name] = text_table.read(File(file.path, text.encode()))
        except NoAcceleration:
            raise
        except NotARecord:
            continue
        except InputError as error:
            faults.append((len(rows), InputError(f"sheet {name!r}: {error}")))
    # A sheet far shorter than the longest holds notes or a summary.
    longest = max((len(sheet.traces[0].values) for sheet in tables.values()), default=0)
    if fault := next((error for length, error in faults if length > longest / 10), None):
        raise fault
    if not tables:
        raise NotARecord("none of its sheets holds a table of numbers. Put one channel in each column.")
    tables = {name: sheet for name, sheet in tables.items() if len(sheet.traces[0].values) > longest / 10}
    traces = [replace(one, origin=name * (len(tables) > 1)) for name, sheet in tables.items() for one in sheet.traces]
    return Content("spreadsheet", tuple(traces), tuple(one for sheet in tables.values() for one in sheet.warnings))


def _check_extent(file: BinaryIO) -> None:
    """A sheet is loaded as a full rectangle, so one stray cell far away would exhaust the memory."""
    archive = ZipFile(file)
    for name in archive.namelist():
        with archive.open(name) as stream:
            corner = re.search(rb'<dimension ref="[A-Z]+\d+:([A-Z]+)(\d+)"', stream.read(4096))
        if corner and int(corner[2]) * sum((code - 64) * 26**n for n, code in enumerate(corner[1][::-1])) > MAX_CELLS:
            raise InputError(
                f"a sheet reaches to cell {(corner[1] + corner[2]).decode()}, past the limit of {MAX_CELLS:,} cells. "
                "Delete the stray cells, or save it as CSV."
            )
    file.seek(0)


def cell_text(value: Any) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, timedelta):
        return repr(value.total_seconds())
    return " ".join(str(value).replace('"', "").split())
