"""The study from start to end."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.errors import InputError, import_extra
from afterquake.parallel import ordered_map
from afterquake.report.page_file import page_output
from afterquake.studies.eltouny_liang.cases import PAPER_SCALE, Case, shake
from afterquake.studies.eltouny_liang.detection import COMPONENTS, compare, paper_features
from afterquake.studies.eltouny_liang.page import render_page
from afterquake.studies.eltouny_liang.records import AMBIENT_SECONDS, ambient_record, healthy_record, study_building
from afterquake.studies.eltouny_liang.results import Results
from afterquake.studies.eltouny_liang.sources import fema_motions, read_motions
from afterquake.studies.eltouny_liang.weather import read_years, seasonal_year

HOURS, QUICK_HOURS = 48, 4
QUICK_MOTIONS = 4
FEWEST_ON_A_SIDE = 15
WEAKER_SCALE, STRONGER_SCALE = 1.0, 5.0
TEMPERATURE_SEED = 2017


@dataclass(frozen=True, eq=False)
class Experiment:
    healthy_temperatures: tuple[float, ...]  # one for each ten minutes
    cases: list[Case]
    unfinished: list[Case]  # collapsed or never converged, so they have no ambient record

    def healthy_features(self) -> Floats:
        tasks = list(enumerate(self.healthy_temperatures))
        return np.concatenate(list(ordered_map(_healthy_features, tasks, "Healthy records")))

    def case_features(self, draw: int = 0) -> Floats:
        return np.array([paper_features(ambient_record(study_building(), case, draw)) for case in self.cases])


def run(
    out: Path,
    quick: bool = False,
    records: Path | None = None,
    temperatures: Path | None = None,
    *,
    force: bool = False,
) -> Results:
    """Write the study's page into `out`, which also keeps each earthquake's result for the next run."""
    page = page_output(out / "eltouny-liang.html", force)
    page.check()
    experiment = prepare(out, quick, records, temperatures)
    fit = partial(compare, healthy=experiment.healthy_features(), cases=experiment.case_features())
    outcomes = [outcome for some in ordered_map(fit, COMPONENTS, "Densities") for outcome in some]
    results = Results(
        motions=records.resolve().name if records else "FEMA P695",
        weather=temperatures.name if temperatures else "a seasonal curve",
        hours=len(experiment.healthy_temperatures) * AMBIENT_SECONDS / 3600,
        cases=experiment.cases,
        unfinished=experiment.unfinished,
        outcomes=outcomes,
        page=page.path,
        quick=quick,
    )
    with page.writing() as stream:
        stream.write(render_page(results).encode())
    return results


def prepare(
    out: Path, quick: bool = False, records: Path | None = None, temperatures: Path | None = None
) -> Experiment:
    import_extra("openseespy.opensees", "opensees")
    healthy_year, shaken_year = read_years(temperatures) if temperatures else (seasonal_year(), seasonal_year())
    motions = read_motions(records) if records else fema_motions()
    if quick:
        motions = sorted(motions, key=lambda motion: motion.ground.size)[:QUICK_MOTIONS]
    cases = shake(motions, shaken_year, PAPER_SCALE, out)
    if scale := second_scale([case.damaged for case in cases if case.response.finished]):
        cases += shake(motions, shaken_year, scale, out, len(cases))
    finished = [case for case in cases if case.response.finished]
    if not finished:
        raise InputError(f"{records}: the frame survived none of these motions. Check that their units are right.")
    count = round((QUICK_HOURS if quick else HOURS) * 3600 / AMBIENT_SECONDS)
    unfinished = [case for case in cases if not case.response.finished]
    return Experiment(tuple(healthy_year.draw(count, TEMPERATURE_SEED).tolist()), finished, unfinished)


def second_scale(damaged: Sequence[bool]) -> float | None:
    """One that fills the scarcer side of the label, if that needs filling."""
    above, below = sum(damaged), len(damaged) - sum(damaged)
    if min(above, below) >= FEWEST_ON_A_SIDE:
        return None
    return WEAKER_SCALE if below <= above else STRONGER_SCALE


def _healthy_features(task: tuple[int, float]) -> Floats:
    return paper_features(healthy_record(study_building(), *task))
