"""A 1 GB CSV against Polars, how reading time grows with size, and real files beside the first release."""

import json
from collections.abc import Iterator
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

import afterquake
from benchmarks.measure import DATA, Figure, seconds
from benchmarks.release import python, sources
from benchmarks.suites.reading_week import write_miniseed

CHANNELS, RATE, BLOCK_ROWS = 30, 100, 20_000
READ_EACH = """
import json, pathlib, sys, time, timeit, afterquake
times = {}
for path in filter(pathlib.Path.is_file, pathlib.Path(sys.argv[1]).rglob("*")):
    try:
        times[str(path)] = min(timeit.repeat(lambda: afterquake.read(path), "", time.process_time, 3, 1))
    except afterquake.InputError:
        pass
print(json.dumps(times))
"""


def write_csv(path: Path, size: float) -> None:
    """One block of noise again and again under a running time column: parsing costs the same, and writing far less."""
    noise = pl.DataFrame(np.random.default_rng(0).normal(0, 0.01, (BLOCK_ROWS, CHANNELS)))
    rows = noise.write_csv(include_header=False, float_precision=7).splitlines()
    with path.open("w") as stream:
        stream.write(",".join(["time (s)", *(f"F{number} (g)" for number in range(CHANNELS))]) + "\n")
        done = 0
        while stream.tell() < size:
            stream.write("".join(f"{number / RATE:.2f},{row}\n" for number, row in enumerate(rows, done)))
            done += BLOCK_ROWS


def run() -> Iterator[Figure]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        small, large = folder / "small.csv", folder / "large.csv"
        write_csv(small, 1e8)
        write_csv(large, 1e9)
        # Turn about, so that both meet the same load on the machine.
        jobs = (partial(afterquake.read, large), partial(pl.read_csv, large))
        ours, polars = np.min([[seconds(job, 1) for job in jobs] for _ in range(3)], axis=0)
        yield Figure("1 GB CSV, MB a second", large.stat().st_size / 1e6 / ours)
        yield Figure("1 GB CSV, speed as a share of Polars'", polars / ours, at_least=0.8)
        growth = ours / seconds(partial(afterquake.read, small)) * small.stat().st_size / large.stat().st_size
        yield Figure("CSV, time a byte at 1 GB over that at 100 MB", growth, at_most=1.5)
        large.unlink()

        counts = np.random.default_rng(0).integers(-2000, 2000, (CHANNELS, 600 * 50))
        times = []
        for repeats in (6, 60):
            write_miniseed(folder / str(repeats), counts, 50, repeats, days=1)
            times.append(seconds(partial(afterquake.read, folder / str(repeats)), 2) / repeats)
        yield Figure("miniSEED, time a sample at ten hours over that at one", times[1] / times[0], at_most=1.5)
        yield from real_files(folder)


def real_files(folder: Path) -> Iterator[Figure]:
    now, before = (json.loads(python(source, "-c", READ_EACH, DATA / "formats")[0]) for source in sources(folder))
    both = now.keys() & before.keys()
    yield Figure("Real files that are read", len(now))
    yield Figure("  and those that only the release reads", len(before.keys() - both))
    yield Figure(
        f"The {len(both)} that both read, time over the release's",
        sum(now[path] for path in both) / sum(before[path] for path in both),
        at_most=1,
    )
