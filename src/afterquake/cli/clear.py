"""afterquake clear"""

from pathlib import Path

from click import argument, command, option

from afterquake.cli.options import STORE
from afterquake.errors import InputError


@command()
@STORE
@argument("building", required=False, help="The building's name.")
@option("--gaps", is_flag=True, help="In place of a building: no earthquake lay in any building's gaps so far.")
@option("--note", required=True, help="What the inspection found. Kept in the store.")
@option("--by", metavar="NAME", help="Who answers for it. [default: your account's name]")
def clear(store: Path, building: str | None, gaps: bool, note: str, by: str | None) -> None:
    """Lift a building's standing verdict after an inspection."""
    from afterquake.live import stored

    if gaps == (building is not None):
        raise InputError("Give either a building's name, or --gaps.")
    if building is None:
        print(f"Buildings whose gaps were cleared: {len(stored.clear_gaps(store, note, by))}.")
        return
    lifted = stored.clear(store, building, note, by)
    print(f"Cleared: {building} was {lifted}." if lifted else f"{building} had no standing verdict. The note is kept.")
