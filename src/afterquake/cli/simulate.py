"""afterquake simulate"""

import sys
from pathlib import Path
from typing import Any

from click import argument, command, option

from afterquake.cli.options import FORCE, given


@command()
@argument("building", type=Path, help="The building file.")
@option("--out", type=Path, required=True, help="The record to write: .csv or .npy.")
@option(
    "--damage",
    multiple=True,
    metavar="NAME=LOSS",
    help='Stiffness lost: S2=0.3, S2y=0.3, S2y+x=0.5, "Grid F:2=0.5", C3-1=0.5 or foundation=0.3. Repeatable.',
)
@option("--motion", type=Path, help="A ground acceleration: one channel, or x and y, or x, y and z.")
@option("--motion-units", help="Its units, such as g, where the file does not say.")
@option("--magnitude", type=float, help="Draw a synthetic earthquake, 6 to 9, at 20 km instead.")
@option("--duration", type=float, help="Seconds. [default: 600, plus the earthquake]")
@option("--noise", type=float, help="Sensor noise, as a share of the ambient RMS. [default: 0.02]")
@option("--ambient", type=float, help="The ambient RMS acceleration, m/s2. [default: 0.002]")
@option("--damping", type=float, help="Share of critical. [default: 0.05 in a frame, else 0.02]")
@option("--seed", type=int, help="The same seed gives the same record. [default: a new one]")
@FORCE
def simulate(building: Path, out: Path, **options: Any) -> None:
    """Write a record of the modelled building."""
    from afterquake.api import simulating

    record = simulating.simulate(building, out=out, **given(options))
    channels = f"{len(record.channels)} channel{'s' * (len(record.channels) > 1)}"
    print(f"Wrote {out}: {channels}, {record.duration:g} s at {record.sample_rate:g} Hz.", file=sys.stderr)
