"""afterquake replay"""

from pathlib import Path
from typing import Any

from click import argument, command, option

from afterquake.cli.options import given


@command()
@argument("records", type=Path, nargs=-1, required=True, help="A record, or several to play one after another.")
@option("--port", type=int, help="On 127.0.0.1. 0 takes a free one. [default: 18000]")
@option("--speed", type=float, help="Times faster than life; inf for as fast as the client reads. [default: 1]")
@option("--building", type=Path, help="A building file or baseline, for a record with no channel names or sample rate.")
@option("--start", metavar="TIME", help="Of the first sample: ISO 8601, or `now`. [default: the record's or file's]")
def replay(records: tuple[Path, ...], **options: Any) -> None:
    """Serve a record as SeedLink on loopback, to rehearse with `watch`."""
    from afterquake.live import replaying

    replaying.replay(records, **given(options))
