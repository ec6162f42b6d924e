"""Parquet tables."""

from afterquake.readers.faults import parsing
from afterquake.readers.file import File
from afterquake.readers.formats.arrays import check_values, named_content
from afterquake.readers.trace import Content


def read(file: File) -> Content:
    import polars as pl

    with parsing("Parquet"):
        table = pl.scan_parquet(file.read())
        check_values(table.select(pl.len()).collect().item() * len(table.collect_schema()), file)
        frame = table.cast({pl.selectors.numeric(): pl.Float64, pl.Time: pl.Duration("ns")}).collect()
    columns = sorted(frame, key=lambda series: series.name != "__index_level_0__")  # pandas writes its index last
    return named_content("Parquet", {one.name: one.to_numpy() for one in columns if not one.dtype.is_nested()})
