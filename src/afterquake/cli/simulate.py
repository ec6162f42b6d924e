"""afterquake simulate"""

import sys
from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def simulate(
    building: Annotated[Path, Argument(help="The building file.")],
    out: Annotated[Path, Option(help="The record to write: .csv or .npy.")],
    damage: Annotated[
        list[str] | None,
        Option(metavar="NAME=LOSS", help="Stiffness lost: C3-1=0.5, B2-1=0.3, S2=0.3 or S2x=0.3. Repeatable."),
    ] = None,
    motion: Annotated[Path | None, Option(help="A ground acceleration: one channel, or two for x and y.")] = None,
    motion_units: Annotated[str | None, Option(help="Its units, such as g, where the file does not say.")] = None,
    magnitude: Annotated[float | None, Option(help="Draw a synthetic earthquake, 6 to 9, at 20 km instead.")] = None,
    duration: Annotated[float | None, Option(help="Seconds. [default: 600, plus the earthquake]")] = None,
    noise: Annotated[float, Option(help="Sensor noise, as a share of the ambient RMS.")] = 0.02,
    ambient: Annotated[float, Option(help="The ambient RMS acceleration, m/s2.")] = 0.002,
    damping: Annotated[float | None, Option(help="Share of critical. [default: 0.05 in a frame, else 0.02]")] = None,
    seed: Annotated[int | None, Option(help="The same seed gives the same record. [default: a new one]")] = None,
) -> None:
    """Write a record of the modelled building."""
    from afterquake.api import simulating

    record = simulating.simulate(
        building,
        damage=damage,
        motion=motion,
        motion_units=motion_units,
        magnitude=magnitude,
        duration=duration,
        noise=noise,
        ambient=ambient,
        damping=damping,
        seed=seed,
        out=out,
    )
    print(
        f"Wrote {out}: {len(record.channels)} channels, {record.duration:g} s at {record.sample_rate:g} Hz.",
        file=sys.stderr,
    )
