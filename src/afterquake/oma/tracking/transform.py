"""A window's Fourier transform, cleared of what would disturb the fit of its modes."""

import numpy as np
from scipy.fft import prev_fast_len, rfft

from afterquake.core.arrays import Booleans, Floats
from afterquake.oma.tracking.modal_filter import under_one_peak
from afterquake.oma.tracking.spectra import BINS_A_SIDE, Spectra
from afterquake.oma.tracking.tones import tone_bins
from afterquake.oma.whittle import Pole
from afterquake.signals.spectra import tapered

LOUDEST_KEPT = 10.0  # times the median energy of a second; a mode that beats seldom passes it
TAPER_SHARE = 0.03  # of the record, at each end


def transform(
    acceleration: Floats,
    sample_rate: float,
    ground: Floats,
    footing: Floats,
    earthquake: bool,
    shapes: Floats,
    poles: list[Pole],
    sways: Booleans,
) -> Spectra:
    """An earthquake is transformed as it is. Ambient vibration is levelled and tapered, and loses its tones."""
    samples = prev_fast_len(acceleration.shape[1], real=False)
    ground = ground[ground.any(axis=1)]
    signals = np.vstack([each[:, -samples:] for each in (acceleration, footing, ground)], dtype=np.float32)
    signals /= abs(signals[: len(acceleration), ::3]).max() or 1
    concentration = 1.0
    if earthquake:
        energy = np.add.reduceat((signals[: len(acceleration)] ** 2).sum(0), np.arange(0, samples, round(sample_rate)))
        concentration = float(np.mean(energy**2) / np.mean(energy) ** 2)
    else:
        signals *= _levelling_gain(signals[: len(acceleration)], sample_rate)
        # The taper keeps a tone's leakage to a few bins.
        signals = tapered(signals, int(TAPER_SHARE * samples) + 1)
    step = sample_rate / samples
    known, damping = np.array([(pole.frequency, pole.damping) for pole in poles]).T
    spectra = rfft(signals, norm="ortho")[:, : int(min(2 * known.max(), 0.49 * sample_rate) / step) + 2 * BINS_A_SIDE]
    response = spectra[: len(acceleration)]
    total = (response.real**2 + response.imag**2).sum(0, dtype=float)
    if not earthquake:
        tones = tone_bins(response, total, shapes, known / step, damping)
        spectra[:, tones], total[tones] = 0, 0
    carried, inputs = np.split(spectra[len(acceleration) :].astype(complex), [len(footing)])
    close = under_one_peak(known, damping, shapes)
    frequencies = np.arange(len(total)) * step
    return Spectra(frequencies, response, carried, inputs, total, earthquake, concentration, close, sways)


def _levelling_gain(response: Floats, sample_rate: float) -> Floats | float:
    """Holds down blows and bouts of footfall, which would otherwise outweigh all the rest of the record."""
    length = round(sample_rate)
    blocks = response[:, : response.shape[1] // length * length].reshape(len(response), -1, length)
    energy = np.einsum("cbs,cbs->b", blocks, blocks)
    if len(energy) < 5 or energy.max() <= (ceiling := LOUDEST_KEPT * np.median(energy)):
        return 1.0
    envelope = np.maximum(energy, np.maximum(np.roll(energy, 1), np.roll(energy, -1)))
    gains = np.sqrt(ceiling / np.maximum(envelope, ceiling))
    return np.interp(np.arange(response.shape[1]) / length, np.arange(len(gains)) + 0.5, gains).astype(np.float32)
