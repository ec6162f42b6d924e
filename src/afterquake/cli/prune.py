"""afterquake prune"""

from pathlib import Path

from click import command, option

from afterquake.cli.options import STORE


@command()
@STORE
@option("--before", required=True, metavar="DATE", help="Such as 2025-01-01, in UTC.")
def prune(store: Path, before: str) -> None:
    """Thin a store's old quiet windows to one a day."""
    from afterquake.live import stored

    print(f"Quiet windows deleted: {stored.prune(store, before)}. Every earthquake and every finding is kept.")
