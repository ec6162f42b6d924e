"""Comparing arrays of modes: a row a mode, with its frequency and then its shape."""

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.core.mac import mac

LEAST_MAC = 0.8
WIDEST_PAIR = 0.12  # in log frequency


def aligned(modes: Floats, like: Floats) -> Floats:
    """The modes with shapes of unit length that point the way those of `like` do."""
    shapes = modes[..., 1:] * np.sign(np.nansum(modes[..., 1:] * like[..., 1:], axis=-1, keepdims=True))
    return np.concatenate([modes[..., :1], shapes / np.sqrt(np.nansum(shapes**2, axis=-1, keepdims=True))], axis=-1)


def moved(modes: Floats, origin: Floats, target: Floats) -> Floats:
    """The modes, changed as `origin` would have to change to become `target`."""
    modes, origin, target = (aligned(one, origin) for one in (modes, origin, target))
    frequencies = modes[..., :1] * target[:, :1] / origin[:, :1]
    return np.concatenate([frequencies, modes[..., 1:] + target[:, 1:] - origin[:, 1:]], axis=-1)


def completed(modes: Floats, healthy: Floats) -> Floats:
    """The modes with each missing mode or entry taken from the healthy ones."""
    known = np.isfinite(modes[:, 1:])
    shapes = np.nan_to_num(modes[:, 1:])
    scale = (shapes * healthy[:, 1:]).sum(axis=1) / np.maximum((known * healthy[:, 1:] ** 2).sum(axis=1), 1e-30)
    filler = healthy.copy()
    filler[:, 1:] *= np.where(known.any(axis=1), scale, 1)[:, None]
    return np.where(np.isfinite(modes), modes, filler)


def partner(mode: Floats, candidates: Floats, least_mac: float = LEAST_MAC) -> int | None:
    """The candidate that is the same mode, if one is."""
    gaps = np.abs(np.log(candidates[:, 0] / mode[0]))
    alike = mac(mode[1:], candidates[:, 1:])
    near = np.flatnonzero((gaps < WIDEST_PAIR) & (alike > least_mac))
    return int(near[np.argmin((gaps - alike)[near])]) if len(near) else None
