"""Noting which files each assessment was made from."""

import os
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import TypeVar

from afterquake.api.inputs import Reference
from afterquake.core.assessment import Assessment
from afterquake.core.inputs import InputFile
from afterquake.errors import InputError
from afterquake.readers.finding import Source

Result = TypeVar("Result", bound=Assessment | InputError)


def with_inputs(reference: Reference, sources: Sequence[Source]) -> Callable[[Result], Result]:
    """Note the files as they are now, before they are read.

    Returns
    -------
    callable
        Adds to an assessment the file of its baseline or building, and those of its record. An error passes through.
    """
    shared = _noted([Path(reference)] if isinstance(reference, str | os.PathLike) else [])
    own: dict[str, list[InputFile]] = defaultdict(list)
    for source in sources:
        own[source.name] += _noted([*source.paths, *source.stations])

    def noted(result: Result) -> Result:
        if isinstance(result, Assessment):
            return replace(result, inputs=(*shared, *own[result.record]))
        return result

    return noted


def _noted(paths: Iterable[Path]) -> list[InputFile]:
    files = []
    for path in paths:
        with suppress(OSError):  # reading it will say what is wrong
            files.append(InputFile.of(path))
    return files
