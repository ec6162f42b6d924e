"""Components' damage states beside pelicun's, which is given the demands that `--export` wrote.

pelicun runs under `AFTERQUAKE_PELICUN_PYTHON`, or else is installed into build/pelicun.
"""

import json
import os
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Iterator
from dataclasses import replace

import numpy as np

import afterquake
from afterquake.core.building import Component
from afterquake.fragility.states import component_states
from benchmarks.measure import ROOT, Figure
from tests.kit import instrument
from tests.kit.yielding import yielded

PELICUN = "pelicun==3.10.0"
# Partitions, a curtain wall, stairs and concrete joints follow drift. Ceilings hang, and a chiller stands on the floor.
IDS = ("C.10.11.001a", "B.20.22.001", "C.20.11.011b", "B.10.41.001a", "C.30.32.001a", "D.30.31.011a")
STOREYS = 12


def pelicun_python() -> str:
    if given := os.environ.get("AFTERQUAKE_PELICUN_PYTHON"):
        return given
    python = ROOT / "build" / "pelicun" / "bin" / "python"
    if not python.exists():
        subprocess.run([sys.executable, "-m", "venv", python.parents[1]], check=True)
    subprocess.run([python, "-m", "pip", "install", "--quiet", PELICUN], check=True)
    return str(python)


def run() -> Iterator[Figure]:
    rng, truth = np.random.default_rng(0), yielded(1000, "frames", "steel", STOREYS, 0.02)
    instruments = instrument(truth.structure, rng, "agency")
    components = tuple(Component(each, (1, STOREYS), each) for each in IDS)
    building = replace(instruments.building, components=components)
    assessment = afterquake.assess(building, truth.record(instruments, rng))
    with tempfile.TemporaryDirectory() as folder:
        demands = next(path for path in afterquake.write_export(assessment, folder) if path.name == "demands.csv")
        command = [pelicun_python(), ROOT / "benchmarks" / "pelicun_peer.py", demands, str(STOREYS)]
        few, many = (
            json.loads(subprocess.run([*command, repeats, *IDS], stdout=subprocess.PIPE, check=True).stdout)
            for repeats in ("5", "100")
        )

    ours, theirs, count = [], [], many["realisations"]
    for row in assessment.components:
        key = f"{row.name} {row.storey} {[None, 'x', 'y'].index(row.direction)}"
        ours += row.probabilities
        theirs += many["probabilities"].pop(key)[: len(row.probabilities)]
    ours, differences = np.array(ours), np.abs(np.subtract(ours, theirs))
    yield Figure("probabilities compared", len(ours))
    yield Figure("  of which between 5% and 95%", ((ours > 0.05) & (ours < 0.95)).sum(), at_least=50)
    yield Figure("places that only pelicun has", len(many["probabilities"]), at_most=0)
    yield Figure(f"largest difference from {count:,} realisations, points", 100 * differences.max())
    errors = np.sqrt(ours * (1 - ours) / count + 1 / count**2)
    yield Figure("  in standard errors of its sampling", (differences / errors).max(), at_most=4)

    timer = timeit.Timer(lambda: component_states(assessment.shaking, building), timer=time.process_time)
    seconds = min(timer.repeat(5, 10)) / 10
    yield Figure("ours, ms", 1000 * seconds)
    yield Figure(
        f"pelicun's damage calculation alone, of {few['realisations']:,} realisations, ms", 1000 * few["seconds"]
    )
    yield Figure("  times faster", few["seconds"] / seconds, at_least=20)
