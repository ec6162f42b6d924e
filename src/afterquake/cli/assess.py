"""afterquake assess"""

import json
import logging
import shlex
import subprocess
import sys
from pathlib import Path
from typing import Any

from click import argument, command, option

from afterquake.cli.options import FORCE, SCHEDULER, given
from afterquake.errors import InputError


@command()
@argument("baseline", type=Path, help="The baseline; or a building file, to judge an earthquake on its own.")
@argument("records", type=Path, nargs=-1, required=True, help="Files, zips or folders.")
@option("--json", "as_json", is_flag=True, help="Print one JSON object a line.")
@option("--report", type=Path, metavar="FILE.html", help="Write the report.")
@option("--export", type=Path, metavar="DIR", help="Write every floor's histories, and the demands for pelicun.")
@option("--window", type=float, metavar="S", help="Assess sliding windows of this many seconds.")
@option("--step", type=float, metavar="S", help="Seconds between windows. [default: the window]")
@option("--false-alarm-rate", type=float, help="The share of healthy records called damaged. [default: 1 in 500]")
@FORCE
@SCHEDULER
def assess(
    baseline: Path,
    records: tuple[Path, ...],
    as_json: bool,
    report: Path | None,
    export: Path | None,
    force: bool,
    scheduler: str | None,
    **options: Any,
) -> None:
    """Say whether the building is damaged, where, how much, and how sure that is."""
    from afterquake import parallel
    from afterquake.api.assessing import assess_all
    from afterquake.cli.summary import summary
    from afterquake.export.folder import check_folder
    from afterquake.report.page_file import page_output

    if report:
        page_output(report, force).check()
    if export:
        check_folder(export, force)
    kept, unread, told = [], [], set()
    with parallel.scheduler(scheduler):
        for result in assess_all(baseline, records, **given(options)):
            if isinstance(result, InputError):
                print(f"error: {result}", file=sys.stderr)
                unread.append(result)
                continue
            for warning in (*result.warnings, *(problem.detail for problem in result.sensors)):
                if (line := f"{result.record}: {warning}") not in told:
                    told.add(line)
                    logging.getLogger("afterquake").warning(line)
            print(json.dumps(result.to_dict(), allow_nan=False) if as_json else summary(result), flush=True)
            kept += [result] if report or (export and result.shaking) else []
    if report and kept:
        from afterquake.api.reporting import write_report

        quoted = subprocess.list2cmdline if sys.platform == "win32" else shlex.join
        write_report([*kept, *unread], report, force=force, command=quoted(["afterquake", *sys.argv[1:]]))
        print(f"Wrote {report}", file=sys.stderr)
    if export and (kept or not unread):
        from afterquake.api.exporting import write_export

        print(f"Wrote {len(write_export(kept, export, force=force))} files in {export}", file=sys.stderr)
    if unread:
        sys.exit(2)
