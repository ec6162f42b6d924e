"""afterquake learn"""

from pathlib import Path
from typing import Any

from click import argument, command, option

from afterquake.cli.columns import aligned
from afterquake.cli.options import FORCE, SCHEDULER


@command()
@argument("building", type=Path, help="The building file, or a baseline to extend.")
@argument("healthy", type=Path, nargs=-1, help="Healthy records: files, zips or folders.")
@option("--out", type=Path, required=True, help="The baseline to write.")
@option("--method", metavar="modal|cvae|kdme", help="[default: modal]")
@option("--simulations", type=int, help="cvae: how many earthquakes to simulate.")
@option("--epochs", type=int, help="cvae: how long to train.")
@FORCE
@SCHEDULER
def learn(building: Path, healthy: tuple[Path, ...], out: Path, scheduler: str | None, **options: Any) -> None:
    """Learn the healthy building."""
    from afterquake import parallel
    from afterquake.api import learning

    with parallel.scheduler(scheduler):
        baseline = learning.learn(building, healthy, out=out, **options)
    print(f"Learnt {baseline.building.name} ({baseline.method}) from {baseline.seconds / 60:.1f} healthy minutes.")
    if baseline.seconds > 1.01 * sum(observation.duration for observation in baseline.observations):
        print(f"All were searched for shaking, and the modes were measured in {len(baseline.observations)} windows.")
    if baseline.modes:
        print(f"Modes, Hz: {', '.join(f'{mode.frequency:.4g}' for mode in baseline.modes)}")
    if compared := baseline.imported:
        print(compared.sentence, *compared.notes, *aligned(compared.table), sep="\n")
    if baseline.model_fit:
        print(*baseline.model_fit.notes, sep="\n")
    print(f"Wrote {out}")
