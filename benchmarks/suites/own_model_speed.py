"""Reading an export and learning with it: 100 storeys and 60 modes, against ten storeys and all their 30."""

import time
import tracemalloc
from collections.abc import Callable, Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import afterquake
from afterquake.updating.model_updating import posterior
from benchmarks.measure import Figure
from tests import own_model

SIZES = {10: 30, 100: 60}  # storeys, and modes


def cost(job: Callable[[int], object]) -> tuple[float, float]:
    """CPU seconds and peak megabytes. Each run has another number, so that no cache serves it."""
    started = time.process_time()
    job(0)
    seconds = time.process_time() - started
    tracemalloc.start()
    job(1)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak / 1e6


def costs(storeys: int, path: Path) -> dict[str, tuple[float, float]]:
    site, rng = own_model.irregular_site(1000, kind="walls", storeys=storeys, soil=False), np.random.default_rng(0)
    site.structure.engineers_model(rng).write_modes(path, SIZES[storeys])
    building = replace(site.instruments.building, model=afterquake.read_model(path))
    modes = own_model.measured_modes(site, rng)
    assert posterior(replace(building, model=None), [])  # imports all that is needed
    return {
        "Reading": cost(lambda _: afterquake.read_model(path)),
        "Updating": cost(lambda run: posterior(replace(building, name=str(run)), modes)),
    }


def run() -> Iterator[Figure]:
    with TemporaryDirectory() as folder:
        small, large = (costs(storeys, Path(folder, "modes.csv")) for storeys in SIZES)
    rows = 100 * SIZES[100] / (10 * SIZES[10])
    for step in small:
        for index, what in enumerate(("CPU seconds", "peak MB")):
            yield Figure(f"{step}, {what} at 100 storeys", large[step][index])
            yield Figure(
                f"  over that at ten, for {rows:g} times the rows",
                large[step][index] / small[step][index],
                at_most=rows,
            )
