"""A report or a study's page on disk, and how one is known as ours."""

import re
from pathlib import Path

from afterquake.outputs import Output

# How base.html opens in every release so far. A page that only quotes or embeds ours does not open so.
OPENING = re.compile(
    rb'<!doctype html>\n<html lang="en">\n<head>\n(?:(?!<body).)*'
    rb'<body>\n<header class="masthead">\n<span class="brand"><svg [^\n]*</svg>Afterquake</span>',
    re.DOTALL,
)
OPENING_BYTES = 2**16


def page_output(path: Path, force: bool) -> Output:
    """Where a page is to be written.

    Parameters
    ----------
    path : Path
    force : bool
        Whether a file that is no page of ours may be replaced.
    """
    return Output(path, _objection, force)


def _objection(path: Path) -> str | None:
    with path.open("rb") as stream:
        opening = stream.read(OPENING_BYTES)
        ours = OPENING.match(opening) and (opening + stream.read()).rstrip().endswith(b"</html>")
    return None if ours else "is not a report that Afterquake wrote"
