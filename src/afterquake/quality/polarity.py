"""Well below the first mode every floor moves with the ground, so a sensor that does not is reversed or late."""

from dataclasses import dataclass

import numpy as np
from scipy.fft import next_fast_len, rfft, rfftfreq

from afterquake.nouns.arrays import Complexes, Floats
from afterquake.nouns.assessment import SensorProblem
from afterquake.nouns.measurement import Measurement
from afterquake.signals.envelope import bridge_gaps, runs
from afterquake.signals.integration import without_offset

BAND_RATIO = 2 ** (1 / 3)
RIGID_GAIN = (0.85, 1.35)
# Between two modes a floor can mirror the ground for two thirds of an octave, but for no more.
FEWEST_BANDS = 4
FEWEST_BINS = 12
LARGEST_MISFIT = 0.1  # of the ground's energy in the band
MODEL_ERROR = 0.003
LONGEST_DELAY = 3.0
SHORTEST_DELAY = 0.015  # seconds; waves take about this long to cross a foundation


@dataclass(frozen=True)
class _Mismatch:
    reversed: bool
    delay: float  # seconds behind the ground; zero unless certain


def check_against_ground(measurement: Measurement) -> tuple[SensorProblem, ...]:
    """For a record of an earthquake. It names nothing where the ground has too little slow motion to tell."""
    if not measurement.synchronised:
        return ()
    sensors, found = measurement.sensors, []
    for axis in "xy":
        rows = sorted(
            (row for row, sensor in enumerate(sensors) if sensor.axis == axis), key=lambda row: sensors[row].floor
        )
        if len(rows) < 2 or sensors[rows[0]].floor:
            continue
        frequencies, spectra = _spectra(measurement.acceleration[rows], measurement.sample_rate)
        judged = {
            sensors[row].channel: mismatch
            for row, spectrum in zip(rows[1:], spectra[1:], strict=True)
            if (mismatch := _compare(spectrum, spectra[0], frequencies))
        }
        found += _blame(sensors[rows[0]].channel, judged)
    return tuple(found)


def _blame(ground: str, judged: dict[str, _Mismatch]) -> list[SensorProblem]:
    """Where all the others agree against the ground's sensor, the fault is its own."""
    wrong = {channel: mismatch for channel, mismatch in judged.items() if mismatch.reversed or mismatch.delay}
    if len(wrong) > max(1, len(judged) / 2):
        delays = [mismatch.delay for mismatch in wrong.values()]
        if all(mismatch.reversed for mismatch in wrong.values()):
            return [_problem(ground, _Mismatch(True, 0.0), "the other sensors")]
        if np.ptp(delays) < 0.5 * abs(np.mean(delays)):
            return [_problem(ground, _Mismatch(False, -float(np.mean(delays))), "the other sensors")]
    return [_problem(channel, mismatch, ground) for channel, mismatch in wrong.items()]


def _problem(channel: str, mismatch: _Mismatch, against: str) -> SensorProblem:
    if mismatch.reversed:
        detail = f"{channel} moves opposite to {against} where the building moves as one, and was left out."
        return SensorProblem(channel, "reversed", f"{detail} Check their directions in the building file.")
    side = "behind" if mismatch.delay > 0 else "ahead of"
    detail = f"{channel} runs {abs(mismatch.delay):.2g} s {side} {against}, and was left out. Check their clocks."
    return SensorProblem(channel, "late", detail)


def _spectra(values: Floats, sample_rate: float) -> tuple[Floats, Complexes]:
    values = without_offset(bridge_gaps(values))
    fade = np.sin(np.linspace(0, np.pi / 2, max(min(round(3 * sample_rate), values.shape[1] // 10), 1))) ** 2
    values[:, -len(fade) :] *= fade[::-1]
    size = next_fast_len(values.shape[1], real=True)
    frequencies = rfftfreq(size, 1 / sample_rate)
    kept = slice(2, np.searchsorted(frequencies, 8.0))
    return frequencies[kept], rfft(values, size)[:, kept]


def _rigid_band(floor: Complexes, ground: Complexes, frequencies: Floats) -> slice | None:
    """The bins below the first amplification in which the floor moves as far as the ground, whatever its phase."""
    steps = np.floor(np.log(frequencies / frequencies[0]) / np.log(BAND_RATIO))
    edges = np.flatnonzero(np.diff(steps, prepend=-1, append=np.inf))
    own, grounds = (np.add.reduceat(np.abs(spectrum) ** 2, edges[:-1]) for spectrum in (floor, ground))
    gain = np.sqrt(own / (grounds + 1e-300))
    for start, stop in zip(*runs((gain > RIGID_GAIN[0]) & (gain < RIGID_GAIN[1])), strict=True):
        if stop - start >= FEWEST_BANDS and edges[stop] - edges[start] >= FEWEST_BINS:
            return slice(edges[start], edges[stop])
    return None


def _compare(floor: Complexes, ground: Complexes, frequencies: Floats) -> _Mismatch | None:
    band = _rigid_band(floor, ground, frequencies) if len(frequencies) >= FEWEST_BINS else None
    if band is None:
        return None
    circular = 2 * np.pi * frequencies[band]
    # Weighed as displacement, which favours the slowest motion that stands clear of the noise.
    weight = 1 / (circular**2 + (circular[-1] / 3) ** 2)
    floor, ground = floor[band] * weight, ground[band] * weight
    energy = np.vdot(ground, ground).real
    delays = np.array([0.0])
    if np.vdot(ground, floor).real ** 2 < 0.9 * energy * np.vdot(floor, floor).real:
        delays = np.linspace(-LONGEST_DELAY, LONGEST_DELAY, 2 * round(2 * LONGEST_DELAY * circular[-1]) + 1)
    match = (np.exp(1j * np.outer(delays, circular)) @ (ground.conj() * floor)).real
    best = np.abs(match).argmax()
    floor = floor * np.sign(match[best]) * np.exp(1j * circular * delays[best])

    # What is left: a gain, a small delay, and the building's own stiffness and damping.
    design = np.array([ground * (1j * circular / circular[-1]) ** power for power in range(5)])
    design, target = np.hstack([design.real, design.imag]), np.hstack([floor.real, floor.imag])
    inverse = np.linalg.pinv(design @ design.T, hermitian=True)
    terms = inverse @ design @ target
    misfit = target - terms @ design
    if misfit @ misfit > LARGEST_MISFIT * energy or not 0.7 < terms[0] < 1.3:
        return None
    delay = delays[best] - terms[1] / circular[-1]
    delay_sd = np.sqrt(inverse[1, 1] * (misfit @ misfit / 4 + MODEL_ERROR**2 * energy)) / circular[-1]
    certain = abs(delay) > SHORTEST_DELAY + 4 * delay_sd
    return _Mismatch(bool(match[best] < 0), float(delay) if certain else 0.0)
