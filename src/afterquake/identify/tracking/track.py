"""Find each known mode in a window."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np
from scipy.fft import next_fast_len, rfft

from afterquake.identify.tracking.poles import Pole, pole_from_ground, poles_from_output
from afterquake.identify.tracking.search import search
from afterquake.identify.tracking.shapes import ShapeFit, fit_shape
from afterquake.identify.tracking.tones import tone_bins
from afterquake.nouns.arrays import Complexes, Floats
from afterquake.nouns.mode import Mode, TrackedMode

FEWEST_BINS = 6  # on each side of a mode
FEWEST_CYCLES = 8
TAPER_SHARE = 0.03  # of the record, at each end
# Without the ground's motion, its colour moves a peak by about this share of the damping ratio.
UNKNOWN_INPUT_BIAS = 0.4


def track_modes(
    acceleration: Floats, sample_rate: float, known: Sequence[Mode], ground: Floats, earthquake: bool
) -> list[TrackedMode | None]:
    """Each known mode as found here, or None. `ground` may have no rows; NaN shapes mean frequencies only."""
    found: list[TrackedMode | None] = [None] * len(known)
    duration = acceleration.shape[1] / sample_rate
    usable = [n for n, mode in enumerate(known) if FEWEST_CYCLES / duration < mode.frequency < 0.48 * sample_rate]
    if not usable or not acceleration.any():
        return found
    modes = [known[n] for n in usable]
    shapes = _unit(np.nan_to_num([mode.shape for mode in modes]))
    poles = [Pole(mode.frequency, max(mode.damping, 1e-3)) for mode in modes]
    spectra = _transform(acceleration, sample_rate, ground, earthquake, shapes, poles)

    starts = spectra.search(shapes, poles)
    poles = [replace(pole, frequency=float(start)) for pole, start in zip(poles, starts, strict=True)]
    current = shapes
    for _ in range(3):
        before = poles
        poles, fits = spectra.refine(current, poles)
        updated = _unit(np.array([_steadied(shape, fit) for shape, fit in zip(shapes, fits, strict=True)]))
        turned = shapes.any() and abs((updated * current).sum(1)).min() < 0.997
        moved = any(
            new.clear and abs(new.frequency / old.frequency - 1) > new.damping + new.log_frequency_sd
            for new, old in zip(poles, before, strict=True)
        )
        current = updated
        if not (turned or moved):
            break

    likeness = (current * shapes).sum(1) ** 2
    for row, (pole, fit) in enumerate(zip(poles, fits, strict=True)):
        if pole.clear and not _is_another(row, poles, current, likeness, modes):
            found[usable[row]] = _tracked(pole, fit, len(acceleration))
    return found


@dataclass(frozen=True, eq=False)
class _Spectra:
    frequencies: Floats
    response: Complexes
    ground: Complexes
    total: Floats
    earthquake: bool
    packing: float  # how many times shorter than the record its shaking is

    def search(self, shapes: Floats, poles: list[Pole]) -> Floats:
        alone = np.tile(self.total, (len(poles), 1))
        power = abs(_project(_filters(shapes, poles), self.response)) ** 2 if shapes.any() else alone
        along = abs(_project(shapes, self.response)) ** 2 if shapes.any() else alone
        ground = (abs(self.ground) ** 2).sum(0) if self.earthquake and len(self.ground) else None
        known, damping = np.array([(pole.frequency, pole.damping) for pole in poles]).T
        return search(self.frequencies, power, along, self.total, ground, known, damping)

    def refine(self, shapes: Floats, poles: list[Pole]) -> tuple[list[Pole], list[ShapeFit | None]]:
        filters = _filters(shapes, poles)
        leaks = abs(filters @ shapes.T) > 0.2 if shapes.any() else np.ones((len(poles), len(poles)), bool)
        coordinates = _project(filters, self.response)
        power = abs(coordinates) ** 2 if shapes.any() else np.tile(self.total, (len(poles), 1))
        bands = [self._band(row, poles, leaks[row], 10) for row in range(len(poles))]
        starts = poles
        poles = poles_from_output(
            [(self.frequencies[band], row[band] + 0.0) for band, row in zip(bands, power, strict=True)],
            starts,
            self.frequencies[1],
        )
        if self.earthquake:
            poles = [self._widened(pole) for pole in poles]
        fits: list[ShapeFit | None] = [None] * len(poles)
        for row in range(len(poles) if shapes.any() else 0):
            if len(self.ground):
                band = self._band(row, starts, leaks[row], 6)
                start = starts[row] if self.earthquake or not poles[row].clear else poles[row]
                driven = pole_from_ground(self.frequencies[band], coordinates[row, band], self.ground[:, band], start)
                if driven.clear and (driven.from_ground or self.earthquake):
                    poles[row] = replace(driven, from_ground=True)
            if poles[row].clear:
                band = self._band(row, poles, leaks[row], 5)
                fits[row] = fit_shape(
                    self.frequencies[band],
                    self.response[:, band],
                    coordinates[row, band],
                    poles[row],
                    _neighbours(poles, row),
                    tapered=not self.earthquake,
                )
        return [
            pole if pole.clear else replace(start, clear=False) for pole, start in zip(poles, starts, strict=True)
        ], fits

    def _widened(self, pole: Pole) -> Pole:
        sd = np.hypot(pole.log_frequency_sd * np.sqrt(self.packing), UNKNOWN_INPUT_BIAS * pole.damping)
        return replace(pole, log_frequency_sd=float(sd), damping_sd=pole.damping_sd * np.sqrt(self.packing))

    def _band(self, row: int, poles: list[Pole], leaks: Floats, half_widths: float) -> slice:
        """So many half-power half-widths each way, stopping short of a mode that the filter lets through."""
        pole, step = poles[row], self.frequencies[1]
        reach = min(max(half_widths * pole.damping, 0.02), 0.45) * pole.frequency
        gaps = np.array([other.frequency - pole.frequency for other in poles]) * np.where(leaks, 0.5, 1.5)
        least = max(2 * pole.damping * pole.frequency, FEWEST_BINS * step)
        below = max(min(reach, *-gaps[gaps < 0], np.inf), least)
        above = max(min(reach, *gaps[gaps > 0], np.inf), least)
        last = min(int((pole.frequency + above) / step) + 2, len(self.frequencies))
        return slice(max(min(int((pole.frequency - below) / step), last - 2 * FEWEST_BINS), 1), last)


def _transform(
    acceleration: Floats, sample_rate: float, ground: Floats, earthquake: bool, shapes: Floats, poles: list[Pole]
) -> _Spectra:
    samples = acceleration.shape[1]
    while next_fast_len(samples, real=False) != samples:
        samples -= 1
    ground = ground[ground.any(axis=1)]
    signals = np.vstack([acceleration[:, -samples:], ground[:, -samples:]], dtype=np.float32)
    signals /= abs(signals[: len(acceleration), ::3]).max() or 1
    packing = 1.0
    if earthquake:
        energy = np.add.reduceat((signals[: len(acceleration)] ** 2).sum(0), np.arange(0, samples, round(sample_rate)))
        packing = float(np.mean(energy**2) / np.mean(energy) ** 2)
    else:
        # The taper keeps a tone's leakage to a few bins.
        ramp = np.sin(np.linspace(0, np.pi / 2, int(TAPER_SHARE * samples) + 1)) ** 2
        signals[:, : len(ramp)] *= ramp
        signals[:, -len(ramp) :] *= ramp[::-1]
    step = sample_rate / samples
    known, damping = np.array([(pole.frequency, pole.damping) for pole in poles]).T
    spectra = rfft(signals, norm="ortho")[:, : int(min(2 * known.max(), 0.49 * sample_rate) / step) + 2 * FEWEST_BINS]
    response = spectra[: len(acceleration)]
    total = (response.real**2 + response.imag**2).sum(0, dtype=float)
    if not earthquake:
        tones = tone_bins(response, total, shapes, known / step, damping)
        spectra[:, tones], total[tones] = 0, 0
    inputs = spectra[len(acceleration) :].astype(complex)
    return _Spectra(np.arange(len(total)) * step, response, inputs, total, earthquake, packing)


def _filters(shapes: Floats, poles: list[Pole]) -> Floats:
    """For each mode, the weights on the channels that pass it and reject its neighbours."""
    frequencies, damping = np.array([(pole.frequency, pole.damping) for pole in poles]).T
    nearness = 1 / (1 + (np.log(frequencies[:, None] / frequencies) / np.maximum(3 * damping[:, None], 0.15)) ** 2)
    system = shapes @ shapes.T + np.eye(len(poles)) * 0.002 / np.sqrt(nearness[:, None, :])
    filters = np.linalg.solve(system, np.eye(len(poles))[..., None])[..., 0] @ shapes
    return filters / np.maximum((filters * shapes).sum(1, keepdims=True), 1e-9)


def _steadied(known: Floats, fit: ShapeFit | None) -> Floats:
    """The fitted shape, as far as it differs from the known one beyond its own error: noise must not steer a filter."""
    if fit is None:
        return known
    change = fit.shape - known * (known @ fit.shape)
    return fit.shape - change * min(1, 6 * np.vdot(fit.scatter, fit.scatter) / max(change @ change, 1e-30))


def _neighbours(poles: list[Pole], row: int) -> list[Pole]:
    """The modes so near that no polynomial stands in for them."""
    own = poles[row]
    distances = np.array([abs(np.log(pole.frequency / own.frequency)) for pole in poles])
    return [poles[n] for n in np.argsort(distances)[1:5] if distances[n] < 12 * own.damping]


def _project(weights: Floats, spectra: Complexes) -> Complexes:
    return (weights.astype(np.float32) @ spectra.view(np.float32)).view(np.complex64).astype(complex)


def _unit(shapes: Floats) -> Floats:
    return shapes / np.maximum(np.linalg.norm(shapes, axis=1, keepdims=True), 1e-12)


def _is_another(row: int, poles: list[Pole], shapes: Floats, likeness: Floats, known: list[Mode]) -> bool:
    """Whether another known mode landed on the same peak, and has the better claim to it."""
    claims = [like - abs(np.log(p.frequency / m.frequency)) for like, p, m in zip(likeness, poles, known, strict=True)]
    return any(
        other.clear
        and claims[n] > claims[row]
        and abs(other.frequency / poles[row].frequency - 1) < other.damping + other.log_frequency_sd
        and (not shapes.any() or (shapes[n] @ shapes[row]) ** 2 > 0.7)
        for n, other in enumerate(poles)
    )


def _tracked(pole: Pole, fit: ShapeFit | None, channels: int) -> TrackedMode:
    head = pole.frequency, pole.frequency * pole.log_frequency_sd, pole.damping
    if fit is None:
        unknown = np.full(channels, np.nan)
        spread = np.append(pole.log_frequency_sd, np.zeros(channels))[:, None]
        return TrackedMode(*head, unknown, spread, 0.0, pole.from_ground)
    largest = fit.shape[abs(fit.shape).argmax()]
    spread, shape_sd = fit.errors()
    spread[1:] /= largest
    return TrackedMode(
        *head,
        fit.shape / largest,
        spread,
        shape_sd / abs(largest),
        pole.from_ground,
        quadrature=fit.quadrature / largest,
    )
