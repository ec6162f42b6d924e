"""Writing the report."""

import os
from collections.abc import Iterable
from pathlib import Path

from afterquake.core.assessment import Assessment
from afterquake.errors import InputError
from afterquake.report.page import render_report
from afterquake.report.page_file import page_output


def write_report(
    assessments: Assessment | Iterable[Assessment | InputError],
    path: str | os.PathLike[str],
    *,
    force: bool = False,
    command: str | None = None,
) -> None:
    """Write the report, as one self-contained HTML file.

    Parameters
    ----------
    assessments : Assessment, or what `assess_all` yields
        Of several, the report leads with the worst and lists them all, with the records that could not be read.
    path : path-like
    force : bool
        Whether a file that is no report of Afterquake's may be replaced.
    command : str, optional
        What was run to make the assessments. The report quotes it.
    """
    page = render_report(assessments, command)
    with page_output(Path(path), force).writing() as stream:
        stream.write(page.encode(errors="replace"))  # a file's name need not be valid Unicode
