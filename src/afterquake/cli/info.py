"""afterquake info"""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING

from click import argument, command, option

from afterquake.cli.columns import aligned
from afterquake.errors import InputError

if TYPE_CHECKING:
    from afterquake.readers.summary import ChannelSummary, Summary


@command()
@argument("path", type=Path, nargs=-1, required=True, help="Files, zips or folders.")
@option("--json", "as_json", is_flag=True, help="One JSON object a record.")
@option("--model", is_flag=True, help="The paths are engineers' models: say their periods and mass ratios.")
def info(path: tuple[Path, ...], as_json: bool, model: bool) -> None:
    """Say what was read: format, channels, rate, units and gaps."""
    from afterquake.api.reading import info_all

    if model:
        _info_of_models(path, as_json)
        return
    failed = False
    for summary in info_all(path):
        if isinstance(summary, InputError):
            print(f"error: {summary}", file=sys.stderr)
            failed = True
            continue
        print(json.dumps(summary.to_dict()) if as_json else _text(summary), flush=True)
        for warning in summary.warnings:
            print(f"warning: {summary.record}: {warning}", file=sys.stderr)
    if failed:
        sys.exit(2)


def _info_of_models(paths: tuple[Path, ...], as_json: bool) -> None:
    from afterquake.core.serialisation import to_plain
    from afterquake.readers.model_file import read_model

    for model in map(read_model, paths):
        rows: list[tuple[str, ...]] = [("Mode", "Period, s", "Mass ratio, x", "y", "Twist", "Shape")]
        for mode in model.modes:
            ratios = [f"{ratio:.4f}" for ratio in mode.mass_ratios] if mode.mass_ratios else [""] * 3
            rows.append((str(mode.number), f"{mode.period:.4g}", *ratios, "yes" if mode.shape else "no"))
        mass = f", {sum(model.masses):.4g} kg" if model.masses else ""
        title = f"{model.source}: {model.storeys or 'no'} storeys{mass}, {len(model.modes)} modes"
        print(json.dumps(to_plain(model)) if as_json else "\n".join([title, *aligned(rows)]), flush=True)
        for note in model.notes:
            print(f"warning: {model.source}: {note}", file=sys.stderr)


def _text(summary: "Summary") -> str:
    rows = [("Channel", "Samples", "Rate, Hz", "Peak", "Units", "Gaps", "Start, UTC", "Direction", "Location")]
    count = len(summary.channels)
    lines = [f"{summary.record}: {summary.format}, {count} channel{'s' * (count > 1)}"]
    lines += aligned([*rows, *map(_row, summary.channels)])
    lines += [f"  Not for a building file: {one.name}: {one.unusable}." for one in summary.channels if one.unusable]
    lines += [f"  Left out: {name} is {why}." for name, why in summary.ignored.items()]
    return "\n".join("".join(one if one.isprintable() else "?" for one in line) for line in lines)


def _row(channel: "ChannelSummary") -> tuple[str, ...]:
    converted = channel.stated_units not in (None, channel.units)
    return (
        channel.name,
        str(channel.samples),
        f"{channel.sample_rate:g}" if channel.sample_rate else "unknown",
        "none" if channel.peak is None else f"{channel.peak:.4g}",
        (channel.units or "unknown") + f" (from {channel.stated_units})" * converted,
        f"{channel.gaps} ({channel.missing_samples} missing)" if channel.gaps else "none",
        (channel.time or "").removesuffix("+00:00").replace("T", " ")[:23],
        _direction(channel),
        channel.location or "",
    )


def _direction(channel: "ChannelSummary") -> str:
    known = f"{channel.direction:g}°" if isinstance(channel.direction, float) else channel.direction
    word = channel.component if channel.component and not channel.component.isdigit() else None
    return f"{known} ({word})" if known and word else known or word or ""
