"""The report: one HTML page that needs no network and no script."""

from collections.abc import Sequence

from afterquake.core.assessment import Assessment
from afterquake.core.hazus import GRAVITY
from afterquake.errors import InputError
from afterquake.fragility.members import member_place
from afterquake.report import findings, history
from afterquake.report.elevation import elevation_svg, loss_colour
from afterquake.report.modal_charts import psd_chart, shape_charts
from afterquake.report.shaking_charts import shaking_charts
from afterquake.report.templating import environment


def render_report(assessments: Assessment | Sequence[Assessment]) -> str:
    """The report's HTML.

    Parameters
    ----------
    assessments : Assessment or sequence of Assessment
        Of several, the page leads with the worst and shows the history of all.

    Returns
    -------
    str
    """
    every = [assessments] if isinstance(assessments, Assessment) else list(assessments)
    if not every:
        raise InputError("There is no assessment to report. Assess a record first.")
    lead = history.worst(every)
    # Over windows, the worst is often an ambient one after the earthquake, and the shaking belongs in the report too.
    shaken = lead if lead.shaking else history.most_shaken(every, lead)
    directions = findings.directions(lead)
    return (
        environment()
        .get_template("report.html")
        .render(
            lead=lead,
            building=lead.building,
            count=len(every),
            suspects=findings.suspect_members(lead),
            directions=directions,
            elevations={direction: elevation_svg(lead, direction) for direction in directions},
            changed_between=history.changed_between(every, lead),
            runs=history.runs(every),
            history_charts=history.history_charts(every, lead),
            shaken=shaken,
            gravest_drift=max(shaken.drifts, key=lambda drift: drift.peak / drift.limit, default=None),
            shaking_charts=shaking_charts(shaken),
            psd_chart=psd_chart(lead),
            shape_charts=shape_charts(lead),
            member_place=member_place,
            loss_colour=loss_colour,
            worst=history.worst,
            GRAVITY=GRAVITY,
        )
    )
