"""The main peak of the ground-to-roof FRF (its H1 estimate), which wind, footfall and noise do not enter."""

from dataclasses import dataclass

import numpy as np

from afterquake.core.arrays import Booleans, Complexes, Floats
from afterquake.errors import CannotSay
from afterquake.methods.kdme.whitening import transform

GAIN_FREQUENCIES = 0.1 * 2 ** (np.arange(240) / 24)
HIGHEST_SHARE = 0.7  # of the Nyquist frequency, to leave room for the upper flank
SMOOTHING = 0.02  # of the frequency, on either side
FEWEST_NEIGHBOURS = 3
PEAK_WIDTH = 0.15
FLANKS = ((0.78, 0.93), (1.07, 1.28))
LEAST_TURN = np.radians(60)
FEWEST_CYCLES = 50


@dataclass(frozen=True, eq=False)
class Resonance:
    frequency: float
    gain: float  # the roof's motion over the ground's
    coherence: float  # the share of the roof's power that the ground explains there
    gains: Floats  # the gain at GAIN_FREQUENCIES; NaN where the roof does not follow the ground


def find_resonance(ground: Floats, roof: Floats, sample_rate: float) -> Resonance:
    """Find the main resonance of the roof over the ground.

    Parameters
    ----------
    ground, roof : array, (samples,)
        Accelerations along one direction, in the same units and with no gaps.
    sample_rate : float
        In Hz.

    Raises
    ------
    CannotSay
        If the ground drives no resonance.
    """
    duration = len(ground) / sample_rate
    below, above = transform(np.array([ground, roof]), sample_rate)
    spectra = np.array([below.conj() * above, abs(below) ** 2, abs(above) ** 2])
    bins = np.arange(round(GAIN_FREQUENCIES[0] * duration), round(HIGHEST_SHARE * len(below)))
    reach = np.maximum(np.rint(SMOOTHING * bins).astype(int), FEWEST_NEIGHBOURS)
    sums = np.cumsum(spectra, axis=1)
    gain, coherence = _gain_and_coherence(sums[:, bins + reach] - sums[:, bins - reach - 1])
    # The coherence that chance gives is discounted, and the first mode, which sways the most, is favoured.
    strength = gain**2 * np.maximum(coherence - 2 / (2 * reach + 1), 0)
    if not strength.any():
        raise _undriven()
    peak = np.argmax(strength / np.sqrt(bins))
    near = abs(bins / bins[peak] - 1) < PEAK_WIDTH
    centre = float(np.average(bins[near], weights=strength[near] ** 2))
    if centre < FEWEST_CYCLES:
        raise CannotSay(f"the record holds fewer than {FEWEST_CYCLES} cycles of sway. A longer one would settle it.")

    # A true resonance follows the ground on both flanks, and its phase turns between them.
    firsts, lasts = np.rint(centre * np.transpose(FLANKS)).astype(int)
    flanks = sums[:, lasts] - sums[:, firsts]
    turn = abs(np.angle(flanks[0, 0] * flanks[0, 1].conj()))
    if turn < LEAST_TURN or not _follows(_gain_and_coherence(flanks)[1], lasts - firsts).all():
        raise _undriven()
    followed = np.where(_follows(coherence, 2 * reach + 1), gain, np.nan)
    gains = np.interp(GAIN_FREQUENCIES * duration, bins, followed, right=np.nan)
    return Resonance(
        centre / duration, float(gain[peak]), float(np.average(coherence[near], weights=strength[near])), gains
    )


def _gain_and_coherence(spectra: Complexes) -> tuple[Floats, Floats]:
    cross, ground, roof = abs(spectra)
    gain = np.divide(cross, ground, out=np.zeros_like(cross), where=ground > 0)
    return gain, np.divide(gain * cross, roof, out=np.zeros_like(cross), where=roof > 0)


def _follows(coherence: Floats, averages: Floats) -> Booleans:
    """Chance gives a coherence of about 1 / averages."""
    return coherence > np.clip(15 / averages, 0.2, 0.5)


def _undriven() -> CannotSay:
    return CannotSay(
        "the roof's motion does not follow the ground's around a resonance, as happens when wind, people or machines "
        "drive the building, or the ground's motion is lost in sensor noise. A record from a calmer time, or the "
        "modal method, would settle it."
    )
