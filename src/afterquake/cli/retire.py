"""afterquake retire"""

from pathlib import Path

from click import argument, command

from afterquake.cli.options import STORE


@command()
@STORE
@argument("building", help="The building's name.")
def retire(store: Path, building: str) -> None:
    """Take a building that is no longer watched off the overview."""
    from afterquake.live import stored

    standing = stored.retire(store, building)
    print(f"Retired: {building}. Its history is kept{f', and its verdict stands as {standing}' if standing else ''}.")
