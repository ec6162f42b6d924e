"""A first, rough sight of the lowest sway frequencies, to set the bands in which the rest is measured."""

import numpy as np
from scipy.fft import next_fast_len, rfft, rfftfreq

from afterquake.core.arrays import Floats
from afterquake.signals.decimation import decimate_by_triangle
from afterquake.signals.envelope import quantile
from afterquake.signals.integration import without_offset
from afterquake.signals.spectra import tapered

HALF_WIDTH = 0.08  # of the smoothing, as a share of the frequency
THINNED_RATE = 600.0  # Hz times storeys: some twenty times the fundamental of the stiffest buildings
FEWEST_SAMPLES = 256
SECOND_MODE = (2.0, 8.0)  # multiples of the first frequency
CLEAR_LEAD = 1.0  # the part of the top's motion that leads the ground's by a quarter cycle, over the ground's


def first_frequency(top: Floats, ground: Floats | None, sample_rate: float, storeys: int) -> float:
    """The first of `sway_frequencies`."""
    return sway_frequencies(top, ground, sample_rate, storeys)[0]


def sway_frequencies(
    top: Floats, ground: Floats | None, sample_rate: float, storeys: int
) -> tuple[float, float | None]:
    """The first frequency and, where it shows against the ground, the second; in Hz.

    The first is the lowest clear peak of the top's motion over the ground's; with no ground, that of its velocity. In
    the second the roof leads the ground, whereas it lags in the first and in the twist that couples with that.

    Parameters
    ----------
    top : array, (samples,)
        The acceleration of the highest sensor, with no gaps.
    ground : array, (samples,), or None
        That of the ground in the same direction and units.
    sample_rate : float
        In Hz.
    storeys : int
        It bounds the periods that are sought.
    """
    motions = np.array([top] if ground is None else [top - ground, ground])
    if (step := min(int(sample_rate * storeys / THINNED_RATE), len(top) // FEWEST_SAMPLES)) > 1:
        motions, sample_rate = decimate_by_triangle(motions - motions[:, :1], step), sample_rate / step
    motions, count = without_offset(motions), motions.shape[1]
    # A record cut in mid-swing would spill into the low frequencies.
    motions = tapered(motions, min(round(2 * sample_rate), count // 10))
    if ground is not None:
        peak = int(np.abs(motions[1]).argmax())
        motions[:, peak:] *= np.cos(np.linspace(0, np.pi / 2, count - peak, dtype=np.float32)) ** 2
    size = next_fast_len(count, real=True)
    spectra, frequencies = rfft(motions, size), rfftfreq(size, 1 / sample_rate)
    power = np.vstack([np.square(np.abs(spectra), dtype=float), (spectra[0] * spectra[-1].conj()).imag])

    highest = min(0.4 * sample_rate, 60.0)
    lowest = min(max(1 / (4 + 0.25 * storeys), 3 * frequencies[1]), highest / 2)
    grid = np.exp(np.arange(np.log(lowest), np.log(highest), 0.03))
    width = np.maximum(HALF_WIDTH * grid, frequencies[1])
    begin, stop = np.searchsorted(frequencies, [grid - width, grid + width])
    totals = np.cumsum(power[:, ::-1], axis=1)[:, ::-1]
    smooth = (totals[:, begin] - totals[:, np.minimum(stop, len(frequencies) - 1)]) / np.maximum(stop - begin, 1)
    smooth, quadrature = np.maximum(smooth[:-1], 1e-300), smooth[-1]

    noise = quantile(smooth[0], 0.1)
    velocity = np.maximum(smooth[0] - 4 * noise, 0) / grid
    if ground is None:
        score, clear = velocity, 0.3 * velocity.max()
    else:
        score = smooth[0] / (smooth[1] + noise) * (velocity > 0.003 * velocity.max())
        clear = min(max(0.15 * score.max(), 1.0), 6.0, score.max())
    first = _first_peak(score, clear)
    ratios = grid / grid[first]
    lead = quadrature / (smooth[-1] + noise) * ((ratios > SECOND_MODE[0]) & (ratios < SECOND_MODE[1]))
    second = _first_peak(lead, max(CLEAR_LEAD, 0.3 * lead.max()))
    return float(grid[first]), float(grid[second]) if lead.max() > CLEAR_LEAD else None


def _first_peak(score: Floats, clear: float) -> int:
    """The top of the lowest peak that is so high, over any ripple on its flank."""
    start = int(np.argmax(score >= clear))
    while (higher := start + int(score[start : start + 12].argmax())) != start:
        start = higher
    return start
