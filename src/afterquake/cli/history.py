"""afterquake history"""

import json
import logging
import sys
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import Any

from click import IntRange, command, option

from afterquake.cli.options import STORE
from afterquake.errors import InputError


@command()
@STORE
@option("--building", help="Only the building of this name.")
@option("--last", type=IntRange(1, 10**9), metavar="N", help="Only the newest N.")
@option("--events", is_flag=True, help="List earthquakes instead.")
@option("--status", is_flag=True, help="List each building's verdict instead, worst first.")
@option("--skipped", is_flag=True, help="List the files that could not be used instead.")
@option("--clearances", is_flag=True, help="List who cleared which verdict, and when, instead.")
@option("--json", "as_json", is_flag=True, help="One object a line.")
@option("--csv", "as_csv", is_flag=True, help="Assessments as a table for a spreadsheet.")
def history(
    store: Path,
    building: str | None,
    last: int | None,
    events: bool,
    status: bool,
    skipped: bool,
    clearances: bool,
    as_json: bool,
    as_csv: bool,
) -> None:
    """List stored assessments."""
    from afterquake.core.serialisation import to_plain
    from afterquake.live import exports, messages, stored

    if events + status + skipped + clearances + as_csv > 1 or (as_json and as_csv):
        raise InputError(
            "Give only one of --events, --status, --skipped, --clearances and --csv; and not --csv --json."
        )
    if as_csv:
        stored.status(store, building)  # so that a refusal comes before the header
        sys.stdout.writelines(exports.history_csv(stored.history(store, building, last)))
        return
    rows: Iterable[dict[str, Any]]
    if events:
        rows, line = map(asdict, stored.events(store, building, last)), _event
    elif skipped:
        rows, line = map(asdict, stored.skipped(store, building, last)), _skipped
    elif clearances:
        rows, line = map(asdict, stored.clearances(store, building, last)), _clearance
    elif status:
        rows, line = map(asdict, stored.status(store, building)), _status
    else:
        rows, line = stored.history(store, building, last), _assessment
    for row in rows:
        print(json.dumps(row, default=to_plain) if as_json else messages.plain(line(row)))
    if line is _assessment:
        for cleared in () if as_json else stored.clearances(store, building, last):
            print(messages.plain(_clearance(asdict(cleared))))
        for one in () if as_json else stored.status(store, building):
            if one.standing:
                print(messages.plain(f"Standing until cleared: {one.name} is {one.standing}."))
        if count := len(stored.skipped(store, building)):
            logging.getLogger("afterquake").warning("Files that could not be used: %d. --skipped lists them.", count)


def _assessment(row: dict[str, Any]) -> str:
    when = row["ended"][:19].replace("T", " ")
    return f"{when}  {row['building']}  {row['verdict']:15}  {row['record']}  {row['reason']}"


def _event(row: dict[str, Any]) -> str:
    from afterquake.live.messages import moment, peaks

    verdict = row["verdict"] or "being assessed"
    return f"{moment(row['onset'].timestamp())}  {row['building']}  {verdict}  {peaks(row)} {row['reason'] or ''}"


def _skipped(row: dict[str, Any]) -> str:
    return f"{row['taken_at']:%Y-%m-%d %H:%M:%S}  {row['building']}  {row['error']}"


def _clearance(row: dict[str, Any]) -> str:
    what = f"cleared{' by ' + row['by'] if row['by'] else ''}{', was ' + row['verdict'] if row['verdict'] else ''}"
    return f"{row['cleared_at']:%Y-%m-%d %H:%M:%S}  {row['building']}  {what}: {row['note']}"


def _status(row: dict[str, Any]) -> str:
    words = " ".join([row["reason"], *(fault for fault in row["faults"] if fault not in row["reason"])])
    return f"{row['name']}  {row['verdict'] or 'no verdict'}  ({row['data']})  {words}"
