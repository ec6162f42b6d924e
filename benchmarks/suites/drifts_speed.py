"""One earthquake on 30 storeys with 14 channels, beside the first release, in processor time."""

import os
import resource
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

from benchmarks.measure import ROOT, Figure
from tests.demands import linear_case

RELEASE = "8754e16"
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
        archive = subprocess.run(["git", "archive", RELEASE, "src"], cwd=ROOT, capture_output=True, check=True)
        subprocess.run(["tar", "x"], cwd=folder, input=archive.stdout, check=True)
        files = folder / "tower.toml", folder / "earthquake.npz"
        files[0].write_text(_released_file(instruments.building))
        np.savez(files[1], **dict(zip((one.channel for one in instruments.sensors), record.values, strict=True)))
        times = [[_times(root / "src", files) for root in (ROOT, folder)] for _ in range(ROUNDS)]
    (first, whole), (first_before, whole_before) = np.min(times, axis=0)
    yield Figure("the first measured drifts, ms", 1e3 * first)
    yield Figure("  over the release's", first / first_before, at_most=1)
    yield Figure("the whole command, s", whole)
    yield Figure("  over the release's", whole / whole_before, at_most=2)


def _released_file(building):
    """With only the keys that the release knows."""
    sensors = "".join(
        f'{{ channel = "{one.channel}", floor = {one.floor}, direction = "{one.axis}", position = {[*one.position]} }},'
        for one in building.sensors
    )
    heights = list(building.storey_heights)
    return f'storey_heights = {heights}\nsensors = [{sensors}]\n[records]\nunits = "m/s2"\nsample_rate = 100\n'


def _times(source, files):
    def python(*arguments):
        before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
        environment = os.environ | {"PYTHONPATH": str(source)}
        done = subprocess.run([sys.executable, *arguments, *files], env=environment, capture_output=True, check=True)
        return done.stdout, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before

    return float(python("-c", FIRST_DRIFTS)[0]), python("-m", "afterquake", "assess")[1]
