"""Stored assessments and waveforms as CSV."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from afterquake.core.building import Building
from afterquake.core.record import SI_ACCELERATION, Record
from afterquake.readers.units import to_si
from afterquake.store.contents import Json

COLUMNS = (
    "id", "building", "record", "kind", "event", "began", "ended", "verdict", "standing", "score", "threshold",
    "detectable_loss", "reason",
)  # fmt: skip
ROWS_AT_ONCE = 2000
FORMULA = re.compile(r"\s*[=+\-@]")


def history_csv(assessments: Iterable[Json]) -> Iterator[str]:
    yield _line([*COLUMNS, "first_frequency", "largest_storey_loss", "peak_drift"])
    for one in assessments:
        frequency = one["modes"][0]["frequency"] if one["modes"] else None
        loss = max((storey["loss"] for storey in one["storeys"]), default=None)
        drift = max((storey["peak"] for storey in one["drifts"] if storey["peak"] is not None), default=None)
        yield _line([*(one[name] for name in COLUMNS), frequency, loss, drift])


def waveforms_csv(record: Record, building: Building) -> Iterator[str]:
    """As a logger would have saved it, with every digit, so that `assess` reads back the same record."""
    scales = {sensor.channel: sensor.scale for sensor in building.sensors if sensor.scale}
    counts = to_si(building.units)
    names, gains = [], []
    for channel in record.channels:
        scale = scales.get(channel.name) if channel.units == SI_ACCELERATION else None
        units = "counts" if scale and counts else channel.units
        names.append(f"{channel.name} ({units})" if units else channel.name)
        gains.append([scale * (counts or 1.0) if scale else 1.0])
    yield _line(["time (s)", *names])
    for first in range(0, record.values.shape[1], ROWS_AT_ONCE):
        values = record.values[:, first : first + ROWS_AT_ONCE] / gains
        times = np.round((first + np.arange(values.shape[1])) / record.sample_rate, 9)
        yield "".join(",".join(map(repr, row)) + "\n" for row in np.vstack([times, values]).T.tolist())


def _line(cells: Sequence[object]) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    line = io.StringIO()
    csv.writer(line).writerow(f"'{cell}" if isinstance(cell, str) and FORMULA.match(cell) else cell for cell in cells)
    return line.getvalue()[:-2] + "\n"
