"""What every benchmark shares: timing, peak memory, the published records, and the form of a result."""

import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from afterquake.parallel import ordered_map

ROOT = Path(__file__).parents[1]
DATA = Path(os.environ.get("AFTERQUAKE_DATA", ROOT.parent / "shared" / "data"))


@dataclass(frozen=True)
class Figure:
    name: str
    value: float
    at_least: float | None = None
    at_most: float | None = None

    @property
    def holds(self) -> bool:
        return (self.at_least is None or self.value >= self.at_least) and (
            self.at_most is None or self.value <= self.at_most
        )

    def __str__(self) -> str:
        bounds = [
            f"{sign} {bound:g}" for sign, bound in ((">=", self.at_least), ("<=", self.at_most)) if bound is not None
        ]
        target = f"  (target {' and '.join(bounds)}: {'holds' if self.holds else 'SHORT'})" if bounds else ""
        return f"{self.name}: {self.value:.4g}{target}"


def percent(flags: Iterable[float]) -> float:
    return 100 * float(np.mean(list(flags)))


def gathered(trial: Callable[[Any], list[Any]], tasks: Iterable[Any], title: str) -> list[Any]:
    """The outcomes of every trial, run on all cores."""
    return [outcome for outcomes in ordered_map(trial, tasks, title) for outcome in outcomes]


def once(job: Callable[[], object]) -> float:
    started = time.perf_counter()
    job()
    return time.perf_counter() - started


def seconds(job: Callable[[], object], repeats: int = 3) -> float:
    """The best of several runs, after one to warm up."""
    job()
    return min(once(job) for _ in range(repeats))


def in_fresh_process(*arguments: object, source: Path = ROOT / "src") -> tuple[float, float]:
    """The processor seconds of `python ARGUMENTS` with that Afterquake, and the peak MB of its largest process."""
    # A child inherits its parent's peak, so a small go-between starts it.
    go_between = (
        "import resource, subprocess, sys; subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True);"
        "used = resource.getrusage(resource.RUSAGE_CHILDREN); print(sum(used[:2]), used.ru_maxrss / 1024)"
    )
    command = [sys.executable, "-c", go_between, sys.executable, *map(str, arguments)]
    environment = os.environ | {"PYTHONPATH": str(source)}
    used, megabytes = subprocess.check_output(command, cwd=ROOT, env=environment).split()
    return float(used), float(megabytes)
