"""A window's spectrum, and the modes fitted in their bands of it."""

import math
from dataclasses import dataclass, field, replace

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
    sways: Booleans  # which modes are of the building on a footing that sways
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
        leaks = (abs(filters @ shapes.T) > 0.2) | (not shapes.any())
        poles = [replace(start, clear=False) if n in wanted else start for n, start in enumerate(starts)]
        # A tone can have taken a mode's whole band with it.
        bands = self._bands(poles, leaks, 5)
        rows = [n for n in wanted if np.count_nonzero(self.total[bands[n]]) > BINS_A_SIDE]
        if not shapes.any():
            return self._from_peaks(None, leaks, poles, rows), [None] * len(poles)
        # An earthquake's spectrum is too ragged to start from; ambient vibration's gives a good start.
        if self.earthquake:
            poles = self._from_peaks(filters, leaks, self._from_ground(filters, leaks, poles, rows), rows)
        else:
            on_rock = [row for row in rows if not self.sways[row]]
            poles = self._from_ground(filters, leaks, self._from_peaks(filters, leaks, poles, rows), on_rock)
        bands, near = self._bands(poles, leaks, 5), _neighbours(poles)
        fits: list[ShapeFit | None] = [None] * len(poles)
        for row in (row for row in rows if poles[row].clear):
            # How two modes under one peak mix cannot be measured. It is taken as it was, which frees the rest.
            parted = self.close[row] & ~(leaks[row] | leaks[:, row])
            across = [n for n in near[row] if parted[n] and poles[n].overlaps(poles[row])]
            band = bands[row]
            response = self.response[:, band]
            if across:
                response = response - _project(shapes[across].T @ filters[across], response)
            response = np.vstack([response, self.footing[:, band]], dtype=np.complex64)
            neighbours = [poles[n] for n in near[row] if n not in across]
            coordinate = self._coordinate(filters[row], band)
            fits[row] = fit_shape(
                self.frequencies[band], response, coordinate, poles[row], neighbours, not self.earthquake
            )
        return poles, fits

    def _from_ground(self, filters: Floats, leaks: Booleans, starts: list[Pole], rows: list[int]) -> list[Pole]:
        poles, bands = list(starts), self._bands(starts, leaks, 6)
        for row in rows if len(self.ground) else ():
            band, start = bands[row], starts[row]
            coordinate = self._coordinate(filters[row], band)
            pole = fit_frf(self.frequencies[band], coordinate, self.ground[:, band], start, self.earthquake)
            if pole and not pole.loose:
                # On soil the two differ, and ambient modes must be the same from one window to the next.
                apart = abs(math.log(pole.frequency / start.frequency)) > 4 * start.log_frequency_sd
                poles[row] = start if apart and start.clear else pole
        return poles

    def _from_peaks(self, filters: Floats | None, leaks: Booleans, starts: list[Pole], rows: list[int]) -> list[Pole]:
        """Of those that are not clear yet. With no filters, all channels' power stands for each mode's."""
        poles, bands, load = list(starts), self._bands(starts, leaks, 10), self._ground_amplitude()
        powers = {}
        for row in (row for row in rows if not starts[row].clear):
            band = bands[row]
            power = self.total[band] if filters is None else abs(self._coordinate(filters[row], band)) ** 2
            powers[row] = self.frequencies[band], power / load[band]
        fitted = fit_peaks(list(powers.values()), [starts[row] for row in powers]) if powers else []
        for row, pole in zip(powers, fitted, strict=True):
            if pole.clear and not pole.loose:
                poles[row] = self._widened(pole) if self.earthquake else pole
        return poles

    def _coordinate(self, weights: Floats, band: slice) -> Complexes:
        return _project(weights, self.response[:, band]).astype(complex)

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

    def _bands(self, poles: list[Pole], leaks: Booleans, half_widths: float) -> list[slice]:
        """So many half-power half-widths each way, stopping short of a mode that the filter lets through."""
        (centres, damping), step = np.array([(pole.frequency, pole.damping) for pole in poles]).T, self.step
        # A peak is never narrower than a bin or two.
        reach = np.minimum(half_widths * np.maximum(damping.clip(0.002), 1.5 * step / centres), 0.45) * centres
        gaps = np.multiply.outer([-1, 1], centres - centres[:, None])  # below and above
        # A neighbour that the filter rejects must still leave room to see the peak, however close it is.
        stops = np.where(leaks, 0.5 * gaps, np.maximum(1.5 * gaps, (ROOM * damping * centres)[:, None]))
        sides = np.minimum(np.where(gaps > 0, stops, np.inf).min(2), reach)
        below, above = np.maximum(sides, np.maximum(2 * damping * centres, BINS_A_SIDE * step))
        lowest, highest = np.array([self.limits.get(row, (0.0, np.inf)) for row in range(len(poles))]).T
        first, last = np.array([np.maximum(centres - below, lowest), np.minimum(centres + above, highest)]) // step
        last = np.maximum(np.minimum(last + 2, len(self.frequencies)), 2 * BINS_A_SIDE)
        first = np.maximum(np.minimum(first, last - 2 * BINS_A_SIDE), 1)
        return list(map(slice, first.astype(int).tolist(), last.astype(int).tolist()))


def _neighbours(poles: list[Pole]) -> list[list[int]]:
    """For each mode, those so near that no polynomial stands in for them."""
    logs = np.log([pole.frequency for pole in poles])
    distances = abs(logs[:, None] - logs) + np.diag(np.full(len(poles), np.inf))
    return [
        [n for n in np.argsort(row)[:4].tolist() if row[n] < 12 * pole.damping]
        for pole, row in zip(poles, distances, strict=True)
    ]


def _project(weights: Floats, spectra: Complexes) -> Complexes:
    return (weights.astype(np.float32) @ spectra.view(np.float32)).view(np.complex64)
