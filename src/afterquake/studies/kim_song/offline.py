"""The offline process: the campaign, the network as published and with our fix, and the database of references."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np

from afterquake.core.arrays import Arrays, Booleans, Floats
from afterquake.methods.cvae.bands import bands_around
from afterquake.methods.cvae.campaign import Campaign, run_campaign
from afterquake.methods.cvae.network.encoder import images, latent_means
from afterquake.methods.cvae.resumable_training import trained_network, training_windows
from afterquake.methods.cvae.scatter import second_moment, whitening
from afterquake.structure.builder import building_model
from afterquake.studies.kim_song.paper import BUILDING, DAMPING
from afterquake.updating.disassembly.gauges import Gauges, column_gauges

NETWORKS = ("published", "standardised")
ACTIVE_VARIANCE = 0.01  # a latent unit whose mean varies less has collapsed


@dataclass(frozen=True, eq=False)
class Database:
    gauges: Gauges
    campaign: Campaign
    modes: Floats  # of each simulated window
    shaken: Booleans
    networks: dict[str, Arrays]

    @cached_property
    def factors(self) -> Floats:
        return self.gauges.factors(self.modes)

    @cached_property
    def flexibilities(self) -> Floats:
        return self.gauges.flexibilities(self.modes)

    @cached_property
    def latents(self) -> dict[str, Floats]:
        return {name: latent_means(network, self.factors) for name, network in self.networks.items()}

    @cached_property
    def whitenings(self) -> list[Floats]:
        """Of the change between two healthy windows, where none, one or both of them hold an earthquake."""
        logs = np.log(self.flexibilities)
        departures = logs - logs[~self.shaken].mean(axis=0)
        quiet, shaken = second_moment(departures[~self.shaken]), second_moment(departures[self.shaken])
        return [whitening((2 - count) * quiet + count * shaken) for count in range(3)]

    def diagnosis(self, name: str) -> dict[str, Any]:
        """Whether the posterior has collapsed: a collapsed network rebuilds no better than the mean matrix."""
        network = self.networks[name]
        validation = images(network, self.factors[training_windows(len(self.modes)) :])
        return {
            "active_units": int((self.latents[name].var(axis=0) > ACTIVE_VARIANCE).sum()),
            "error_over_mean_matrix": float(network["history"][-1, 2] / (validation.var(axis=1).sum() / 2)),
            "divergence": float(network["history"][-1, 3]),
            "training_seconds": float(network["seconds"]),
            "device": str(network["device"]),
        }


def build_database(runs: int, epochs: int, folder: Path) -> Database:
    gauges = column_gauges(building_model(BUILDING), BUILDING.sensors, (0, 1, 2))
    campaign = Campaign(gauges.model, "x", bands_around(gauges.model_modes()[:, 0]), runs, DAMPING)
    windows = run_campaign(campaign, folder)
    factors = gauges.factors(windows["modes"])
    trained = {
        name: trained_network(factors, epochs, name == "standardised", campaign.folder(folder)) for name in NETWORKS
    }
    return Database(gauges, campaign, windows["modes"], windows["shaken"], trained)
