"""The first release's code, to time beside today's."""

import compileall
import os
import resource
import subprocess
import sys
from pathlib import Path

from afterquake.core.building import Building
from benchmarks.measure import ROOT

RELEASE = "8754e16"


def sources(folder: Path) -> tuple[Path, Path]:
    """Today's source, and the release's, which is unpacked into `folder`. Both are compiled, as an installation is."""
    archive = subprocess.run(["git", "archive", RELEASE, "src"], cwd=ROOT, capture_output=True, check=True)
    subprocess.run(["tar", "x"], cwd=folder, input=archive.stdout, check=True)
    for root in (ROOT, folder):
        compileall.compile_dir(root / "src", quiet=1)
    return ROOT / "src", folder / "src"


def python(source: Path, *arguments: object) -> tuple[bytes, float]:
    """What `python ARGUMENTS` prints with this source of Afterquake, and its processor seconds."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    environment = os.environ | {"PYTHONPATH": str(source)}
    done = subprocess.run([sys.executable, *map(str, arguments)], env=environment, capture_output=True, check=True)
    return done.stdout, sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before


def released_file(building: Building, sample_rate: float) -> str:
    """A building's file, with only the keys that the release knows."""
    sensors = "".join(
        f'{{ channel = "{one.channel}", floor = {one.floor}, direction = "{one.axis}"'
        + (f", position = {[*one.position]} }}," if one.position else " },")
        for one in building.sensors
    )
    records = f'[records]\nunits = "m/s2"\nsample_rate = {sample_rate}\n'
    return f'name = "Timed"\nstorey_heights = {[*building.storey_heights]}\nsensors = [{sensors}]\n{records}'
