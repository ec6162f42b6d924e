"""Loading that comes in bursts, as an earthquake's does, and what a record of it is worth."""

import numpy as np

from afterquake.core.arrays import Floats

PIECES = 32  # of a stretch
STEADY = 1.25  # steady vibration swells and fades this much by chance
WIDEST_RANGE = 300  # of power that is evened out; what is fainter may be only noise


def step_powers(values: Floats) -> Floats:
    """Channels by pieces: the power of the steps between samples, which follows that of the loading."""
    powers = np.zeros((len(values), PIECES))
    for row, own in zip(values, powers, strict=True):
        steps = (np.diff(piece[np.isfinite(piece)].astype(float)) for piece in np.array_split(row, PIECES))
        own[:] = [step @ step / max(1, len(step)) for step in steps]
    return powers


def power_envelope(powers: Floats) -> Floats:
    """What the channels' `step_powers` (channels by stretches by pieces) have in common, with a mean of about 1."""
    each = [own / own.mean() for own in powers if own.any()]
    return np.median(each, axis=0) if each else np.ones(powers.shape[1:])


def burstiness(powers: Floats, weights: Floats) -> float:
    """How many weighted samples are worth one of steady vibration."""
    heard = powers[powers > 0]
    if weights.min() < weights.max():  # the quietest pieces are lifted too, though they may hold only noise
        heard = (heard - 0.9 * heard.min()) * weights[powers > 0]
    return max(1.0, float(np.mean(heard**2) / np.mean(heard) ** 2) / STEADY) if len(heard) else 1.0


def is_transient(powers: Floats) -> bool:
    """Whether these pieces' power varies far more than that of steady vibration does."""
    return burstiness(powers, np.ones_like(powers)) > STEADY


def levelling_weights(powers: Floats) -> Floats:
    """For each piece. Without them the few seconds of strongest shaking would drown the long coda."""
    if not is_transient(powers):
        return np.ones_like(powers)
    floored = np.maximum(powers, max(np.median(powers), powers.max() / WIDEST_RANGE))
    weights = 2.0 ** -np.round(np.log2(floored / floored.min()))
    return weights * powers.sum() / np.vdot(weights, powers)
