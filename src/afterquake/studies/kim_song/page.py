"""The study's page: its tables, and the paper's figures redrawn from our run."""

import numpy as np
from markupsafe import Markup

from afterquake.report.charts import GREY, PALETTE, Axis, Rule, Series, Span, chart
from afterquake.report.templating import environment
from afterquake.signals.envelope import running_mean
from afterquake.studies import QUICK_RUN
from afterquake.studies.kim_song.paper import COLUMNS, LINES, STOREYS
from afterquake.studies.kim_song.results import LABELS, SHOWN, CaseResult, Results

MOST_POINTS = 1500
LOSS = Axis("Loss", limits=(0, 0.8), percent=True)


def render_page(results: Results) -> str:
    template = environment("afterquake.studies.kim_song").get_template("kim-song.html")
    return template.render(
        found=results.to_dict(),
        cases=results.cases,
        run_name=results.run_name,
        quick_run=QUICK_RUN,
        shown=SHOWN,
        labels=LABELS,
        histories=[
            {reading: _histories(result, reading) for reading in ("separate", "joint")} for result in results.cases
        ],
        curves=[_loss_curve(results, name) for name in results.database.networks],
        latents=[_latent_space(results, name) for name in results.database.networks],
        loads=_load_experiment(results),
    )


def _histories(result: CaseResult, reading: str) -> list[Markup]:
    """A chart for each column line, as in the paper: every step faintly, and its 9-point moving average."""
    steps = result.histories["like-latent", reading]
    smooth, times, charts = running_mean(steps.T, 9).T, result.times, []
    shaken = [Span(times[result.shaken].min(), times[result.shaken].max())] if result.shaken.any() else []
    for line in range(LINES):
        columns = list(zip(range(line, len(COLUMNS), LINES), PALETTE[:STOREYS], strict=True))
        series = [Series("", times, steps[:, column], colour=f"{colour}40") for column, colour in columns]
        series += [Series(COLUMNS[column], times, smooth[:, column], colour=colour) for column, colour in columns]
        truth = [Rule(0.5, f"True, {name}") for name in result.case.damaged if name in COLUMNS[line::LINES]]
        charts.append(chart(series, Axis("Time, s"), LOSS, rules=truth, spans=shaken, height=140))
    return charts


def _loss_curve(results: Results, name: str) -> Markup:
    history = results.database.networks[name]["history"]
    epochs = np.arange(1, len(history) + 1)
    series = [
        Series("Reconstruction, training", epochs, history[:, 0]),
        Series("validation", epochs, history[:, 2], "dashed"),
        Series("Divergence, training", epochs, history[:, 1]),
        Series("validation", epochs, history[:, 3], "dashed"),
    ]
    return chart(series, Axis("Epoch"), Axis("Loss", log=True), title=f"Loss, {name}")


def _latent_space(results: Results, name: str) -> Markup:
    database = results.database
    some = slice(None, None, 1 + len(database.modes) // MOST_POINTS)
    latents, shaken = database.latents[name][some], database.shaken[some]
    across, up = np.argsort(-latents.var(axis=0))[:2]
    series = [
        Series("With an earthquake", latents[shaken, across], latents[shaken, up], "points", PALETTE[1]),
        Series("Live load alone", latents[~shaken, across], latents[~shaken, up], "points", PALETTE[0]),
    ]
    return chart(series, Axis(f"z{across + 1}"), Axis(f"z{up + 1}"), title=f"Latent space, {name}", height=260)


def _load_experiment(results: Results) -> Markup:
    places = np.arange(len(COLUMNS))
    series = [
        Series("Same load", places, results.loads["same"], "line+points"),
        Series("Different loads", places, results.loads["different"], "line+points"),
        Series("True", places, 0.5 * (np.array(COLUMNS) == "C5-5"), "rings", GREY),
    ]
    return chart(series, Axis("Column", ticks={float(at): COLUMNS[at] for at in places[::LINES]}), LOSS)
