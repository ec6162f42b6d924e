"""The baseline file: a zip of JSON and NumPy arrays, written whole or not at all, and never a pickle."""

import io
import json
import os
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import cached_property, partial
from pathlib import Path
from typing import Any

import numpy as np

from afterquake.core.arrays import Arrays
from afterquake.core.baseline import Baseline, Fit, HealthyRange, Spectrum
from afterquake.core.building import Building, Frame, Section, Sensor
from afterquake.core.evidence import Observation
from afterquake.core.mode import Mode
from afterquake.errors import InputError
from afterquake.outputs import Output
from afterquake.pipeline.healthy_range import range_of

FORMAT, VERSION = "afterquake-baseline", 1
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
    """Unless `force`, it replaces only a baseline of a building of the same name."""
    observations = list(baseline.observations)
    manifest = {
        "format": FORMAT,
        "version": VERSION,
        "building": asdict(baseline.building),
        "modes": [[mode.frequency, mode.frequency_sd, mode.damping] for mode in baseline.modes],
        "observations": len(observations),
        **{name: getattr(baseline, name) for name in ("method", "sources", "options", "seconds")},
    }
    arrays: Arrays = {f"fit/{name}": value for name, value in baseline.fit.state.items()}
    arrays["held_out_scores"] = baseline.fit.held_out_scores
    arrays["shapes"] = np.array(
        [(m.shape, m.shape * 0 if m.quadrature is None else m.quadrature) for m in baseline.modes]
    )
    arrays["frequency_range"] = np.array([baseline.healthy.lowest, baseline.healthy.highest])
    arrays["ambient_range"] = np.array([baseline.healthy.quietest, baseline.healthy.loudest])
    if baseline.spectrum:
        arrays["spectrum"] = np.array([baseline.spectrum.frequencies, baseline.spectrum.density])
    # Each kind of array is stored end to end, so that a year of windows is still a few files.
    tables = [{"features": each.features, **each.details} for each in observations]
    for name in dict.fromkeys(name for table in tables for name in table):
        arrays[f"observations/{name}"] = np.concatenate([np.ravel(table[name]) for table in tables if name in table])
    listing = [
        {name: value for name, value in vars(each).items() if name not in ("features", "details")}
        | {"arrays": {name: np.shape(value) for name, value in table.items()}}
        for each, table in zip(observations, tables, strict=True)
    ]
    with (
        baseline_output(Path(path), baseline.building, force).writing() as stream,
        zipfile.ZipFile(stream, "w") as archive,
    ):
        archive.writestr(MANIFEST, json.dumps(manifest, indent=1), zipfile.ZIP_DEFLATED)
        archive.writestr(OBSERVATIONS, json.dumps(listing), zipfile.ZIP_DEFLATED)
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
    path = Path(path)
    try:
        if not is_baseline(path):
            raise zipfile.BadZipFile("it is not a zip")
        with zipfile.ZipFile(path) as archive:
            manifest = _manifest(archive)
            if manifest["version"] > VERSION:
                raise InputError(f"{path}: was written by a newer Afterquake (format {manifest['version']}). Upgrade.")
            # Reading every member checks every checksum.
            members = {name: archive.read(name) for name in archive.namelist()}
        return _baseline(manifest, members)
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


def _baseline(manifest: dict[str, Any], members: dict[str, bytes]) -> Baseline:
    arrays = {name.removesuffix(".npy"): _array(data) for name, data in members.items() if name.endswith(".npy")}
    modes = tuple(
        Mode(frequency, sd, damping, shape, quadrature=quadrature)
        for (frequency, sd, damping), (shape, quadrature) in zip(manifest["modes"], arrays["shapes"], strict=True)
    )
    state = {name.removeprefix("fit/"): array for name, array in arrays.items() if name.startswith("fit/")}
    observations = _Observations(manifest["observations"], members[OBSERVATIONS], arrays)
    if "frequency_range" in arrays:
        (lowest, highest), (quietest, loudest) = arrays["frequency_range"], arrays["ambient_range"].tolist()
        healthy = HealthyRange(lowest, highest, quietest, loudest)
    else:
        healthy = range_of(manifest["method"], observations, len(modes))
    return Baseline(
        _building(manifest["building"]),
        manifest["method"],
        modes,
        observations,
        Fit(state, arrays["held_out_scores"]),
        Spectrum(*arrays["spectrum"]) if "spectrum" in arrays else None,
        tuple(manifest["sources"]),
        manifest["options"],
        manifest["seconds"],
        healthy,
    )


def _array(data: bytes) -> Any:
    return np.load(io.BytesIO(data), allow_pickle=False)


def _building(fields: dict[str, Any]) -> Building:
    def frozen(values: dict[str, Any]) -> dict[str, Any]:
        return {name: tuple(value) if isinstance(value, list) else value for name, value in values.items()}

    frame = fields["frame"]
    if frame:
        sections = {kind: [Section(**section) for section in frame[kind]] for kind in ("columns", "beams")}
        frame = Frame(**frozen(frame | sections))
    return Building(
        **frozen(fields | {"sensors": [Sensor(**frozen(each)) for each in fields["sensors"]], "frame": frame})
    )


class _Observations(Sequence[Observation]):
    """Unpacked when first needed: assessing seldom needs them."""

    def __init__(self, count: int, listing: bytes, arrays: Arrays) -> None:
        self._count, self._listing, self._arrays = count, listing, arrays

    def __len__(self) -> int:
        return self._count

    def __getitem__(self, index: Any) -> Any:
        return self._unpacked[index]

    @cached_property
    def _unpacked(self) -> list[Observation]:
        return list(self._each())

    def _each(self) -> Iterator[Observation]:
        offsets: dict[str, int] = {}
        for fields in json.loads(self._listing):
            table = {}
            for name, shape in fields.pop("arrays").items():
                first = offsets.get(name, 0)
                offsets[name] = first + int(np.prod(shape))
                table[name] = self._arrays[f"observations/{name}"][first : offsets[name]].reshape(shape)
            yield Observation(table.pop("features"), **fields | {"channels": tuple(fields["channels"])}, details=table)
