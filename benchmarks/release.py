"""The first release's code, to time beside today's."""

import compileall
import os
import resource
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

from afterquake.core.building import Building
from benchmarks.measure import ROOT
from tests.building_text import building_text

RELEASE = "8754e16"
NEW_KEYS = ("length_units", "design_level", "synchronised", "outline")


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


def released_file(building: Building, sample_rate: float | None = None) -> str:
    """A building's file, with only the keys that the release knows. With a sample rate, its records are in m/s2."""
    told = replace(building, units="m/s2", sample_rate=sample_rate) if sample_rate else building
    return "\n".join(line for line in building_text(told).splitlines() if line.partition(" = ")[0] not in NEW_KEYS)
