"""The default method, rehearsed on a model's ambient vibration to see what its sensors would show."""

import numpy as np

from afterquake.api.simulating import DEFAULT_SAMPLE_RATE
from afterquake.core.baseline import Fit
from afterquake.core.building import Building
from afterquake.core.evidence import Observation
from afterquake.core.mode import Mode
from afterquake.core.model import Model, UpdatedModel
from afterquake.core.record import sensor_record
from afterquake.errors import InputError
from afterquake.methods import modal
from afterquake.pipeline.match import match_channels
from afterquake.pipeline.split import split
from afterquake.simulation.building import damped_modes, usual_damping
from afterquake.simulation.recording import record_response
from afterquake.updating.sensitivity import Solution

HEALTHY_SECONDS, RECORD_SECONDS, NOISE = 1800.0, 600.0, 0.05
REHEARSAL = (
    f"{RECORD_SECONDS / 60:.0f} minutes of ambient vibration, after {HEALTHY_SECONDS / 60:.0f} healthy minutes, with "
    f"sensor noise at {NOISE:.0%} of the vibration"
)
MOST_MODES = 7  # of each direction, and of twist
FAINT = 0.01  # a mode that the sensors see this much less than the plainest is not found
SLOWEST_RATE = 10.0  # Hz


def rehearsed(building: Building, model: Model) -> tuple[Fit, list[Observation]]:
    """The default method's fit to simulated healthy records, and its observation of one of them.

    The model is known here, so its modes need not be identified, nor it updated.

    Parameters
    ----------
    building : Building
    model : Model
        Its sensor map has the building's sensors.
    """
    solution, rate = Solution.of(model), building.sample_rate or DEFAULT_SAMPLE_RATE
    above = np.array([sensor.floor > 0 and sensor.axis != "z" for sensor in building.sensors])
    frequencies, peaks = np.exp(solution.log_frequencies), abs(solution.seen * above).max(axis=1)
    rows = np.flatnonzero((solution.ranks <= MOST_MODES) & (frequencies < 0.4 * rate) & (peaks > FAINT * peaks.max()))
    if not len(rows):
        raise InputError(f"{building.name}: no mode lies below half of {rate:g} Hz. Raise sample_rate.")
    damping = damped_modes(model, usual_damping(building, "x"))[1]
    shapes = np.where(above, solution.seen, np.nan)
    modes = [Mode(frequencies[row], 0.0, damping[row], shapes[row] / peaks[row]) for row in rows]
    # A tall building's modes are slow, and to sample them faster would only cost time.
    rate = min(rate, float(np.ceil(max(4 * frequencies[rows[-1]], SLOWEST_RATE))))

    samples = round(HEALTHY_SECONDS * rate)
    values = record_response(building, model, samples, rate, np.random.default_rng(0), noise=NOISE)
    measurement = match_channels(sensor_record("simulated", building, values, rate), building)
    windows = (measurement.between(at, at + RECORD_SECONDS) for at in np.arange(0, HEALTHY_SECONDS, RECORD_SECONDS))
    healthy = [modal.observe(split(window, building, None, modes)) for window in windows]
    known = UpdatedModel(model, np.empty((0, 0)), tuple(solution.labels[rows].tolist()))
    return modal.fit(building, healthy, {}, (known,)), healthy[:1]
