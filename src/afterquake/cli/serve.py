"""afterquake serve"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def serve(
    store: Annotated[Path, Argument(help="The store that `watch` writes.")],
    port: Annotated[int, Option(help="0 takes a free one.")] = 8000,
    host: Annotated[str, Option(help="Any address but loopback needs a token.")] = "127.0.0.1",
    token: Annotated[str | None, Option(envvar="AFTERQUAKE_TOKEN", help="What the dashboard asks for.")] = None,
) -> None:
    """Show a store as a dashboard, with a JSON API."""
    from afterquake.web import serving

    serving.serve(store, host=host, port=port, token=token)
