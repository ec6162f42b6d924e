"""afterquake assess"""

import json
import logging
import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Exit, Option

from afterquake.errors import InputError


def assess(
    baseline: Annotated[Path, Argument(help="The baseline; or a building file, to judge an earthquake on its own.")],
    records: Annotated[list[Path], Argument(help="Files, zips or folders.")],
    as_json: Annotated[bool, Option("--json", help="Print one JSON object a line.")] = False,
    report: Annotated[Path | None, Option(metavar="FILE.html", help="Write the report.")] = None,
    window: Annotated[float | None, Option(metavar="S", help="Assess sliding windows of this many seconds.")] = None,
    step: Annotated[float | None, Option(metavar="S", help="Seconds between windows. [default: the window]")] = None,
    false_alarm_rate: Annotated[float, Option(help="The share of healthy records called damaged.")] = 0.002,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None,
) -> None:
    """Say whether the building is damaged, where, how much, and how sure that is."""
    from afterquake import parallel
    from afterquake.api.assessing import assess_all
    from afterquake.cli.summary import summary

    if report and report.exists() and report.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"{report}: exists and is not a web page, so it was left as it is. Name a .html file.")
    kept, failed, told = [], False, set()
    with parallel.scheduler(scheduler):
        for result in assess_all(baseline, records, window, step, false_alarm_rate=false_alarm_rate):
            if isinstance(result, InputError):
                print(f"error: {result}", file=sys.stderr)
                failed = True
                continue
            for warning in (*result.warnings, *(problem.detail for problem in result.sensors)):
                if (line := f"{result.record}: {warning}") not in told:
                    told.add(line)
                    logging.getLogger("afterquake").warning(line)
            print(json.dumps(result.to_dict(), allow_nan=False) if as_json else summary(result), flush=True)
            kept += [result] if report else []
    if report and kept:
        from afterquake.api.reporting import write_report

        write_report(kept, report)
        print(f"Wrote {report}", file=sys.stderr)
    if failed:
        raise Exit(2)
