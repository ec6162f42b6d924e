"""Peak accelerations, the ground's intensity measures, and the spectra of the ground and the floors.

Arias (1970) intensity; its 5-95% significant duration, after Trifunac & Brady (1975); CAV after EPRI NP-5930 (1988).
"""

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.core.hazus import GRAVITY
from afterquake.core.measurement import Measurement
from afterquake.core.shaking import FloorAcceleration, GroundMotion, ResponseSpectrum
from afterquake.signals.envelope import largest
from afterquake.signals.integration import SineSeries
from afterquake.signals.response_spectrum import pseudo_accelerations

PERIODS = np.array(
    [
        *(0.05, 0.075, 0.1, 0.125, 0.15, 0.175, 0.2, 0.25, 0.3, 0.35, 0.4, 0.45, 0.5, 0.6, 0.7, 0.8, 0.9),
        *(1.0, 1.2, 1.5, 1.75, 2.0, 2.5, 3.0, 4.0, 5.0, 6.0, 7.5, 10.0),
    ]
)
VELOCITY_CORNER = 0.03  # Hz
STIFF_PERIOD = 0.4
FAINT_SHARE = 0.03  # of the peak; even at resonance it leaves a stiff oscillator far below that peak


def floor_intensities(
    measurement: Measurement, peaks_only: bool
) -> tuple[tuple[FloorAcceleration, ...], tuple[GroundMotion, ...], tuple[ResponseSpectrum, ...]]:
    """Each from the sensor that moved most on its floor and direction. The measurement holds no gaps or offsets."""
    values, rate = measurement.acceleration, measurement.sample_rate
    peaks = largest(values)
    strongest = {(measurement.sensors[row].axis, measurement.sensors[row].floor): row for row in np.argsort(peaks)}
    places = sorted(strongest)
    accelerations = [FloorAcceleration(floor, axis, float(peaks[strongest[axis, floor]])) for axis, floor in places]
    if peaks_only:
        return tuple(accelerations), (), ()
    ground = [_ground_motion(axis, values[strongest[axis, floor]], rate) for axis, floor in places if floor == 0]
    spectra = _spectra(values[[strongest[place] for place in places]], rate)
    return (
        tuple(accelerations),
        tuple(ground),
        tuple(ResponseSpectrum(floor, axis, PERIODS, row) for (axis, floor), row in zip(places, spectra, strict=True)),
    )


def _ground_motion(axis: str, acceleration: Floats, sample_rate: float) -> GroundMotion:
    displacement = SineSeries.of(acceleration[None], sample_rate).displacement(VELOCITY_CORNER)[0]
    arias = np.cumsum(acceleration**2, dtype=float) * np.pi / (2 * GRAVITY * sample_rate)
    first, last = np.searchsorted(arias, [0.05 * arias[-1], 0.95 * arias[-1]])
    return GroundMotion(
        direction=axis,
        peak_acceleration=float(np.abs(acceleration).max()),
        peak_velocity=float(np.abs(np.diff(displacement)).max() * sample_rate),
        cumulative_absolute_velocity=float(np.abs(acceleration).sum() / sample_rate),
        arias_intensity=float(arias[-1]),
        significant_duration=float((last - first) / sample_rate),
    )


def _spectra(values: Floats, sample_rate: float) -> Floats:
    """Without the faint head and tail, which cost time and move no oscillator's peak. Stiff ones need still less."""
    arrived = np.cumsum(np.einsum("ij,ij->j", values, values), dtype=float)
    first, last = np.searchsorted(arrived, [1e-7 * arrived[-1], (1 - 1e-5) * arrived[-1]])
    loud = np.flatnonzero((np.abs(values) >= FAINT_SHARE * largest(values)[:, None]).any(axis=0))
    stiff = PERIODS < STIFF_PERIOD
    return np.hstack(
        [
            pseudo_accelerations(values[:, loud[0] : loud[-1] + 1], sample_rate, PERIODS[stiff]),
            pseudo_accelerations(values[:, first : last + 1], sample_rate, PERIODS[~stiff]),
        ]
    )
