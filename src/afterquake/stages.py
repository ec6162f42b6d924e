"""Finished pieces of long work, kept on disk so that an interrupted run carries on where it stopped."""

import hashlib
from pathlib import Path

import numpy as np

from afterquake.core.arrays import Arrays
from afterquake.files import replacing


def stage_folder(parent: Path, name: str, *inputs: object) -> Path:
    """A folder named after all that its content depends on, so that stale work is never picked up."""
    digest = hashlib.sha256()
    for item in inputs:
        digest.update(item.tobytes() if isinstance(item, np.ndarray) else repr(item).encode())
    return parent / f"{name}-{digest.hexdigest()[:16]}"


def load_stage(path: Path) -> Arrays | None:
    if not path.exists():
        return None
    with np.load(path) as stored:
        return dict(stored)


def save_stage(path: Path, arrays: Arrays) -> None:
    with replacing(path) as stream:
        np.savez(stream, allow_pickle=False, **arrays)
