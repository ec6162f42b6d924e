"""TDD with no bands from the user: they are laid round the poles that the search found."""

from dataclasses import replace

import numpy as np

from afterquake.oma.clustering import StablePole
from afterquake.oma.rates import at_each_rate
from afterquake.oma.survey import Survey
from afterquake.oma.tdd import BandModes, tdd

REACH, LEAST_REACH = 6.0, 2.0  # half-widths of the peak, to each side
REACH_IN_BINS, LEAST_BINS = 12, 4


def decomposed(poles: list[StablePole], survey: Survey, sample_rate: float) -> list[StablePole]:
    """TDD needs a band with one mode in it. A pole too close to another for that is left as it was found."""
    spacing = sample_rate / survey.fullest[1].shape[1]
    frequencies = np.array([pole.frequency for pole in poles])
    half_widths = frequencies * [pole.damping for pole in poles]
    gaps = np.diff([0, *frequencies, sample_rate - frequencies[-1]]) / 2
    reach = np.min([gaps[:-1], gaps[1:], np.maximum(REACH * half_widths, REACH_IN_BINS * spacing)], axis=0)
    apart = np.flatnonzero(reach > np.maximum(LEAST_REACH * half_widths, LEAST_BINS * spacing))
    if not len(apart):
        return poles
    bands = np.column_stack([frequencies - reach, frequencies + reach])[apart]
    fits = []
    for _, stretch in survey.scaled():
        values = next(at_each_rate(stretch[: survey.outputs], 1))
        if np.isfinite(values[0]).mean() > 0.25 and (values := np.nan_to_num(values)).any():
            fits.append(tdd(values, sample_rate, bands))
    poles = list(poles)
    for band, index in enumerate(apart):
        if peaked := [fit for fit in fits if np.isfinite(fit.damping[band])]:
            poles[index] = _pooled(poles[index], peaked, band)
    return poles


def _pooled(pole: StablePole, fits: list[BandModes], band: int) -> StablePole:
    frequencies, shapes, damping, sds = (
        np.array([values[band] for values in field]) for field in zip(*fits, strict=True)
    )
    weights = sds**-2 / np.sum(sds**-2)
    frequency = float(weights @ frequencies)
    return replace(
        pole,
        frequency=frequency,
        relative_sd=float(np.sum(sds**-2) ** -0.5 / frequency),
        damping=float(weights @ damping),
        shape=(weights * np.sign(shapes @ shapes[0])) @ shapes,
    )
