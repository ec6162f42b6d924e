"""Writing the report."""

import os
from collections.abc import Sequence
from pathlib import Path

from afterquake.files import replacing
from afterquake.nouns.assessment import Assessment
from afterquake.report.page import render_report


def write_report(assessments: Assessment | Sequence[Assessment], path: str | os.PathLike[str]) -> None:
    """Write one self-contained HTML file. Of several assessments it leads with the worst, and shows the history."""
    page = render_report(assessments)
    with replacing(Path(path)) as stream:
        stream.write(page.encode(errors="replace"))  # a file's name need not be valid Unicode
