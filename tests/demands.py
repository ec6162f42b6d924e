"""Trials of the virtual sensors on true buildings, for tests and benchmarks."""

from dataclasses import dataclass

import numpy as np
from scipy.interpolate import CubicSpline

from afterquake.pipeline.assess import respond, survey
from afterquake.response.baseline_correction import corrected_event
from afterquake.response.floors import floor_levels
from afterquake.response.sway import measured_sway
from tests import kit

LIMIT = 0.005


@dataclass(frozen=True)
class Compared:
    """Peaks along x and then y: what the product gave, beside the truth."""

    truth: np.ndarray
    peaks: np.ndarray
    intervals: np.ndarray

    @classmethod
    def of(cls, truth, rows):
        return cls(truth, np.array([row.peak for row in rows]), np.array([row.interval for row in rows]))

    @property
    def errors(self):
        return np.abs(self.peaks / self.truth - 1)

    @property
    def peak_error(self):
        return abs(self.peaks.max() / self.truth.max() - 1)

    @property
    def held(self):
        return (self.intervals[:, 0] <= self.truth) & (self.truth <= self.intervals[:, 1])


def shaking_of(record, reference):
    """All that is measured of the shaking, with no verdict."""
    return respond(survey(record, reference), reference)


def places_of(instruments):
    """The points in plan on whose lines drift is judged."""
    sensors = (sensor.position for sensor in instruments.sensors if sensor.axis != "z")
    return {(0.0, 0.0), *sensors, *(instruments.building.outline or ())}


def true_drifts(response, instruments, net=False):
    return np.concatenate([response.peak_drifts(axis, places_of(instruments), net) for axis in "xy"])


def true_accelerations(response, instruments):
    """Of every floor, on the worst of the lines of that direction's sensors."""
    lines = {axis: {sensor.position for sensor in instruments.sensors if sensor.axis == axis} for axis in "xy"}
    return np.concatenate(
        [np.abs([response.acceleration(axis, at) for at in lines[axis]]).max(axis=(0, 2)) for axis in "xy"]
    )


def linear_case(seed, drift=2 / 3 * LIMIT, layout=None, **design):
    """A linear building under a real motion that brings its worst judged line to `drift`."""
    rng, structure = np.random.default_rng([seed, 16]), kit.draw(seed, **design)
    instruments = kit.instrument(structure, rng, **layout or {})
    response = kit.earthquake(structure, kit.real_motion(int(rng.integers(50))))
    response = response.scaled(drift / true_drifts(response, instruments).max())
    return response, instruments, response.record(instruments, rng)


def spline_drifts(record, building):
    """The usual way: a cubic spline through the measured floors, here with the product's own displacements."""
    screened, levels, peaks = survey(record, building).screened, floor_levels(building), []
    event = corrected_event(screened.measurement, screened.event)
    for axis in "xy":
        sway = measured_sway(event, building, axis)
        floors = list(sway.floor_map.floors)
        weights = np.diff(CubicSpline(levels[floors], np.eye(len(floors)))(levels), axis=0)[:, 1:]
        peaks.append(np.abs(weights @ np.cumsum(sway.by_run(sway.pairs.histories), axis=1)).max(axis=(0, 2)))
    return (peaks / np.diff(levels)).ravel()


def residuals_held(response, instruments, drifts):
    """For each residual drift that was given, whether its interval holds the truth."""
    places = places_of(instruments)
    truth = {axis: np.abs([response.residual_drifts(axis, at) for at in places]).max(axis=0) for axis in "xy"}
    given = [(one.residual_interval, truth[one.direction][one.storey - 1]) for one in drifts if one.residual]
    return [low <= true <= high for (low, high), true in given], float(np.max(list(truth.values())))
