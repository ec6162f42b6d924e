"""The temperatures of a healthy year and of the year of earthquakes."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np
import polars as pl

from afterquake.core.arrays import Floats
from afterquake.errors import InputError

PLAUSIBLE = (-60.0, 70.0)


@dataclass(frozen=True, eq=False)
class Year:
    lowest: Floats  # Celsius, one a day
    highest: Floats

    def draw(self, count: int, seed: int) -> Floats:
        """Temperatures at random moments, in order of time; each day swings from its lowest to its highest."""
        moments = np.sort(np.random.default_rng(seed).uniform(0, len(self.lowest), count))
        days = moments.astype(int)
        warmth = (1 - np.cos(2 * np.pi * moments)) / 2
        return np.round(self.lowest[days] + warmth * (self.highest - self.lowest)[days], 1)


def seasonal_year() -> Year:
    """A mild coast: the daily mean runs from 14 C in mid-January to 23 C, and each day swings by 7 C."""
    mean = 18.5 - 4.5 * np.cos(2 * np.pi * (np.arange(365) - 15) / 365)
    return Year(mean - 3.5, mean + 3.5)


def read_years(path: Path) -> tuple[Year, Year]:
    """The last two calendar years of a table whose first column is a date, and whose numbers are all Celsius."""
    remedy = "Give a CSV file with a header, ISO dates in its first column and temperatures in Celsius in the others."
    try:
        table = pl.read_csv(path.read_bytes(), try_parse_dates=True, infer_schema_length=None)
    except (OSError, pl.exceptions.PolarsError) as error:
        raise InputError(f"{path}: cannot be read as a table. {remedy}") from error
    numeric = [name for name, kind in table.schema.items() if kind.is_numeric()]
    if table.dtypes[0] not in (pl.Date, pl.Datetime) or not numeric:
        raise InputError(f"{path}: holds no dated temperatures. {remedy}")
    days = (
        table.select(
            day=pl.first().dt.date(),
            lowest=pl.min_horizontal(numeric).fill_nan(None),
            highest=pl.max_horizontal(numeric).fill_nan(None),
        )
        .drop_nulls()
        .group_by("day")
        .agg(pl.min("lowest"), pl.max("highest"))
        .sort("day")
        .with_columns(year=pl.col("day").dt.year())
    )
    values = days.select("lowest", "highest").to_numpy()
    if not len(values) or values.min() < PLAUSIBLE[0] or values.max() > PLAUSIBLE[1]:
        raise InputError(f"{path}: its numbers are not air temperatures in Celsius. {remedy}")
    years = [Year(part["lowest"].to_numpy(), part["highest"].to_numpy()) for part in days.partition_by("year")[-2:]]
    return years[0], years[-1]
