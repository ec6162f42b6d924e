"""afterquake clear"""

from pathlib import Path

from click import argument, command, option

from afterquake.cli.options import STORE


@command()
@STORE
@argument("building", help="The building's name.")
@option("--note", required=True, help="What the inspection found. Kept in the store.")
@option("--by", metavar="NAME", help="Who answers for it. [default: your account's name]")
def clear(store: Path, building: str, note: str, by: str | None) -> None:
    """Lift a building's standing verdict after an inspection."""
    from afterquake.live import stored

    lifted = stored.clear(store, building, note, by)
    print(f"Cleared: {building} was {lifted}." if lifted else f"{building} had no standing verdict. The note is kept.")
