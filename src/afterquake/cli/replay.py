"""afterquake replay"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def replay(
    records: Annotated[list[Path], Argument(help="A record, or several to play one after another.")],
    port: Annotated[int, Option(help="On 127.0.0.1. 0 takes a free one.")] = 18000,
    speed: Annotated[float, Option(help="Times faster than life; inf for as fast as the client reads.")] = 1.0,
    building: Annotated[
        Path | None, Option(help="A building file or baseline, for a record with no channel names or sample rate.")
    ] = None,
    start: Annotated[
        str | None,
        Option(metavar="TIME", help="Of the first sample: ISO 8601, or `now`. [default: the record's, or its file's]"),
    ] = None,
) -> None:
    """Serve a record as SeedLink on loopback, to rehearse with `watch`."""
    from afterquake.live import replaying

    replaying.replay(records, port=port, speed=speed, building=building, start=start)
