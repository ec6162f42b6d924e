"""Spreadsheets. Each sheet goes through the reader of text tables, so that the same rules find its header."""

import re
from dataclasses import replace
from datetime import timedelta
from typing import Any

from afterquake.readers.file import File
from afterquake.readers.formats import text_table
from afterquake.readers.trace import Content, NotARecord

_DECIMAL_COMMA = r"(^|\t)-?(0,\d+|\d+,(\d\d?|\d{4,}))(\t|$)"


def read(file: File) -> Content:
    from python_calamine import CalamineWorkbook

    file.check_size()
    sheets: dict[str, Content] = {}
    with file.open() as stream:
        workbook = CalamineWorkbook.from_filelike(stream)
        for name in workbook.sheet_names:
            rows = workbook.get_sheet_by_name(name, load_merged_cells=False).to_python()
            text = "".join("\t".join(map(_cell, row)) + "\n" for row in rows)
            if re.search(_DECIMAL_COMMA, text, re.M):  # numbers kept as text, beside true ones
                text = re.sub(r"(?<![^\t\n])(-?\d+),(?=\d+([eE][+-]?\d+)?[\t\n])", r"\1.", text)
            try:
                sheets[name] = text_table.read(File(file.path, text.encode()))
            except NotARecord:
                continue
    if not sheets:
        raise NotARecord("none of its sheets holds a table of numbers. Put one channel in each column.")
    # A sheet far shorter than the longest holds notes or a summary.
    longest = max(len(sheet.traces[0].values) for sheet in sheets.values())
    sheets = {name: sheet for name, sheet in sheets.items() if len(sheet.traces[0].values) > longest / 10}
    traces = [replace(one, origin=name * (len(sheets) > 1)) for name, sheet in sheets.items() for one in sheet.traces]
    return Content("spreadsheet", tuple(traces), tuple(one for sheet in sheets.values() for one in sheet.warnings))


def _cell(value: Any) -> str:
    if isinstance(value, float):
        return repr(value).removesuffix(".0")
    if isinstance(value, timedelta):
        return repr(value.total_seconds())
    return " ".join(str(value).replace('"', "").split())
