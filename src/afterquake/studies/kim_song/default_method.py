"""The default method on the same test runs, with an ordinary baseline and with one that the network picks."""

from collections.abc import Iterable

import numpy as np

from afterquake.api.learning import learn
from afterquake.core.arrays import Floats, Integers
from afterquake.core.baseline import Baseline
from afterquake.core.record import Record, sensor_record
from afterquake.methods.cvae.campaign import SAMPLE_RATE, WINDOWS_A_RUN, loaded_response, run_windows
from afterquake.methods.cvae.network.encoder import latent_means
from afterquake.pipeline.assess import assess_record
from afterquake.studies.kim_song.offline import Database
from afterquake.studies.kim_song.online import LIVE_LOAD, WINDOW_STEPS
from afterquake.studies.kim_song.paper import BUILDING, COLUMNS, DAMPING

BASELINES = {"ordinary": "healthy windows under live load", "nearest": "healthy windows nearest in the latent space"}


def ordinary_baseline(database: Database, windows: int) -> Baseline:
    random, still = np.random.default_rng(7), np.zeros(WINDOW_STEPS)
    model = database.gauges.model
    return _learnt(loaded_response(model, SAMPLE_RATE, DAMPING, "x", still, LIVE_LOAD, random) for _ in range(windows))


def nearest_baseline(database: Database, modes: Floats, shaken: bool, windows: int) -> Baseline:
    """From the like-loaded windows nearest to these modes, simulated again from their seeds."""
    point = latent_means(database.networks["standardised"], database.gauges.factors(modes[None]))
    order = np.argsort(((database.latents["standardised"] - point) ** 2).sum(axis=1))
    rows = _one_a_run(order[database.shaken[order] == shaken])[:windows]
    return _learnt(run_windows(database.campaign, row // WINDOWS_A_RUN)[0][row % WINDOWS_A_RUN] for row in rows)


def default_losses(baseline: Baseline, window: Floats, sample_rate: float) -> Floats:
    """Each column's loss; zero for one that the assessment does not list."""
    losses = {member.name: member.loss for member in assess_record(_record(window, sample_rate), baseline).members}
    return np.array([losses.get(column, 0.0) for column in COLUMNS])


def _one_a_run(rows: Integers) -> Integers:
    return rows[np.sort(np.unique(rows // WINDOWS_A_RUN, return_index=True)[1])]


def _learnt(windows: Iterable[Floats]) -> Baseline:
    return learn(BUILDING, [_record(window, SAMPLE_RATE) for window in windows])


def _record(window: Floats, sample_rate: float) -> Record:
    return sensor_record("simulated", BUILDING, window.astype(float), sample_rate)
