"""Training on a campaign's flexibility matrices, resumably."""

import time
from pathlib import Path

import numpy as np

from afterquake.core.arrays import Arrays, Floats
from afterquake.methods.cvae.campaign import WINDOWS_A_RUN
from afterquake.progress import track
from afterquake.stages import load_stage, save_stage


def training_windows(windows: int) -> int:
    """The 9:1 split falls between runs, because the windows of one run overlap."""
    return windows // WINDOWS_A_RUN * 9 // 10 * WINDOWS_A_RUN


def trained_network(factors: Floats, epochs: int, standardise: bool, folder: Path) -> Arrays:
    """The last checkpoint, with the `seconds` that training took and the `device` that it ended on."""
    path = folder / f"{'standardised' if standardise else 'published'}-network-{epochs}.npz"
    network = load_stage(path) or {}
    done = len(network.get("history", ()))
    if done == epochs:
        return network
    from afterquake.methods.cvae.network.training import device_name, train

    started = time.perf_counter() - float(network.get("seconds", 0))
    training, validation = np.split(factors, [training_windows(len(factors))])
    checkpoints = train(training, validation, epochs, 0, standardise, network)
    for checkpoint in track(checkpoints, "Training the network, by epochs", epochs - done):
        network = checkpoint | {"seconds": np.array(time.perf_counter() - started), "device": np.array(device_name())}
        save_stage(path, network)
    return network
