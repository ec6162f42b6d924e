"""One earthquake on 30 storeys with 14 channels, beside the first release, in processor time."""

import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measure import Figure
from benchmarks.release import python, released_file, sources
from tests.demands import linear_case

ROUNDS = 3
FIRST_DRIFTS = """
import sys, time, afterquake
from afterquake.pipeline.assess import measure_record
building = afterquake.read_building(sys.argv[1])
record, times = afterquake.read(sys.argv[2], building), []
for _ in range(25):
    started = time.process_time()
    assert len(measure_record(record, building).drifts) == 60
    times.append(time.process_time() - started)
print(min(times))
"""


def run():
    _, instruments, record = linear_case(1000, kind="dual", storeys=30, layout={"base": "xy"})
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        both = sources(folder)
        files = folder / "tower.toml", folder / "earthquake.npz"
        files[0].write_text(released_file(instruments.building, 100))
        np.savez(files[1], **dict(zip((one.channel for one in instruments.sensors), record.values, strict=True)))
        times = [[_times(source, files) for source in both] for _ in range(ROUNDS)]
    (first, whole), (first_before, whole_before) = np.min(times, axis=0)
    yield Figure("the first measured drifts, ms", 1e3 * first)
    yield Figure("  over the release's", first / first_before, at_most=1)
    yield Figure("the whole command, s", whole)
    yield Figure("  over the release's", whole / whole_before, at_most=2)


def _times(source, files):
    return float(python(source, "-c", FIRST_DRIFTS, *files)[0]), python(source, "-m", "afterquake", "assess", *files)[1]
