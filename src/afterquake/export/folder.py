"""The folder of an export. Its index holds each file's digest, so that a later export replaces those and no others."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

from afterquake.errors import InputError
from afterquake.outputs import Output

INDEX = "export.json"
FORMAT = "afterquake-export"


def check_folder(folder: Path, force: bool, names: Iterable[str] = ()) -> None:
    """Refuse what `write_folder` would, before anything is written."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: cannot be exported to, as it is a file. Name a folder.")
    earlier = _digests(folder / INDEX)
    for name in (INDEX, *names):
        _output(folder, name, earlier, force).check()


def write_folder(folder: Path, files: Mapping[str, bytes], about: dict[str, Any], force: bool) -> list[Path]:
    """Write the files and their index, and remove what is left of an earlier export, unless it was changed since."""
    check_folder(folder, force, files)
    earlier = _digests(folder / INDEX)
    digests = {name: hashlib.sha256(content).hexdigest() for name, content in files.items()}
    contents = {**files, INDEX: json.dumps({"format": FORMAT, **about, "sha256": digests}, indent=1).encode()}
    for name, content in contents.items():
        with _output(folder, name, earlier, force).writing() as stream:
            stream.write(content)
    for name, digest in (earlier or {}).items():
        path = folder / name
        inside = path.resolve().is_relative_to(folder.resolve())
        if name not in contents and inside and path.is_file() and _digest(path) == digest:
            path.unlink()
    return [folder / name for name in contents]


def _output(folder: Path, name: str, earlier: dict[str, str] | None, force: bool) -> Output:
    def objection(path: Path) -> str | None:
        ours = earlier is not None and (name == INDEX or earlier.get(name) == _digest(path))
        return None if ours else "is not as an export of Afterquake's left it"

    return Output(folder / name, objection, force)


def _digests(index: Path) -> dict[str, str] | None:
    """By file name; None unless the index is one of ours."""
    try:
        content = json.loads(index.read_bytes())
        return dict(content["sha256"]) if content["format"] == FORMAT else None
    except (OSError, ValueError, KeyError, TypeError):
        return None


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()
