"""The parts of Kim & Song's system, each beside its usual peer on the same cores."""

import tempfile
from pathlib import Path

import jax
import numpy as np
import openseespy.opensees as ops
import torch
from torch import nn

from afterquake.methods.cvae.bands import band_modes, bands_around
from afterquake.methods.cvae.campaign import Campaign, draw_earthquake, run_campaign
from afterquake.methods.cvae.library import nearest
from afterquake.methods.cvae.network.autoencoder import initial_weights
from afterquake.methods.cvae.network.encoder import latent_means
from afterquake.methods.cvae.network.training import BATCH, OPTIMISER, run_epoch
from afterquake.simulation.response import respond
from afterquake.structure.builder import building_model
from afterquake.studies.kim_song.paper import BUILDING, DAMPING
from afterquake.updating.disassembly.gauges import column_gauges
from afterquake.updating.disassembly.readings import joint_reading, own_responses, separate_reading
from benchmarks.measure import Figure, seconds
from benchmarks.tdd_peer import filtered_tdd
from tests.kit.opensees_frame import build_frame, time_history

RATE, STEPS, TRAINING_STEPS = 50.0, 2**15, 200
GAUGES = column_gauges(building_model(BUILDING), BUILDING.sensors, (0, 1, 2))
BANDS = bands_around(GAUGES.model_modes()[:, 0])
SCALING = {"offset": np.zeros((1, 1), np.float32), "scale": np.ones((1, 1), np.float32)}


def run():
    random = np.random.default_rng(0)
    ground, earthquake = np.zeros(STEPS, np.float32), draw_earthquake(RATE, random)[0]
    ground[5000 : 5000 + len(earthquake)] = earthquake

    def simulation():
        return respond(building_model(BUILDING), RATE, DAMPING, "x", ground)

    # A banded solver is OpenSees's fastest here, though it drops part of the modal damping matrix.
    theirs = seconds(lambda: time_history(ops, build_frame(ops, BUILDING), 1 / RATE, ground, 1, "BandSPD"), 1)
    yield from compared("simulation of 2^15 steps", "OpenSeesPy", seconds(simulation, 10), theirs, 150)

    window = simulation()[:, : STEPS // 2]
    ours = seconds(lambda: band_modes(window, RATE, BANDS), 30)
    theirs = seconds(filtered_tdd(window, RATE, BANDS))
    yield from compared("TDD of a window", "sosfiltfilt and SVD", ours, theirs, 15)

    factors = random.random((1000, 3, 30), np.float32) / 2
    yield from compared("training step", "PyTorch", our_step(factors, random), torch_step(factors), 4)

    def campaign():
        with tempfile.TemporaryDirectory() as folder:
            run_campaign(Campaign(GAUGES.model, "x", BANDS, 50), Path(folder), workers=1)

    yield Figure("campaign, ms a run on one core", 1e3 * seconds(campaign, 1) / 50)
    yield from online_steps(window, random)


def compared(job, peer, ours, theirs, at_least):
    yield Figure(f"{job}, ms", 1e3 * ours)
    yield Figure(f"{job}, times faster than {peer}", theirs / ours, at_least=at_least)


def our_step(factors, random):
    weights = initial_weights(30, random)
    rows = random.integers(len(factors), size=(TRAINING_STEPS, BATCH))
    batches = rows, random.standard_normal((TRAINING_STEPS, 3, BATCH), np.float32)
    arguments = weights, OPTIMISER.init(weights), SCALING, factors, batches, 30.0, True
    return seconds(lambda: jax.block_until_ready(run_epoch(*arguments))) / TRAINING_STEPS


def torch_step(factors):
    """The better of one thread and all."""
    down = [layer for sizes in ((1, 4), (4, 8), (8, 16)) for layer in (nn.Conv2d(*sizes, 3, 2, 1), nn.ELU())]
    encoder = nn.Sequential(*down, nn.Flatten(), nn.Linear(256, 6))
    up = [
        layer
        for more, fewer, extra in ((16, 8, 1), (8, 4, 0), (4, 1, 1))
        for layer in (nn.ELU(), nn.ConvTranspose2d(more, fewer, 3, 2, 1, extra))
    ]
    decoder = nn.Sequential(nn.Linear(3, 256), nn.Unflatten(1, (16, 4, 4)), *up, nn.Sigmoid())
    optimiser = torch.optim.RAdam([*encoder.parameters(), *decoder.parameters()], 0.001)
    matrices = torch.tensor(factors.swapaxes(1, 2) @ factors)[:, None]

    def steps():
        for _ in range(TRAINING_STEPS // 2):
            batch = matrices[torch.randint(len(matrices), (BATCH,))]
            mean, log_variance = encoder(batch).chunk(2, 1)
            error = decoder(mean + (log_variance / 2).exp() * torch.randn_like(mean)) - batch
            loss = error.square().sum() + 30 * (mean**2 + log_variance.exp() - log_variance - 1).sum()
            optimiser.zero_grad()
            (loss / (2 * BATCH)).backward()
            optimiser.step()

    times = []
    for threads in {1, torch.get_num_threads()}:
        torch.set_num_threads(threads)
        times.append(seconds(steps, 2) / (TRAINING_STEPS // 2))
    return min(times)


def online_steps(window, random):
    """Against a database of the paper's size. Neither its content nor the weights bear on the time."""
    encoder, latents = initial_weights(30, random) | SCALING, random.standard_normal((100_000, 3), np.float32)
    healthy = np.tile(GAUGES.flexibilities(GAUGES.model_modes(np.r_[1.5, np.ones(29)])), (100_000, 1))
    own, whitening = own_responses(GAUGES), np.eye(30) / 0.05

    def measured_and_reference():
        modes = band_modes(window, RATE, BANDS, passes=2)
        point = latent_means(encoder, GAUGES.factors(modes[None]))[0]
        return GAUGES.flexibilities(modes), healthy[nearest(latents, point)[0]]

    separate = seconds(lambda: separate_reading(np.subtract(*measured_and_reference()), own), 20)
    yield Figure("online step as published, ms", 1e3 * separate, at_most=10)
    joint = seconds(lambda: joint_reading(GAUGES, np.log(np.divide(*measured_and_reference())), whitening), 20)
    yield Figure("online step with the columns read together, ms", 1e3 * joint)
