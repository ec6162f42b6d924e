"""The study's page."""

import numpy as np
from markupsafe import Markup

from afterquake.core.arrays import Floats
from afterquake.report.charts import GREY, PALETTE, Axis, Rule, Series, chart
from afterquake.report.templating import environment
from afterquake.studies.eltouny_liang.cases import DRIFT_LIMIT
from afterquake.studies.eltouny_liang.detection import PAPER, PAPERS_BEST
from afterquake.studies.eltouny_liang.records import healthy_modes
from afterquake.studies.eltouny_liang.results import HEADINGS, Results


def render_page(results: Results) -> str:
    headline = results.headline
    density = _against_drift(
        results,
        -headline.scores,
        Axis("Natural log of the joint density"),
        f"Joint density against drift, with {PAPERS_BEST} components",
        Rule(-headline.threshold, "Alarm below this"),
    )
    kept = [
        case.response.modes.sway_frequencies / healthy_modes(case.temperature).sway_frequencies
        for case in results.cases
    ]
    drops = _against_drift(
        results, 1 - np.min(kept, axis=1), Axis("Drop in the first frequency", percent=True), "What the label hides"
    )
    ours = [one.metrics(results.damaged).accuracy for one in results.outcomes if one.detector == "KDME"]
    accuracy = chart(
        [
            Series("Ours", list(PAPER), ours, "line+points"),
            Series("Paper", list(PAPER), [metrics.accuracy for metrics in PAPER.values()], "line+points", GREY),
        ],
        Axis("Principal components", ticks={count: str(count) for count in PAPER}),
        Axis("Accuracy", percent=True, limits=(0, 1)),
        title="Accuracy, ours and the paper's",
    )
    page = environment("afterquake.studies.eltouny_liang").get_template("eltouny_liang.html")
    return page.render(results=results, headings=HEADINGS, density=density, drops=drops, accuracy=accuracy)


def _against_drift(results: Results, values: Floats, axis: Axis, title: str, *rules: Rule) -> Markup:
    drifts, damaged = np.array([case.drift for case in results.cases]), results.damaged
    return chart(
        [
            Series("Labelled undamaged", drifts[~damaged], values[~damaged], "rings", PALETTE[0]),
            Series("Labelled damaged", drifts[damaged], values[damaged], "points", PALETTE[1]),
        ],
        Axis("Peak storey drift", log=True, percent=True),
        axis,
        title=title,
        rules=[Rule(DRIFT_LIMIT, "Label", "x"), *rules],
        height=200 + 120 * len(rules),
    )
