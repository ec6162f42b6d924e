"""afterquake serve"""

from pathlib import Path
from typing import Any

from click import command, option

from afterquake.cli.options import HOST, STORE, TOKEN, given


@command()
@STORE
@option("--port", type=int, help="0 takes a free one. [default: 8000]")
@HOST
@TOKEN
def serve(store: Path, **options: Any) -> None:
    """Show a store as a dashboard, with a JSON API."""
    from afterquake.web import serving

    serving.serve(store, **given(options))
