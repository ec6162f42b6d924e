"""A window's modes by TDD, in bands that follow the modes tracked in it."""

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.core.evidence import Observation
from afterquake.core.measurement import Measurement
from afterquake.core.window import Window
from afterquake.errors import CannotSay
from afterquake.methods import modal
from afterquake.methods.cvae.bands import COUPLED, VISIBLE, band_modes, bands_around, shaking_seconds
from afterquake.methods.cvae.shapes import LEAST_MAC, partner
from afterquake.methods.cvae.tracked import observation_arrays, tracked_observation

FEWEST_BINS = 8  # of the spectrum in a band
PURE_MAC = 0.98  # with the tracked shape, in ambient vibration; an earthquake always biases TDD more


def observe(window: Window) -> Observation:
    """Find each of the baseline's modes by TDD, at the sensors along each direction in which it moves.

    Parameters
    ----------
    window : Window

    Returns
    -------
    Observation
        Its features have a row a mode: the frequency in Hz, then the shape at the building's sensors, or NaN.
        Its details hold the default method's observation too.
    """
    sensors = window.building.sensors
    tracked = np.full((len(window.modes), 1 + len(sensors)), np.nan)
    for row, mode in enumerate(window.modes):
        if mode is not None and len(mode.shape):
            tracked[row] = mode.frequency, *mode.shape
    if np.isnan(tracked).all() or not window.measurement.synchronised:
        raise CannotSay("No mode shape could be measured. This method needs channels that share one clock.")
    measurement, shaken = _telling_part(window)
    rate, axes = measurement.sample_rate, np.array([sensor.axis if sensor.floor else "" for sensor in sensors])
    features, squares = np.full_like(tracked, np.nan), np.nan_to_num(tracked[:, 1:] ** 2)
    for axis in "xy":
        rows = [row for row, sensor in enumerate(measurement.sensors) if sensor.floor and sensor.axis == axis]
        columns = np.array([1 + sensors.index(measurement.sensors[row]) for row in rows], int)
        shares = squares @ (axes == axis) / np.maximum(squares @ (axes != ""), 1e-300)
        bands = bands_around(tracked[:, 0], tracked[shares > VISIBLE, 0])
        resolved = (np.diff(bands)[:, 0] * measurement.duration > FEWEST_BINS) & (bands[:, 1] < rate / 2)
        if not (rows and (along := np.flatnonzero((shares > COUPLED) & resolved).tolist())):
            continue
        for row, mode in zip(along, band_modes(measurement.acceleration[rows], rate, bands[along]), strict=True):
            # A stronger neighbour or a machine in the band would pass for the mode, or bend its shape.
            if partner(mode, tracked[row, [0, *columns]][None], LEAST_MAC if shaken else PURE_MAC) is not None:
                features[row, columns] = mode[1:] * np.nansum(mode[1:] * tracked[row, columns])
                features[row, 0] = mode[0] if shares[row] > 0.5 or np.isnan(features[row, 0]) else features[row, 0]
    seconds = shaking_seconds(measurement.acceleration[measurement.above], rate)
    details = {"seconds": np.array(seconds), "shaken": np.array(shaken)}
    return window.observation(features, details | observation_arrays(modal.observe(window)))


def frequencies(observation: Observation) -> Floats:
    tracked = tracked_observation(observation)
    return modal.frequencies(tracked) if tracked else observation.features[:, 0]


def _telling_part(window: Window) -> tuple[Measurement, bool]:
    """What came before an earthquake cannot show its damage, and the quiet after it shows damage best."""
    measurement, event, shaken = window.measurement, window.event, window.segments[0].shaken
    first = 0.0 if event is None or event.steady else event.last_shock if shaken else event.end
    return measurement.between(max(first, window.changed_at or 0), measurement.duration), shaken
