"""The baseline file: a zip of JSON and NumPy arrays, written whole or not at all, and never a pickle."""

import io
import json
import os
import zipfile
import zlib
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np

from afterquake.core.baseline import Baseline
from afterquake.core.building import Building
from afterquake.core.serialisation import from_plain, to_plain
from afterquake.errors import InputError
from afterquake.outputs import Output
from afterquake.store.observation_tables import PackedObservations, packed

FORMAT, VERSION = "afterquake-baseline", 2
MANIFEST, OBSERVATIONS = "baseline.json", "observations.json"
LARGEST_BYTES = 8 * 2**30
BROKEN = (zipfile.BadZipFile, zlib.error, EOFError, KeyError, IndexError, TypeError, ValueError, RuntimeError, OSError)


def baseline_output(path: Path, building: Building, force: bool) -> Output:
    return Output(path, partial(_objection, name=building.name), force)


def _objection(path: Path, name: str) -> str | None:
    with path.open("rb") as stream:
        try:
            with zipfile.ZipFile(stream) as archive:
                manifest = _manifest(archive)
            if manifest["version"] > VERSION:
                return f"is a baseline of a newer Afterquake (format {manifest['version']})"
            owner = manifest["building"]["name"]
        except BROKEN:
            return "is not a baseline, or is too damaged to tell whose"
    return None if owner == name else f"is the baseline of {owner!r}, not of {name!r}"


def save_baseline(baseline: Baseline, path: str | os.PathLike[str], *, force: bool = False) -> None:
    """Write a baseline, in the current format.

    Parameters
    ----------
    baseline
    path
        If a file is there, it must be a baseline of a building of the same name.
    force
        Write over any file.
    """
    listing, arrays = packed(baseline.observations)

    def stored(array: Any) -> str:
        arrays[name := f"arrays/{len(arrays)}"] = array
        return name

    manifest = {"format": FORMAT, "version": VERSION} | to_plain(replace(baseline, observations=()), stored)
    with (
        baseline_output(Path(path), baseline.building, force).writing() as stream,
        zipfile.ZipFile(stream, "w") as archive,
    ):
        archive.writestr(MANIFEST, json.dumps(manifest, indent=1), zipfile.ZIP_DEFLATED)
        archive.writestr(OBSERVATIONS, listing, zipfile.ZIP_DEFLATED)
        for name, array in arrays.items():
            with archive.open(f"{name}.npy", "w", force_zip64=True) as member:
                np.save(member, array, allow_pickle=False)


def is_baseline(path: Path) -> bool:
    """Whether it starts as a zip does. A building file is text."""
    try:
        with path.open("rb") as stream:
            return stream.read(4) == b"PK\x03\x04"
    except OSError as error:
        raise InputError(f"{path}: cannot be read ({error.strerror}). Check the path.") from error


def load_baseline(path: str | os.PathLike[str]) -> Baseline:
    """Read a baseline of this format or an earlier one.

    Parameters
    ----------
    path
        As `learn` or `save_baseline` wrote it.

    Raises
    ------
    InputError
        If it is damaged, is no baseline, or is of a newer format.
    """
    path = Path(path)
    try:
        if not is_baseline(path):
            raise zipfile.BadZipFile("it is not a zip")
        with zipfile.ZipFile(path) as archive:
            manifest = _manifest(archive)
            if manifest["version"] > VERSION:
                raise InputError(f"{path}: was written by a newer Afterquake (format {manifest['version']}). Upgrade.")
            # Reading every member checks every checksum.
            members = [name for name in archive.namelist() if name.endswith(".npy")]
            arrays = {name.removesuffix(".npy"): _array(archive.read(name)) for name in members}
            observations = PackedObservations(archive.read(OBSERVATIONS), arrays)
        if manifest["version"] == 1:
            from afterquake.store.baseline_format_1 import migrated

            return migrated(manifest, arrays, observations)
        return replace(from_plain(Baseline, manifest, arrays.__getitem__), observations=observations)
    except InputError:
        raise
    except BROKEN as error:
        raise InputError(
            f"{path}: the baseline file is damaged, or is not a baseline ({error}). Restore a copy, or learn it again."
        ) from error


def _manifest(archive: zipfile.ZipFile) -> Any:
    if sum(member.file_size for member in archive.infolist()) > LARGEST_BYTES:
        raise InputError(
            f"{archive.filename}: expands to more than {LARGEST_BYTES >> 30} GiB, the limit for a baseline."
        )
    manifest = json.loads(archive.read(MANIFEST))
    if manifest["format"] != FORMAT:
        raise ValueError("it is of another format")
    return manifest


def _array(data: bytes) -> Any:
    return np.load(io.BytesIO(data), allow_pickle=False)
