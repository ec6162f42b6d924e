"""From a window to its features: segments by directions by features, NaN where a segment cannot be used."""

import numpy as np

from afterquake.errors import CannotSay, InputError
from afterquake.methods.kdme.intensity import SEGMENT_SECONDS
from afterquake.methods.kdme.resonance import GAIN_FREQUENCIES, Resonance, find_resonance
from afterquake.methods.kdme.whitening import FEATURES, transform, whitened_features
from afterquake.nouns.arrays import Floats
from afterquake.nouns.building import Building
from afterquake.nouns.evidence import Observation
from afterquake.nouns.measurement import Measurement
from afterquake.nouns.window import Window

LARGEST_GAP_SHARE = 0.1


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
    axes = directions(window.building)
    measurement = _ambient_part(window)
    features = np.full((round(measurement.duration / SEGMENT_SECONDS), len(axes), FEATURES), np.nan, np.float32)
    frequencies, peak_gains, levels = np.full((3, len(axes)), np.nan)
    gains = np.full((len(axes), len(GAIN_FREQUENCIES)), np.nan, np.float32)
    problems = [""] * len(axes)
    for column, axis in enumerate(axes):
        ground, roof = (_channels(measurement, floor, axis) for floor in (0, window.building.storeys))
        if not (len(ground) and len(roof)):
            continue
        try:
            features[:, column], resonance = _along_one_axis(ground, roof, measurement.sample_rate, len(features))
        except CannotSay as reason:
            problems[column] = f"Along {axis}, {reason}"
            continue
        frequencies[column], peak_gains[column], gains[column] = resonance.frequency, resonance.gain, resonance.gains
        levels[column] = roof.std()
    if np.isnan(frequencies).all():
        raise CannotSay(
            max(problems, key=len)
            or "The kdme method needs working ground and roof sensors along one direction, and this record has no "
            "such pair. Restore them, or use the modal method."
        )
    details = {"frequencies": frequencies, "peak_gains": peak_gains, "gains": gains, "levels": levels}
    return window.observation(features, {**details, "problems": np.array(problems)})


def _ambient_part(window: Window) -> Measurement:
    measurement = window.measurement
    if window.event and not window.event.steady:
        measurement = measurement.between(window.event.end, measurement.duration)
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


def _along_one_axis(ground: Floats, roof: Floats, sample_rate: float, count: int) -> tuple[Floats, Resonance]:
    gaps = (ground == 0).any(axis=0) | (roof == 0).any(axis=0)
    pair = np.array([ground.mean(axis=0), roof.mean(axis=0)], float)
    # The segments are spread evenly, so they may overlap or part a little.
    length = round(SEGMENT_SECONDS * sample_rate)
    segments = np.linspace(0, len(gaps) - length, count).astype(int)[:, None] + np.arange(length)
    whole = gaps[segments].mean(axis=1) < LARGEST_GAP_SHARE
    if not whole.any():
        raise CannotSay("every minute has long gaps. An unbroken record would settle it.")
    resonance = find_resonance(pair[0], pair[1], sample_rate)
    features = np.full((count, FEATURES), np.nan)
    spectra = transform(pair[:, segments[whole]], sample_rate)
    features[whole] = whitened_features(spectra[0], spectra[1], resonance.frequency)
    return features, resonance
