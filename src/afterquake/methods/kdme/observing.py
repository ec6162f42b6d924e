"""From a window to its features: segments by directions by features, NaN where a segment cannot be used."""

import numpy as np

from afterquake.core.arrays import Booleans, Floats, Integers
from afterquake.core.building import Building
from afterquake.core.evidence import Observation
from afterquake.core.measurement import Measurement
from afterquake.core.window import Window
from afterquake.errors import CannotSay, InputError
from afterquake.methods.kdme.intensity import SEGMENT_SECONDS
from afterquake.methods.kdme.resonance import GAIN_FREQUENCIES, find_resonance
from afterquake.methods.kdme.whitening import FEATURES, transform, whitened_features

LARGEST_GAP_SHARE = 0.1
LEAST_SWAY = 0.5  # of the roof along one direction, beside its largest, for a mode to belong to that direction


def directions(building: Building) -> tuple[str, ...]:
    """Those with a sensor on the ground and another on the roof."""
    places = {(sensor.floor, sensor.axis) for sensor in building.sensors}
    found = tuple(axis for axis in ("x", "y") if {(0, axis), (building.storeys, axis)} <= places)
    if not found:
        raise InputError(
            f"{building.name}: the kdme method needs a sensor on the ground (floor = 0) and one on the roof "
            f"(floor = {building.storeys}) along the same horizontal direction. Add them to the building file, or use "
            "--method modal, which takes any sensors."
        )
    return found


def observe(window: Window) -> Observation:
    """The cumulative intensities of each minute of a window's ambient vibration.

    Parameters
    ----------
    window : Window

    Returns
    -------
    Observation
        Its details hold, for each direction: `frequencies` (Hz), on which the features are centred; the ground-to-roof
        FRF's `peak_gains`, `coherences` and `gains`, or `problems` to say why there is none; the tracked `modes` (Hz);
        and the roof's RMS `levels` (m/s2).
    """
    axes = directions(window.building)
    measurement = _ambient_part(window)
    rate = measurement.sample_rate
    features = np.full((round(measurement.duration / SEGMENT_SECONDS), len(axes), FEATURES), np.nan, np.float32)
    frequencies, peak_gains, coherences, levels = np.full((4, len(axes)), np.nan)
    gains = np.full((len(axes), len(GAIN_FREQUENCIES)), np.nan, np.float32)
    modes = _tracked_frequencies(window, axes)
    problems = [""] * len(axes)
    for column, axis in enumerate(axes):
        ground, roof = (_channels(measurement, floor, axis) for floor in (0, window.building.storeys))
        if not (len(ground) and len(roof)):
            continue
        pair = np.array([ground.mean(axis=0), roof.mean(axis=0)], float)
        segments, whole = _segments((ground == 0).any(axis=0) | (roof == 0).any(axis=0), rate, len(features))
        if not whole.any():
            problems[column] = f"Along {axis}, every minute has long gaps. An unbroken record would settle it."
            continue
        try:
            resonance = find_resonance(pair[0], pair[1], rate)
            frequencies[column], peak_gains[column] = resonance.frequency, resonance.gain
            gains[column], coherences[column] = resonance.gains, resonance.coherence
        except CannotSay as reason:
            problems[column] = f"Along {axis}, {reason}"
            if np.isnan(modes[column]).all():
                continue
            frequencies[column] = np.nanmin(modes[column])
        spectra = transform(pair[:, segments[whole]], rate)
        features[whole, column] = whitened_features(spectra[0], spectra[1], frequencies[column])
        levels[column] = roof.std()
    if np.isnan(frequencies).all():
        raise CannotSay(
            max(problems, key=len)
            or "The kdme method needs working ground and roof sensors along one direction, and this record has no "
            "such pair. Restore them, or use the modal method."
        )
    details = {"frequencies": frequencies, "peak_gains": peak_gains, "gains": gains, "modes": modes, "levels": levels}
    return window.observation(features, {**details, "coherences": coherences, "problems": np.array(problems)})


def frequencies(observation: Observation) -> Floats:
    """Of each of the baseline's modes in this observation, in Hz; NaN for one that was not found."""
    return np.fmax.reduce(observation.details["modes"])


def _ambient_part(window: Window) -> Measurement:
    first = window.event.end if window.event and not window.event.steady else 0.0
    measurement = window.measurement.between(max(first, window.changed_at or 0), window.measurement.duration)
    if measurement.acceleration.shape[1] < round(SEGMENT_SECONDS * measurement.sample_rate):
        raise CannotSay(
            f"The kdme method needs at least {SEGMENT_SECONDS:g} s of ambient vibration"
            f"{' after the earthquake' if window.event else ''}, and this record has {measurement.duration:.0f} s. "
            "Ten minutes of it would settle this."
        )
    return measurement


def _channels(measurement: Measurement, floor: int, axis: str) -> Floats:
    """Parallel sensors will be averaged, which weakens torsion; that needs one clock."""
    rows = [row for row, sensor in enumerate(measurement.sensors) if (sensor.floor, sensor.axis) == (floor, axis)]
    return measurement.acceleration[rows if measurement.synchronised else rows[:1]]


def _segments(gaps: Booleans, sample_rate: float, count: int) -> tuple[Integers, Booleans]:
    """Each one's samples, and whether it is whole. They are spread evenly, so they may overlap or part a little."""
    length = round(SEGMENT_SECONDS * sample_rate)
    segments = np.linspace(0, len(gaps) - length, count).astype(int)[:, None] + np.arange(length)
    return segments, gaps[segments].mean(axis=1) < LARGEST_GAP_SHARE


def _tracked_frequencies(window: Window, axes: tuple[str, ...]) -> Floats:
    """Directions by the baseline's modes; NaN for one with no ambient segment, or that sways the other way."""
    building = window.building
    roofs = np.array([[(one.floor, one.axis) == (building.storeys, axis) for one in building.sensors] for axis in axes])
    frequencies = np.full((len(axes), len(window.modes)), np.nan)
    for index, mode in enumerate(window.modes):
        if mode and not window.segments[0].shaken and mode.frequency > GAIN_FREQUENCIES[0]:
            sway = abs(roofs @ np.nan_to_num(mode.shape)) / roofs.sum(axis=1)
            frequencies[sway > LEAST_SWAY * sway.max(), index] = mode.frequency
    return frequencies
