"""afterquake clear"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def clear(
    store: Annotated[Path, Argument(help="The store that `watch` writes.")],
    building: Annotated[str, Argument(help="The building's name.")],
    note: Annotated[str, Option(help="Who inspected it, and what they found. Kept in the store.")],
) -> None:
    """Lift a building's standing verdict after an inspection."""
    from afterquake.live import stored

    lifted = stored.clear(store, building, note)
    print(f"Cleared: {building} was {lifted}." if lifted else f"{building} had no standing verdict. The note is kept.")
