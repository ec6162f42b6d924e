"""afterquake init"""

from pathlib import Path

from click import argument, command


@command()
@argument("record", type=Path, nargs=-1, required=True, help="A file, a zip or a folder.")
def init(record: tuple[Path, ...]) -> None:
    """Print a building file to fill in, with the record's channels."""
    from afterquake.api import reading

    print(reading.init(record), end="")
