"""afterquake init"""

from pathlib import Path
from typing import Annotated

import typer


def init(record: Annotated[list[Path], typer.Argument(help="A file, a zip or a folder.")]) -> None:
    """Print a building file to fill in, with the record's channels."""
    from afterquake.api import reading

    print(reading.init(record), end="")
