"""The online process over a long test run, with each way of choosing the healthy reference."""

from dataclasses import dataclass

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from afterquake.core.arrays import Booleans, Floats, Integers
from afterquake.core.model import Model
from afterquake.methods.cvae.bands import band_modes
from afterquake.methods.cvae.campaign import LIVE_LOADS, loaded_response
from afterquake.methods.cvae.library import NEIGHBOURS, nearest
from afterquake.methods.cvae.network.encoder import latent_means
from afterquake.simulation.damage import damaged
from afterquake.studies.kim_song.offline import Database
from afterquake.studies.kim_song.paper import DAMPING
from afterquake.updating.disassembly.readings import joint_reading, own_responses, separate_reading

RUN_STEPS, WINDOW_STEPS = 2**17, 2**14
LIVE_LOAD = float(np.sqrt(np.prod(LIVE_LOADS)))
READINGS = {"separate": "each column on its own", "joint": "all columns together"}
REFERENCES = {
    "published": "latent space, as published",
    "standardised": "latent space, standardised",
    "raw": "nearest raw matrix",
    "mean": "mean matrix",
    "random": "at random",
    "like-latent": "latent space, among like loads",
    "like-mean": "mean of like loads",
}


@dataclass(frozen=True, eq=False)
class Run:
    acceleration: Floats
    sample_rate: float
    step: int  # samples from one window to the next
    earthquake_seconds: float

    @property
    def windows(self) -> Floats:
        return sliding_window_view(self.acceleration, WINDOW_STEPS, axis=1)[:, :: self.step].swapaxes(0, 1)

    @property
    def times(self) -> Floats:
        """When each window ends."""
        return np.arange(WINDOW_STEPS, RUN_STEPS + 1, self.step) / self.sample_rate


def long_response(model: Model, columns: tuple[str, ...], earthquake: Floats, rate: float, seed: int) -> Floats:
    """The earthquake starts halfway, and the columns have lost half of their stiffness from the first step."""
    ground = np.zeros(RUN_STEPS)
    ground[RUN_STEPS // 2 :][: len(earthquake)] = earthquake
    weakened = damaged(model, dict.fromkeys(columns, 0.5))
    return loaded_response(weakened, rate, DAMPING, "x", ground, LIVE_LOAD, np.random.default_rng(seed))


def identify(database: Database, run: Run) -> tuple[Floats, Booleans]:
    """Each window's modes, in bands that follow them down from the healthy frequencies, and whether it was shaken."""
    rate, campaign = run.sample_rate, database.campaign
    modes = np.array([band_modes(window, rate, campaign.bands, passes=2) for window in run.windows])
    seconds = WINDOW_STEPS / rate
    return modes, campaign.shaken(run.times - seconds, seconds, RUN_STEPS / 2 / rate, run.earthquake_seconds)


def histories(database: Database, modes: Floats, shaken: Booleans, seed: int) -> dict[tuple[str, str], Floats]:
    """Losses (windows by columns) for each reference and reading."""
    gauges = database.gauges
    own, measured, losses = own_responses(gauges), gauges.flexibilities(modes), {}
    for name, (healthy, healthy_shaken) in _references(database, gauges.factors(modes), shaken, seed).items():
        losses[name, "separate"] = separate_reading(measured - healthy, own)
        changes = zip(np.log(measured / healthy), shaken.astype(int) + healthy_shaken, strict=True)
        losses[name, "joint"] = np.array(
            [joint_reading(gauges, change, database.whitenings[quakes]).losses for change, quakes in changes]
        )
    return losses


def _references(database: Database, factors: Floats, shaken: Booleans, seed: int) -> dict[str, tuple[Floats, Booleans]]:
    """The healthy flexibilities for each window, and whether an earthquake had a part in them."""
    points = {name: latent_means(network, factors) for name, network in database.networks.items()}
    rows = {name: [nearest(database.latents[name], point)[0] for point in points[name]] for name in points}
    rows["raw"] = list(_nearest_matrices(database.factors, factors))
    rows["random"] = list(np.random.default_rng(seed).integers(len(database.modes), size=len(factors)))
    healthy = database.flexibilities
    chosen = {name: (healthy[picked], database.shaken[picked]) for name, picked in rows.items()}
    neighbours = (
        nearest(database.latents["standardised"], point, database.shaken == like, NEIGHBOURS)
        for point, like in zip(points["standardised"], shaken, strict=True)
    )
    chosen["like-latent"] = np.array([healthy[near].mean(axis=0) for near in neighbours]), shaken
    chosen["mean"] = healthy.mean(axis=0, dtype=float), np.ones_like(shaken)
    means = np.array([healthy[database.shaken == like].mean(axis=0, dtype=float) for like in (False, True)])
    chosen["like-mean"] = means[shaken.astype(int)], shaken
    return {name: chosen[name] for name in REFERENCES}


def _nearest_matrices(healthy: Floats, measured: Floats) -> Integers:
    """By the Frobenius norm, from the factors alone: the inner product of V'V and U'U is the squared norm of V U'."""
    healthy = healthy.astype(float)
    sizes = ((healthy @ healthy.swapaxes(1, 2)) ** 2).sum(axis=(1, 2))
    vectors = healthy.reshape(-1, healthy.shape[-1])
    products = (((vectors @ one.T) ** 2).reshape(len(healthy), -1).sum(axis=1) for one in measured)
    return np.array([np.argmin(sizes - 2 * product) for product in products])
