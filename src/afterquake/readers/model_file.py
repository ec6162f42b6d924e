"""The engineer's model, from its file or folder."""

from os import PathLike
from pathlib import Path

import numpy as np

from afterquake.core.imported_model import ImportedModel
from afterquake.readers.faults import named
from afterquake.readers.model.checks import checked
from afterquake.readers.model.etabs import read_etabs
from afterquake.readers.model.plain_table import is_plain, read_plain
from afterquake.readers.model.sheets import read_sheets


def read_model(path: str | PathLike[str]) -> ImportedModel:
    """Read an engineer's model: its modes and masses.

    Parameters
    ----------
    path : path
        A table with a row for each mode and floor, or ETABS's exported tables as a workbook or a folder of CSV files.

    Returns
    -------
    ImportedModel
        In SI units. Its `notes` name each table that it lacks, and whatever of it is not fit to use.
    """
    path = Path(path)
    with named(path), np.errstate(all="ignore"):
        sheets = read_sheets(path)
        plain = next(filter(is_plain, sheets), None)
        return checked(path.name, read_plain(plain) if plain else read_etabs(sheets))
