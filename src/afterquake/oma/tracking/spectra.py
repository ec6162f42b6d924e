"""A window's spectrum, and the modes fitted in their bands of it."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from afterquake.core.arrays import Booleans, Complexes, Floats
from afterquake.oma.screening import holds_its_level
from afterquake.oma.tracking.frf_fit import fit_frf
from afterquake.oma.tracking.modal_filter import families_of, modal_filters
from afterquake.oma.tracking.search import search
from afterquake.oma.tracking.shapes import ShapeFit, fit_shape
from afterquake.oma.whittle import Pole, fit_peaks

ROOM = 6.0  # half-widths
BINS_A_SIDE = 8  # on each side of a mode
# Without the ground's motion, the slope of its PSD moves a peak by about this share of the damping ratio.
UNKNOWN_INPUT_BIAS = 0.4


@dataclass(frozen=True, eq=False)
class Spectra:
    """The Fourier coefficients of the floors, the footing and the ground (channels by bins), and the floors' power."""

    frequencies: Floats
    response: Complexes
    footing: Complexes
    ground: Complexes
    total: Floats
    earthquake: bool
    concentration: float  # how many times shorter than the record its shaking is
    close: Booleans  # modes by modes: which lay under one peak when healthy, on different sensors
    limits: dict[int, tuple[float, float]] = field(default_factory=dict)  # in Hz, of a mode's band

    def without(self, peaks: dict[int, tuple[float, float]]) -> "Spectra":
        """Each mode is given a peak to keep clear of, and its own place. Its band stops halfway between them."""
        limits = {
            row: ((peak + own) / 2, np.inf) if peak < own else (0.0, (peak + own) / 2)
            for row, (peak, own) in peaks.items()
        }
        return replace(self, limits=limits)

    def search(self, shapes: Floats, poles: list[Pole], taken: dict[int, float]) -> Floats:
        """The frequency, in Hz, from which each mode's fit should start, away from any peak `taken` from it."""
        alone = np.broadcast_to(self.total, (len(poles), len(self.total)))
        power = abs(_project(modal_filters(shapes, poles), self.response)) ** 2 if shapes.any() else alone
        along = abs(_project(shapes, self.response)) ** 2 if shapes.any() else alone
        ground = (abs(self.ground) ** 2).sum(0) if self.earthquake and len(self.ground) else None
        known, damping = np.array([(pole.frequency, pole.damping) for pole in poles]).T
        return search(self.frequencies, power, along, self.total, ground, known, damping, families_of(shapes), taken)

    def refine(self, shapes: Floats, starts: list[Pole], wanted: list[int]) -> tuple[list[Pole], list[ShapeFit | None]]:
        """Each `wanted` mode's pole and shape, from the coordinate that these shapes give it."""
        filters = modal_filters(shapes, starts)
        shaped = bool(shapes.any())
        leaks = ((abs(filters @ shapes.T) > 0.2) | (not shaped)).tolist()

        def coordinate(row: int, band: slice) -> Complexes:
            return _project(filters[row], self.response[:, band]).astype(complex)

        poles = [replace(start, clear=False) if n in wanted else start for n, start in enumerate(starts)]
        # A tone can have taken a mode's whole band with it.
        rows = [n for n in wanted if np.count_nonzero(self.total[self._band(n, poles, leaks[n], 5)]) > BINS_A_SIDE]

        def from_ground() -> None:
            for row in rows if len(self.ground) and shaped else ():
                band = self._band(row, poles, leaks[row], 6)
                arguments = self.frequencies[band], coordinate(row, band), self.ground[:, band], poles[row]
                if (pole := fit_frf(*arguments, self.earthquake)) and not pole.loose:
                    # On soil the two differ, and ambient modes must be the same from one window to the next.
                    apart = abs(math.log(pole.frequency / poles[row].frequency)) > 4 * poles[row].log_frequency_sd
                    poles[row] = poles[row] if apart and poles[row].clear else pole

        # An earthquake's spectrum is too ragged to start from; ambient vibration's gives a good start.
        if self.earthquake:
            from_ground()
        if left := [row for row in rows if not poles[row].clear]:
            bands = [self._band(row, poles, leaks[row], 10) for row in left]
            load = self._ground_amplitude()
            powers: list[tuple[Floats, Any]] = [
                (
                    self.frequencies[band],
                    (abs(coordinate(row, band)) ** 2 if shaped else self.total[band]) / load[band],
                )
                for row, band in zip(left, bands, strict=True)
            ]
            for row, pole in zip(left, fit_peaks(powers, [poles[n] for n in left]), strict=True):
                if pole.clear and not pole.loose:
                    poles[row] = self._widened(pole) if self.earthquake else pole
        if not self.earthquake:
            from_ground()

        fits: list[ShapeFit | None] = [None] * len(poles)
        for row in rows:
            if poles[row].clear and shaped:
                band = self._band(row, poles, leaks[row], 5)
                near = _neighbours(poles, row)
                # How two modes under one peak mix cannot be measured. It is taken as it was, which frees the rest.
                across = [
                    n
                    for n in near
                    if self.close[n, row] and _overlap(poles[n], poles[row]) and not (leaks[n][row] or leaks[row][n])
                ]
                response = self.response[:, band]
                if across:
                    response = response - _project(shapes[across].T @ filters[across], response)
                response = np.vstack([response, self.footing[:, band]], dtype=complex)
                neighbours = [poles[n] for n in near if n not in across]
                fits[row] = fit_shape(
                    self.frequencies[band], response, coordinate(row, band), poles[row], neighbours, not self.earthquake
                )
        return poles, fits

    def is_forced(self, shape: Floats, pole: Pole, damping: float) -> bool:
        """Whether this peak is too steady to be a resonance with the healthy `damping`."""
        near = abs(self.frequencies / pole.frequency - 1) < 3 * max(damping, pole.damping)
        band = shape @ self.response[:, near] if shape.any() else self.response[-1, near]
        return bool(near.any()) and holds_its_level(band, 2 * np.pi * damping * pole.frequency / self.step)

    @property
    def step(self) -> float:
        return float(self.frequencies[1])

    def _ground_amplitude(self) -> Floats:
        if not (self.earthquake and len(self.ground)):
            return np.ones(len(self.total))
        return np.convolve((abs(self.ground) ** 2).sum(0), np.hanning(9), "same") ** 0.5 + 1e-30

    def _widened(self, pole: Pole) -> Pole:
        widening = float(np.sqrt(self.concentration))
        sd = np.hypot(pole.log_frequency_sd * widening, UNKNOWN_INPUT_BIAS * pole.damping)
        return replace(pole, log_frequency_sd=float(sd), damping_sd=pole.damping_sd * widening)

    def _band(self, row: int, poles: list[Pole], leaks: list[bool], half_widths: float) -> slice:
        """So many half-power half-widths each way, stopping short of a mode that the filter lets through."""
        pole, step = poles[row], self.step
        # A peak is never narrower than a bin or two.
        width = max(pole.damping, 0.002, 1.5 * step / pole.frequency)
        reach = min(half_widths * width, 0.45) * pole.frequency
        below, above, room = reach, reach, ROOM * pole.damping * pole.frequency
        for other, leaking in zip(poles, leaks, strict=True):
            if 0 < (gap := abs(other.frequency - pole.frequency)) < 2 * reach:
                # A neighbour that the filter rejects must still leave room to see the peak, however close it is.
                gap = 0.5 * gap if leaking else max(1.5 * gap, room)
                below, above = (
                    (min(below, gap), above) if other.frequency < pole.frequency else (below, min(above, gap))
                )
        least = max(2 * pole.damping * pole.frequency, BINS_A_SIDE * step)
        below, above = max(below, least), max(above, least)
        lowest, highest = self.limits.get(row, (0.0, np.inf))
        below, above = min(below, pole.frequency - lowest), min(above, highest - pole.frequency)
        last = min(int((pole.frequency + above) / step) + 2, len(self.frequencies))
        last = max(last, 2 * BINS_A_SIDE)
        return slice(max(min(int((pole.frequency - below) / step), last - 2 * BINS_A_SIDE), 1), last)


def _neighbours(poles: list[Pole], row: int) -> list[int]:
    """The modes so near that no polynomial stands in for them."""
    own = poles[row]
    distances = [abs(math.log(pole.frequency / own.frequency)) for pole in poles]
    return [n for n in sorted(range(len(poles)), key=distances.__getitem__)[1:5] if distances[n] < 12 * own.damping]


def _overlap(one: Pole, other: Pole) -> bool:
    return abs(math.log(one.frequency / other.frequency)) < one.damping + other.damping


def _project(weights: Floats, spectra: Complexes) -> Complexes:
    return (weights.astype(np.float32) @ spectra.view(np.float32)).view(np.complex64)
