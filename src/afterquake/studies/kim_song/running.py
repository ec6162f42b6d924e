"""The whole study, from the campaign to the page."""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from afterquake.api.simulating import read_motion
from afterquake.core.arrays import Floats
from afterquake.core.baseline import Baseline
from afterquake.errors import InputError
from afterquake.parallel import one_blas_thread
from afterquake.progress import track
from afterquake.report.page_file import page_output
from afterquake.simulation.motions import synthetic_motion
from afterquake.simulation.scenario import Scenario
from afterquake.studies.kim_song.default_method import default_losses, nearest_baseline, ordinary_baseline
from afterquake.studies.kim_song.loads import load_experiment
from afterquake.studies.kim_song.offline import Database, build_database
from afterquake.studies.kim_song.online import RUN_STEPS, WINDOW_STEPS, Run, histories, identify, long_response
from afterquake.studies.kim_song.page import render_page
from afterquake.studies.kim_song.paper import CASES, SAMPLE_RATES, Case
from afterquake.studies.kim_song.results import CaseResult, Results

log = logging.getLogger("afterquake")


@dataclass(frozen=True)
class Size:
    runs: int
    epochs: int
    step: int  # samples between the test windows
    baseline_windows: int  # for the default method
    default_windows: tuple[int, ...]  # which eighths of each test run it assesses; the earthquake is in number 4


FULL = Size(20_000, 200, 2**10, 11, (2, 4, 6))
QUICK = Size(400, 20, 2**12, 3, (3,))


def run(
    out: Path, quick: bool = False, el_centro: Path | None = None, kobe: Path | None = None, *, force: bool = False
) -> Results:
    """Writes its page to `out`, and keeps its stages there: a second run carries on, or only redoes the tables."""
    return run_at(QUICK if quick else FULL, out, {"El Centro": el_centro, "Kobe": kobe}, force=force)


def run_at(
    size: Size, out: Path, records: dict[str, Path | None], cases: tuple[Case, ...] = CASES, *, force: bool = False
) -> Results:
    page = page_output(out / "kim-song.html", force)
    page.check()
    earthquakes = {name: _earthquake(name, path) for name, path in records.items()}
    database = build_database(size.runs, size.epochs, out)
    with one_blas_thread():
        ordinary = ordinary_baseline(database, size.baseline_windows)
        tested = [
            _tested(case, earthquakes[case.earthquake], database, ordinary, size)
            for case in track(cases, "Test cases", len(cases))
        ]
        loads = load_experiment(database, earthquakes["El Centro"], SAMPLE_RATES["El Centro"])
    stand_ins = tuple(name for name, path in records.items() if path is None)
    results = Results(database, tuple(tested), loads, stand_ins, page.path, quick=size != FULL)
    with page.writing() as stream:
        stream.write(render_page(results).encode())
    return results


def _earthquake(name: str, path: Path | None) -> Floats:
    rate = SAMPLE_RATES[name]
    if path is None:
        log.warning(f"No --{name.lower().replace(' ', '-')} record was given, so a synthetic motion stands in for it.")
        return synthetic_motion(Scenario(7.0, 10).median(), rate, np.random.default_rng(round(rate)))
    motion = read_motion(path, None, rate, assumed="g")[0]
    if len(motion) > RUN_STEPS // 2:
        raise InputError(f"{path}: lasts over {RUN_STEPS / 2 / rate:.0f} s. Give the earthquake alone.")
    return motion


def _tested(case: Case, earthquake: Floats, database: Database, ordinary: Baseline, size: Size) -> CaseResult:
    rate = SAMPLE_RATES[case.earthquake]
    response = long_response(database.gauges.model, case.damaged, earthquake, rate, case.table)
    test = Run(response, rate, size.step, len(earthquake) / rate)
    modes, shaken = identify(database, test)
    default: dict[str, list[Floats]] = {"ordinary": [], "nearest": []}
    for at in np.array(size.default_windows) * WINDOW_STEPS // size.step:
        picked = nearest_baseline(database, modes[at], shaken[at], size.baseline_windows)
        for name, baseline in (("ordinary", ordinary), ("nearest", picked)):
            default[name].append(default_losses(baseline, test.windows[at], rate))
    means = {name: np.mean(losses, axis=0) for name, losses in default.items()}
    return CaseResult(case, test.times, shaken, histories(database, modes, shaken, case.table), means)
