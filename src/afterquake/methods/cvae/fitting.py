"""The offline process for a user's building."""

import shutil
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from afterquake.core.baseline import Fit
from afterquake.core.building import Building
from afterquake.core.evidence import Observation
from afterquake.core.model import UpdatedModel
from afterquake.errors import InputError
from afterquake.methods import modal
from afterquake.methods.cvae.calibration import Calibration
from afterquake.methods.cvae.campaign import WINDOWS_A_RUN, Campaign, run_campaign
from afterquake.methods.cvae.healthy import Healthy, as_measured, as_modelled
from afterquake.methods.cvae.library import Library, References, prefixed
from afterquake.methods.cvae.network.encoder import latent_means
from afterquake.methods.cvae.resumable_training import trained_network
from afterquake.methods.cvae.scatter import with_sensor_noise
from afterquake.methods.cvae.shapes import aligned, moved
from afterquake.methods.cvae.tracked import fit_arrays, tracked_observation
from afterquake.novelty.threshold import fold_numbers
from afterquake.simulation.building import usual_damping
from afterquake.stages import stage_folder

LIMITS = {"simulations": (20, 2000, 100_000), "epochs": (1, 50, 10_000)}  # least, default, most


def fit(
    building: Building,
    observations: Sequence[Observation],
    options: dict[str, int],
    models: tuple[UpdatedModel, ...] = (),
) -> Fit:
    """Run the most probable model's campaign, train a network for each direction, and fit the default method.

    Parameters
    ----------
    building : Building
    observations : sequence of Observation
        Of healthy windows. A building with a frame may have none.
    options : dict
        The number of ``simulations`` and of ``epochs``.
    models : tuple of UpdatedModel
        The peaks of the model's posterior, whose labels follow the baseline's modes.
    """
    from platformdirs import user_cache_path

    runs, epochs = (_option(options, name) for name in LIMITS)
    directions = _directions(building, observations, models)
    inputs = [array for healthy in directions.values() for array in (healthy.modes, healthy.layout.rows)]
    folder = stage_folder(user_cache_path("afterquake"), "learn", building, runs, *inputs)
    tracked = list(filter(None, map(tracked_observation, observations)))
    state = (
        fit_arrays(modal.fit(building, tracked, {}, models)) if tracked and len(tracked) == len(observations) else {}
    )
    scores = []
    for axis, healthy in directions.items():
        library = _library(healthy, runs, epochs, folder)
        state |= prefixed(axis, library.to_arrays() | {"picks": healthy.picks, "peak": np.array(0)})
        modes, sensors = np.ones(len(healthy.layout.orders), bool), np.ones(len(healthy.layout.rows), bool)
        scores.append(Calibration(library, modes, sensors, shaken=False).held_out_scores)
    shutil.rmtree(folder, ignore_errors=True)
    return Fit(state, np.concatenate(scores), models)


def _option(options: dict[str, int], name: str) -> int:
    least, default, most = LIMITS[name]
    value = options.get(name, default)
    if not least <= value <= most:
        raise InputError(f"--{name} cannot be {value}. Give a number from {least} to {most}.")
    return value


def _directions(
    building: Building, observations: Sequence[Observation], models: tuple[UpdatedModel, ...]
) -> dict[str, Healthy]:
    axes = sorted({sensor.axis for sensor in building.sensors if sensor.floor} - {"z"})
    if not observations:
        if building.frame is None or "x" not in axes:
            raise InputError(f"{building.name}: give healthy records, or a [frame] with sensors along x to simulate.")
        return {"x": as_modelled(building, models[0])}
    found: dict[str, Healthy] = {
        axis: healthy for axis in axes if (healthy := as_measured(building, models[0], axis, observations))
    }
    if missing := [axis for axis in axes if axis not in found]:
        raise InputError(
            f"{building.name}: along {missing[0]}, the healthy records show no clear sway mode that the model can "
            "match. Check each sensor's floor and direction, give longer records, or use the default method."
        )
    return found


def _library(healthy: Healthy, runs: int, epochs: int, folder: Path) -> Library:
    gauges, axis = healthy.layout.gauges, healthy.layout.axis
    modelled = gauges.model_modes()
    # Where the floors twist, a load along either axis moves the sensors along the other.
    axes = "xy" if {"x", "y", "twist"} <= set(gauges.model.motions) else axis
    campaign = Campaign(gauges.model, axes, healthy.layout.bands, runs, usual_damping(healthy.layout.building, axis))
    simulated = run_campaign(campaign, folder)
    modes, own = aligned(simulated["modes"], modelled), aligned(healthy.modes, modelled)
    details = {name: np.array([one.details[name] for one in healthy.observations]) for name in ("shaken", "seconds")}
    centre = modes[~simulated["shaken"]].mean(axis=0)
    if len(own):
        # Model updating never quite reaches the building, and what is left would read as damage.
        quiet = ~details["shaken"]
        target = (
            own[quiet].mean(axis=0) if quiet.any() else moved(centre, modes[simulated["shaken"]].mean(0), own.mean(0))
        )
        modes, centre = moved(modes, centre, target), target
    modes = with_sensor_noise(modes, ~simulated["shaken"], own[~details["shaken"].astype(bool)])
    network = trained_network(gauges.factors(modes), epochs, standardise=True, folder=campaign.folder(folder))
    everything = np.concatenate([modes, own]).astype(np.float32)
    references = References(
        everything,
        latent_means(network, gauges.factors(everything)),
        np.concatenate([simulated["shaken"], details["shaken"].astype(bool)]),
        np.concatenate([np.arange(len(modes)) // WINDOWS_A_RUN, -1 - fold_numbers(len(own))]),
        np.concatenate([simulated["seconds"], details["seconds"]]),
        centre,
    )
    encoder = {name: network[name] for name in network if name.startswith(("down", "moments", "offset", "scale"))}
    return Library(healthy.layout, encoder, references)
