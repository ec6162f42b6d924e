"""The report: one HTML page that needs no network and no script."""

from collections.abc import Iterable
from importlib.metadata import version

from afterquake.core import words
from afterquake.core.assessment import Assessment
from afterquake.core.damage import STRUCTURE
from afterquake.core.hazus import DAMAGE_STATES, GRAVITY
from afterquake.core.inputs import InputFile
from afterquake.errors import InputError
from afterquake.fragility.exceedance import fixed_drifts, residual_limit
from afterquake.fragility.members import member_place
from afterquake.fragility.states import overall, worst_of
from afterquake.report import findings, modal_charts, records, shaking_charts, stiffness_charts, time_charts
from afterquake.report.assumptions import assumptions
from afterquake.report.elevation import elevation_svg, loss_colour
from afterquake.report.floor_table import floor_peaks
from afterquake.report.history import history_charts
from afterquake.report.plan import plan_figure, sensor_spots
from afterquake.report.templating import environment

# What the templates use, each by its own name.
MODULES = (findings, modal_charts, shaking_charts, stiffness_charts, time_charts, words)
FUNCTIONS = (elevation_svg, fixed_drifts, floor_peaks, loss_colour, member_place, overall, residual_limit, worst_of)
CONSTANTS = {"DAMAGE_STATES": DAMAGE_STATES, "GRAVITY": GRAVITY, "STRUCTURE": STRUCTURE}
TOOLS = {tool.__name__.rpartition(".")[2]: tool for tool in (*MODULES, *FUNCTIONS)} | CONSTANTS


def render_report(results: Assessment | Iterable[Assessment | InputError], command: str | None = None) -> str:
    """The report's HTML.

    Parameters
    ----------
    results : Assessment, or iterable of Assessment and InputError
        Of several, the page leads with the worst and lists them all. An error is named as a record that was not read.
    command : str, optional
        The command line that made them.

    Returns
    -------
    str
    """
    results = [results] if isinstance(results, Assessment) else list(results)
    every = [result for result in results if isinstance(result, Assessment)]
    if not every:
        raise InputError("There is no assessment to report. Assess a record first.")
    lead = records.worst(every)
    return (
        environment()
        .get_template("report.html")
        .render(
            TOOLS,
            one=lead,
            shaken=records.shaking_of(every, lead),
            hardest=records.most_shaken(every, lead),
            building=lead.building,
            every=every,
            unread=[str(result) for result in results if isinstance(result, InputError)],
            entries=records.entries(every) if len(every) > 1 else [],
            changes=records.changes(every, lead),
            problems=records.sensor_problems(every, lead),
            history_charts=history_charts(every, lead),
            plan=plan_figure(lead),
            spots=sensor_spots(lead.building),
            assumptions=assumptions(lead),
            inputs={file: file.sha256() for file in dict.fromkeys(file for one in every for file in _inputs(one))},
            version=version("afterquake"),
            command=command,
        )
    )


def _inputs(assessment: Assessment) -> tuple[InputFile, ...]:
    model = assessment.building.model
    return (*assessment.inputs, *(model.files if model else ()))
