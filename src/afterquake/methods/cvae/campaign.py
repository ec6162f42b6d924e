"""The simulation campaign: the healthy model under many earthquakes, reduced to each window's modes."""

import math
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from afterquake.core.arrays import Arrays, Booleans, Floats
from afterquake.core.model import Model
from afterquake.methods.cvae.bands import band_modes, shaking_seconds
from afterquake.parallel import ordered_map
from afterquake.simulation.ambient import ambient_response
from afterquake.simulation.motions import synthetic_motion
from afterquake.simulation.response import respond
from afterquake.simulation.scenario import Scenario
from afterquake.stages import load_stage, save_stage, stage_folder

SAMPLE_RATE = 50.0
WINDOW_SECONDS = 2**14 / SAMPLE_RATE
WINDOWS_A_RUN = 5  # each a quarter of a window after the last
RUNS_A_TASK = 50
LIVE_LOADS = (0.001, 0.03)  # the range of the forces' RMS, per unit of floor mass, m/s2


@dataclass(frozen=True, eq=False)
class Campaign:
    model: Model  # with only the sensors in use
    axes: str  # along which it is loaded: "x", "y" or "xy"
    bands: Floats  # the edges of each mode's band, in Hz
    runs: int
    damping: float = 0.05

    @property
    def frequencies(self) -> Floats:
        return self.bands.mean(axis=1)

    @property
    def sample_rate(self) -> float:
        """A stiff building needs a finer step."""
        return SAMPLE_RATE * math.ceil(4 * self.frequencies.max() / SAMPLE_RATE)

    def shaken(self, starts: Floats, window: float, onset: float, lasting: float) -> Booleans:
        """Which windows hold some of an earthquake, or of the building's ringing until it has fallen a thousandfold."""
        ringing = 7 / (self.damping * 2 * np.pi * self.frequencies.min())
        return (starts + window > onset) & (starts < onset + lasting + ringing)

    def folder(self, parent: Path) -> Path:
        model = self.model
        inputs = (model.spring_stiffness, model.masses, model.sensor_map, self.bands.round(6))
        return stage_folder(parent, "campaign", *inputs, self.axes, self.runs, self.damping)


def run_campaign(campaign: Campaign, parent: Path, workers: int | None = None) -> Arrays:
    """Simulate the campaign's runs, or carry on from those that are saved.

    Parameters
    ----------
    campaign : Campaign
    parent : Path
        The folder under which finished pieces are kept.
    workers : int, optional
        The result does not depend on their number.

    Returns
    -------
    dict of arrays
        Each window's `modes`, the `seconds` of steady vibration that it is worth, and whether it was `shaken`.
    """
    firsts = range(0, campaign.runs, RUNS_A_TASK)
    paths = {first: campaign.folder(parent) / f"runs-{first}.npz" for first in firsts}
    pieces = {first: piece for first, path in paths.items() if (piece := load_stage(path))}
    missing = [range(first, min(first + RUNS_A_TASK, campaign.runs)) for first in firsts if first not in pieces]
    description = f"Simulating earthquakes, {RUNS_A_TASK} at a time"
    for piece, runs in zip(ordered_map(partial(_runs, campaign), missing, description, workers), missing, strict=True):
        save_stage(paths[runs.start], piece)
        pieces[runs.start] = piece
    return {name: np.concatenate([pieces[first][name] for first in firsts]) for name in pieces[0]}


def draw_earthquake(sample_rate: float, random: np.random.Generator, components: int = 1) -> Floats:
    """Components by samples, in m/s2."""
    scenario = Scenario(random.uniform(7, 9), random.uniform(10, 50), reverse=random.random() < 0.5)
    parameters = scenario.draw(random)
    return np.array([synthetic_motion(parameters, sample_rate, random) for _ in range(components)])


def loaded_response(
    model: Model,
    sample_rate: float,
    damping: float,
    axis: str,
    ground: Floats,
    live_load: float,
    random: np.random.Generator,
) -> Floats:
    """The response to the ground and to independent white forces on the windward joints."""
    response = ambient_response(model, sample_rate, damping, axis, len(ground), random)
    response *= live_load
    moving = np.flatnonzero(ground)
    if len(moving):
        # The building is still until the earthquake, and again once its first mode has rung down a millionfold.
        ringing = 14 / (damping * np.sqrt(model.modes()[0][0])) * sample_rate
        shaken = slice(max(moving[0] - 1, 0), moving[-1] + round(ringing))
        motion = ground[shaken].astype(np.float32)
        response[:, shaken] += respond(model, sample_rate, damping, axis, motion, highest=sample_rate / 2)
    return response


def run_windows(campaign: Campaign, run: int) -> tuple[Floats, Booleans]:
    """The accelerations in each window of one run, which its number fixes, and which of them were shaken."""
    rate, steps = campaign.sample_rate, round(WINDOW_SECONDS * campaign.sample_rate)
    random = np.random.default_rng([0, run])
    earthquakes = draw_earthquake(rate, random, len(campaign.axes))
    before = random.integers(quiet := 2 * steps - earthquakes.shape[1])
    live_load = np.exp(random.uniform(*np.log(LIVE_LOADS)))
    response, *across = (
        loaded_response(campaign.model, rate, campaign.damping, axis, ground, live_load, random)
        for axis, ground in zip(campaign.axes, np.pad(earthquakes, ((0, 0), (before, quiet - before))), strict=True)
    )
    response = sum(across, response)
    starts = np.arange(WINDOWS_A_RUN) * steps // 4
    shaken = campaign.shaken(starts / rate, steps / rate, before / rate, earthquakes.shape[1] / rate)
    return sliding_window_view(response, steps, axis=1)[:, :: steps // 4].swapaxes(0, 1), shaken


def _runs(campaign: Campaign, runs: range) -> Arrays:
    modes, seconds, shaken = [], [], []
    for run in runs:
        windows, hit = run_windows(campaign, run)
        modes += list(band_modes(windows, campaign.sample_rate, campaign.bands))
        seconds += [shaking_seconds(window, campaign.sample_rate) for window in windows]
        shaken += list(hit)
    return {"modes": np.array(modes, np.float32), "seconds": np.array(seconds, np.float32), "shaken": np.array(shaken)}
