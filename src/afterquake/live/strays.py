"""Files in the inbox that lie in no building's folder."""

import os
import time
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path

from afterquake.core.building import Building
from afterquake.live.faults import Wanted
from afterquake.live.folder import Stamp, files_below, is_passed_over, may_be_a_record, stamp_of
from afterquake.live.messages import moment
from afterquake.live.settings import Settings
from afterquake.readers.naming import listed_channels, name_channels, quoted
from afterquake.readers.sources import Source, read_content

MOST_READ = 20  # of the files, to learn whose they are; beyond these, they may be anyone's

File = tuple[Path, Stamp]


class Strays:
    def __init__(self, settings: Settings, buildings: Mapping[int, Building], claimed: set[Path]) -> None:
        """`buildings` are those being watched, by their ids, and `claimed` is every folder that has an owner."""
        assert settings.folder is not None
        self._settings, self._root, self._buildings, self._claimed = settings, settings.folder, buildings, claimed
        self._seen: dict[File, float] = {}
        self._owners: dict[File, list[int]] = {}

    def faults(self) -> Wanted:
        now = time.monotonic()
        self._seen = {file: self._seen.get(file, now) for file in self._files()}
        still = sorted(file for file, since in self._seen.items() if now - since >= self._settings.settle)
        if self._seen and not still:
            return {}
        self._owners = {file: self._owners.get(file) or self._owners_of(file[0]) for file in still[:MOST_READ]}
        wanted: dict[tuple[int, str], str | None] = {}
        for number in self._buildings:
            own = [file for file, owners in self._owners.items() if number in owners or len(still) > MOST_READ]
            wanted[number, "stray"] = self._reason(own, still) if own else None
        return wanted

    def _reason(self, own: Sequence[File], still: Sequence[File]) -> str:
        """It gives the newest time, so that accepting these files does not accept what comes under their names."""
        names = quoted([path.relative_to(self._root).as_posix() for path, _ in own])
        changed = max(modified for _, (_, modified) in (still if len(still) > MOST_READ else own)) / 1e9
        return (
            f"{names} in {self._root}, last changed at {moment(changed)}, may be this building's, but only each "
            "building's own subfolder is assessed. Move it there, or out of the inbox."
        )

    def _files(self) -> Iterator[File]:
        try:
            unclaimed = [path for name in os.listdir(self._root) if (path := self._root / name) not in self._claimed]  # noqa: PTH208
        except OSError:  # each building says that its folder is missing
            return
        for path in (file for entry in unclaimed for file in files_below(entry)):
            inside = path.relative_to(self._root)
            wanted = not is_passed_over(inside) and may_be_a_record(inside) and path not in self._settings.own_files
            if wanted and (stamp := stamp_of(path)):
                yield path, stamp

    def _owners_of(self, path: Path) -> list[int]:
        """The buildings that list its channels; all of them, if that cannot be told."""
        try:
            channels = name_channels(read_content(Source(path.name, (path,))).traces)
            owners = [number for number, building in self._buildings.items() if listed_channels(channels, building)]
        except Exception:
            owners = []
        return owners or list(self._buildings)
