"""What a building's data are judged against: a baseline, or only its file."""

import zipfile
from os import PathLike
from pathlib import Path

from afterquake.nouns.baseline import Baseline
from afterquake.nouns.building import Building
from afterquake.readers.building_file import read_building
from afterquake.store.baseline_file import load_baseline

Reference = Baseline | Building | str | PathLike[str]


def load_reference(reference: Reference) -> Baseline | Building:
    if isinstance(reference, Baseline | Building):
        return reference
    return load_baseline(Path(reference)) if zipfile.is_zipfile(reference) else read_building(reference)


def building_of(reference: Baseline | Building) -> Building:
    return reference.building if isinstance(reference, Baseline) else reference
