"""Exporting an earthquake's histories and demands."""

import os
import re
from collections.abc import Sequence
from pathlib import Path

from afterquake.core.assessment import Assessment
from afterquake.errors import InputError
from afterquake.export.folder import write_folder
from afterquake.export.tables import files_of
from afterquake.progress import track

LONGEST_NAME = 60


def write_export(
    assessments: Assessment | Sequence[Assessment], folder: str | os.PathLike[str], *, force: bool = False
) -> list[Path]:
    """Write every floor's histories as CSV, the peak demands for pelicun, and the base motions for ETABS and OpenSees.

    Parameters
    ----------
    assessments : Assessment or sequence of Assessment
        As `assess` gave them. Those with no shaking are passed over. Of several, each has a folder of its own.
    folder : path-like
        It is made if need be. Its `export.json` gives the units and the time step.
    force : bool
        Whether files may be replaced that are not as an earlier export left them.

    Returns
    -------
    list of Path
        The files that were written.
    """
    given = [assessments] if isinstance(assessments, Assessment) else assessments
    shaken = [(each, each.shaking) for each in given if each.shaking and each.shaking.whole_histories]
    if not shaken:
        raise InputError(
            "There is nothing to export, as no horizontal shaking was measured. Give an earthquake record."
        )
    files: dict[str, bytes] = {}
    records = []
    for number, (assessment, shaking) in track(enumerate(shaken, 1), "Exporting", len(shaken)):
        name = re.sub(r"[^\w-]+", "_", assessment.record)[:LONGEST_NAME]
        within = f"{number}-{name}/" if len(shaken) > 1 else ""
        files |= {within + file: content for file, content in files_of(shaking, assessment.building).items()}
        finest = min(shaking.whole_histories, key=lambda history: history.step)
        records.append(
            {
                "building": assessment.building.name,
                "record": assessment.record,
                "folder": within or ".",
                "verdict": assessment.verdict,
                "unmeasured": shaking.unmeasured,
                "start": finest.start,
                "time_step": finest.step,
                "base_motion_units": "m/s2",
            }
        )
    return write_folder(Path(folder), files, {"records": records}, force)
