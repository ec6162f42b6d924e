"""Parquet tables."""

from dataclasses import replace

from afterquake.readers.faults import parsing
from afterquake.readers.file import File
from afterquake.readers.formats.arrays import check_values
from afterquake.readers.tables.cells import Dialect
from afterquake.readers.tables.columns import table_content
from afterquake.readers.tables.dates import read_stamps
from afterquake.readers.tables.header import split_headings
from afterquake.readers.tables.roles import Column
from afterquake.readers.trace import Content


def read(file: File) -> Content:
    import polars as pl

    with parsing("Parquet"):
        table = pl.scan_parquet(file.read())
        check_values(table.select(pl.len()).collect().item() * len(table.collect_schema()), file)
        frame = table.collect()
    times: list[Column] = []
    numbers: list[Column] = []
    warnings: list[str] = []
    for heading, series in zip(split_headings(frame.columns), frame, strict=True):
        if series.dtype == pl.Datetime:
            times.append(Column(heading, series.dt.epoch("us").to_numpy() / 1e6, stamped=True, dated=True))
        elif series.dtype in (pl.Duration, pl.Time):
            times.append(Column(heading, series.cast(pl.Duration("ns")).cast(pl.Int64).to_numpy() / 1e9, stamped=True))
        elif series.dtype.is_numeric():
            index = heading.name == "__index_level_0__"  # pandas writes it last
            numbers.insert(0 if index else len(numbers), Column(heading, series.cast(pl.Float64).to_numpy()))
        elif series.dtype == pl.String and len(series) and Dialect(",").kind(series[0] or "") == "stamp":
            seconds, dated, doubt = read_stamps(series)
            times.append(Column(heading, seconds, stamped=True, dated=dated))
            warnings += [doubt] if doubt else []
    content = table_content("Parquet", times + numbers)
    return replace(content, warnings=(*warnings, *content.warnings))
