"""afterquake init"""

from pathlib import Path

from click import argument, command, option


@command()
@argument("record", type=Path, nargs=-1, required=True, help="A file, a zip or a folder.")
@option("--model", type=Path, help="The engineer's model: a table of modes, or ETABS's tables.")
def init(record: tuple[Path, ...], model: Path | None) -> None:
    """Print a building file to fill in, with the record's channels."""
    from afterquake.api import reading

    print(reading.init(record, model), end="")
