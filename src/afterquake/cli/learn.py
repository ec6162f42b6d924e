"""afterquake learn"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option


def learn(
    building: Annotated[Path, Argument(help="The building file, or a baseline to extend.")],
    out: Annotated[Path, Option(help="The baseline to write.")],
    healthy: Annotated[list[Path] | None, Argument(help="Healthy records: files, zips or folders.")] = None,
    method: Annotated[str | None, Option(metavar="modal|cvae|kdme", help="[default: modal]")] = None,
    simulations: Annotated[int | None, Option(help="cvae: how many earthquakes to simulate.")] = None,
    epochs: Annotated[int | None, Option(help="cvae: how long to train.")] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask scheduler.")] = None,
) -> None:
    """Learn the healthy building."""
    from afterquake import parallel
    from afterquake.api import learning

    with parallel.scheduler(scheduler):
        baseline = learning.learn(
            building, healthy or [], method=method, out=out, simulations=simulations, epochs=epochs
        )
    print(f"Learnt {baseline.building.name} ({baseline.method}) from {baseline.seconds / 60:.1f} healthy minutes.")
    if baseline.modes:
        print(f"Modes, Hz: {', '.join(f'{mode.frequency:.4g}' for mode in baseline.modes)}")
    print(f"Wrote {out}")
