"""What is to be watched: each building's baseline, and its folder or its calibration, checked before the start."""

import hashlib
import logging
import os
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from afterquake.api.inputs import Reference, as_reference
from afterquake.core.baseline import Baseline, building_of
from afterquake.core.building import Building
from afterquake.errors import InputError
from afterquake.live.calibration import Calibration, station_epochs
from afterquake.live.seed_names import check_accelerometers
from afterquake.live.seedlink_client import states_units
from afterquake.live.settings import Settings
from afterquake.progress import track

log = logging.getLogger("afterquake")


@dataclass(frozen=True)
class Subject:
    """With a building file and no baseline, only its earthquakes are judged, each on its own."""

    reference: Baseline | Building | Path  # a baseline's file is read only by the process that watches it
    building: Building
    digest: str | None  # of the baseline
    calibration: Calibration
    folders: tuple[Path, ...] = ()

    def source(self, settings: Settings) -> str:
        if self.folders:
            return f"folder {self.folders[0]}"
        servers = settings.seedlink
        return f"SeedLink {', '.join(servers)}" if len(servers) <= 3 else f"SeedLink {servers[0]} and others"


def digest_of(reference: Baseline | Building) -> str | None:
    """It tells baselines apart, and stays the same when the building is renamed."""
    if not isinstance(reference, Baseline):
        return None
    learnt = reference.method, reference.sources, [float(mode.frequency) for mode in reference.modes]
    return hashlib.sha256(repr(learnt).encode()).hexdigest()[:8]


def subjects_of(given: Sequence[Reference], settings: Settings) -> list[Subject]:
    if not given:
        raise InputError("There is nothing to watch. Give one or more baselines.")
    epochs, subjects = station_epochs(settings.stations), []
    for one in track(given, "Reading the baselines", len(given)):
        building, learnt = building_of(reference := as_reference(one)), isinstance(reference, Baseline)
        own = {sensor.channel: epochs[sensor.channel] for sensor in building.sensors if sensor.channel in epochs}
        calibration = Calibration(building, getattr(reference, "sensitivities", {}), own)
        kept = Path(one).absolute() if learnt and isinstance(one, str | os.PathLike) else reference
        subjects.append(Subject(kept, building, digest_of(reference), calibration))
    if twice := [name for name, count in Counter(one.building.name for one in subjects).items() if count > 1]:
        raise InputError(f"Two baselines are of a building named {twice[0]!r}. Give each building its own name.")
    if settings.folder is None:
        _check_streams(subjects, settings)
        return subjects
    if len(subjects) == 1:
        return [replace(subjects[0], folders=(settings.folder,))]
    stems = [Path(one).stem if isinstance(one, str | os.PathLike) else None for one in given]
    return _with_folders(subjects, stems, settings.folder)


def _with_folders(subjects: Sequence[Subject], stems: Sequence[str | None], inbox: Path) -> list[Subject]:
    spellings = [re.sub(r'^\.|[<>:"/\\|?*\x00-\x1f]', "_", one.building.name)[:80] for one in subjects]
    if len({spelling.casefold() for spelling in spellings}) < len(spellings):
        raise InputError("Two buildings' names give the same folder name. Make them differ in letters or digits.")
    placed = []
    for subject, spelling, stem in zip(subjects, spellings, stems, strict=True):
        folders = [inbox / spelling]
        if stem and stems.count(stem) == 1 and stem not in spellings:
            folders.insert(0 if (inbox / stem).is_dir() else 1, inbox / stem)
        try:
            folders[0].mkdir(exist_ok=True)
        except OSError as error:
            raise InputError(f"{folders[0]}: cannot be made ({error.strerror}). Make it for this building.") from error
        placed.append(replace(subject, folders=tuple(folders)))
    return placed


def _check_streams(subjects: Sequence[Subject], settings: Settings) -> None:
    for subject in subjects:
        check_accelerometers(subject.building)
    lacking = next(filter(None, (subject.calibration.lacking() for subject in subjects)), None)
    if lacking and not any(map(states_units, settings.seedlink)):
        raise InputError(lacking)
    # A ground sensor may serve several buildings. Sharing one on a floor only makes sense in a rehearsal.
    owners: dict[str, str] = {}
    for building in (subject.building for subject in subjects):
        for sensor in building.sensors:
            if sensor.floor and (owner := owners.setdefault(sensor.channel, building.name)) != building.name:
                log.warning(
                    "%r and %r both list channel %r, and get the same data.", owner, building.name, sensor.channel
                )
                return
