"""Writing the report."""

import os
from collections.abc import Sequence
from pathlib import Path

from afterquake.core.assessment import Assessment
from afterquake.report.page import render_report
from afterquake.report.page_file import page_output


def write_report(
    assessments: Assessment | Sequence[Assessment], path: str | os.PathLike[str], *, force: bool = False
) -> None:
    """Write the report, as one self-contained HTML file.

    Parameters
    ----------
    assessments : Assessment or sequence of Assessment
        Of several, the report leads with the worst and shows the history of all.
    path : path-like
    force : bool
        Whether a file that is no report of Afterquake's may be replaced.
    """
    page = render_report(assessments)
    with page_output(Path(path), force).writing() as stream:
        stream.write(page.encode(errors="replace"))  # a file's name need not be valid Unicode
