"""A simulated record on disk. It ends in a digest of all before it, so one that was changed is no longer ours."""

import csv
import hashlib
import io
import logging
from decimal import Decimal
from pathlib import Path
from typing import BinaryIO

import numpy as np

from afterquake.core.building import Building
from afterquake.core.record import SI_ACCELERATION, Record
from afterquake.errors import InputError
from afterquake.outputs import Output
from afterquake.readers.units import ACCELERATIONS

# The digest is in decimal digits. In a .csv they end the last number, far past its precision, so that the file stays a
# plain table for any program. In a .npy they lie past the array's end, where NumPy does not look.
MARK_DIGITS, LAST_NUMBER_DECIMALS = 24, 30
BLOCK_BYTES = 2**20

log = logging.getLogger("afterquake")


def simulation_output(path: Path, force: bool) -> Output:
    if path.suffix.lower() not in (".csv", ".npy"):
        raise InputError(f"{path}: a simulated record is written as .csv or .npy. Use one of those endings.")
    return Output(path, _objection, force)


def save_simulation(record: Record, building: Building, output: Output) -> None:
    """As the logger would have saved it, so that reading it with the same building gives the record back."""
    units = building.units or SI_ACCELERATION
    table = record.values.T / [(sensor.scale or 1.0) * ACCELERATIONS[units] for sensor in building.sensors]
    with output.writing() as stream:
        if output.path.suffix.lower() == ".npy":
            np.save(stream, np.ascontiguousarray(table))
            if not (building.units and building.sample_rate):
                log.warning(
                    '%s: .npy states neither units nor rate. Put units = "%s" and sample_rate = %g under [records].',
                    *(output.path, units, record.sample_rate),
                )
        else:
            import polars

            header = io.StringIO()
            names = [f"{channel.name} ({units})" for channel in record.channels]
            csv.writer(header, lineterminator="\n").writerow(["time (s)", *names])
            stream.write(header.getvalue().encode())
            times = polars.Series("time", np.round(np.arange(len(table)) / record.sample_rate, 9))
            rows = polars.DataFrame(table.astype(np.float32)).insert_column(0, times)
            rows[:-1].write_csv(stream, include_header=False)
            others, _, last = rows[-1:].write_csv(include_header=False).rpartition(",")
            stream.seek(0, io.SEEK_END)
            stream.write(f"{others},{Decimal(last):.{LAST_NUMBER_DECIMALS}f}".encode())
        stream.write(_mark(stream, stream.seek(0, io.SEEK_END)))


def _mark(stream: BinaryIO, length: int) -> bytes:
    """The mark for the stream's first `length` bytes, after which the stream is left."""
    digest = hashlib.sha256()
    stream.seek(0)
    for begin in range(0, length, BLOCK_BYTES):
        digest.update(stream.read(min(BLOCK_BYTES, length - begin)))
    return b"%0*d\n" % (MARK_DIGITS, int.from_bytes(digest.digest()) % 10**MARK_DIGITS)


def _objection(path: Path) -> str | None:
    with path.open("rb") as stream:
        length = stream.seek(max(path.stat().st_size - MARK_DIGITS - 1, 0))
        return None if stream.read() == _mark(stream, length) else "is not known to be an unchanged simulation"
