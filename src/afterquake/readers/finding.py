"""From what a user names to the records that it holds, without reading them in full."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

from afterquake.core.building import Building
from afterquake.core.record import Record
from afterquake.readers.gathering import is_ancillary
from afterquake.readers.grouping import group_files
from afterquake.readers.limits import MAX_FILES


@dataclass(frozen=True, eq=False)
class Source:
    """One record, not yet read."""

    name: str
    paths: tuple[Path, ...] = ()  # absolute, so that a worker elsewhere finds them
    stations: tuple[Path, ...] = ()  # XML files that came with it, which may hold its calibration
    held: Any = None  # a record in memory
    fault: str | None = None  # why it cannot be read, if that is known already


def find_sources(inputs: Iterable[Any], building: Building | None = None) -> list[Source]:
    """Find the records among files, folders and arrays.

    Parameters
    ----------
    inputs : iterable
        Paths, and records in memory.
    building : Building, optional
        Its channels show which files belong together.

    Returns
    -------
    list of Source
        One a record. What cannot be read still gives one, which fails when it is read.
    """
    inputs = list(inputs)
    loose: dict[Path, list[Path]] = defaultdict(list)
    places: dict[Path, int] = {}
    found: list[tuple[int, Source]] = []
    for place, given in enumerate(inputs):
        if not isinstance(given, str | os.PathLike):
            found.append((place, _held(given, f" {place + 1}" * (len(inputs) > 1))))
        elif (path := Path(os.path.abspath(given))).is_dir():  # noqa: PTH100  (a link keeps the name it was given)
            found += [(place, source) for source in _in_folder(path, building)]
        elif not path.is_file():
            found.append((place, Source(str(given), fault="there is no such file or folder. Check the path.")))
        elif path in places:
            found.append((place, Source(path.name, (path,))))
        else:
            loose[path.parent].append(path)
            places[path] = place
    for folder, paths in loose.items():
        found += [(places[source.paths[0]], source) for source in _grouped(paths, folder, building, chosen=True)]
    sources = [source for _, source in sorted(found, key=lambda pair: pair[0])]
    namesakes = Counter(name for name, _ in {(source.name, source.paths) for source in sources})
    return [
        replace(one, name=f"{one.paths[0].parent.name}/{one.name}") if one.paths and namesakes[one.name] > 1 else one
        for one in sources
    ]


def _held(given: Any, number: str) -> Source:
    if isinstance(given, Source):
        return given
    kind = "stream" if hasattr(given, "traces") else "array"
    return Source(given.name if isinstance(given, Record) else kind + number, held=given)


def _in_folder(folder: Path, building: Building | None) -> list[Source]:
    paths: list[Path] = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if not name.startswith((".", "__"))]
        paths += [Path(parent, name) for name in names]
        if len(paths) > MAX_FILES:
            return [Source(folder.name, fault=f"it holds over {MAX_FILES} files. Give a folder of records only.")]
    paths = [path for path in paths if path.is_file() and not is_ancillary(path.relative_to(folder))]
    paths.sort(key=lambda path: [int(part) if part.isdecimal() else part for part in re.split(r"(\d+)", str(path))])
    empty = Source(folder.name, fault="the folder holds no record of accelerations. Check the path.")
    return _grouped(paths, folder, building, chosen=False) or [empty]


def _grouped(paths: list[Path], folder: Path, building: Building | None, chosen: bool) -> list[Source]:
    stations = tuple(path for path in paths if path.suffix.lower() == ".xml")
    groups = group_files([path for path in paths if path not in stations] or paths * chosen, building, chosen)
    sources = []
    for group in groups:
        name = group[0].relative_to(folder).as_posix()
        if len(group) > 1:
            name = folder.name if len(groups) == 1 and not chosen else f"{name} and {len(group) - 1} more"
        sources.append(Source(name, tuple(group), stations))
    return sources
