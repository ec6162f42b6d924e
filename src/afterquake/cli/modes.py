"""afterquake modes"""

import json
import math
from pathlib import Path

from click import Choice, argument, command, option

MOST_SHAPE_COLUMNS = 8


@command()
@argument("record", type=Path, help="A file, a zip or a folder.")
@option("--building", type=Path, help="A building file: picks the channels, and takes those on floor 0 as the input.")
@option("--method", type=Choice(["ssi", "tdd"]), default="ssi", help="Subspace, or time domain decomposition.")
@option("--sample-rate", type=float, help="In Hz, for a file that states none.")
@option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def modes(record: Path, building: Path | None, method: str, sample_rate: float | None, as_json: bool) -> None:
    """Find frequencies, damping and shapes, with no picking by hand."""
    from afterquake.api.identifying import channels_and_modes

    channels, found = channels_and_modes(record, building, method, sample_rate)
    if as_json:
        rows = [
            {name: getattr(mode, name) for name in ("frequency", "frequency_sd", "damping")}
            | {"shape": [None if math.isnan(entry) else entry for entry in mode.shape.tolist()]}
            for mode in found
        ]
        print(json.dumps({"channels": channels, "modes": rows}))
        return
    print("Mode  Frequency, Hz    Sd, Hz  Damping")
    for number, mode in enumerate(found, 1):
        print(f"{number:4}  {mode.frequency:13.4f}  {mode.frequency_sd:8.4f}  {mode.damping:7.2%}")
    if len(channels) > 1 and found and len(found[0].shape):
        shown, width = found[:MOST_SHAPE_COLUMNS], max(5, *map(len, channels))
        print(f"\n{'Shape':{width}}" + "".join(f"{number + 1:8}" for number in range(len(shown))))
        for row, channel in enumerate(channels):
            print(f"{channel:{width}}" + "".join(f"{mode.shape[row]:8.3f}" for mode in shown).replace("nan", "  -"))
        if len(found) > len(shown):
            print("--json gives the shapes of the other modes.")
