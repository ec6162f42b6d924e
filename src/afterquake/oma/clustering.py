"""The stabilisation diagram, read by clustering its poles (after Reynders, Houbrechts and De Roeck, 2012)."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from afterquake.core.arrays import Complexes, Floats, Integers
from afterquake.core.mac import mac
from afterquake.core.mode import nearest_real
from afterquake.oma.subspace import Subspace

HIGHEST_DAMPING = 0.15
ORDERS_TRIED = 6
LEAST_STRENGTH = 1.15
LEAST_AGREEMENT = 0.6  # share of the orders


@dataclass(frozen=True, eq=False)
class StablePole:
    """A pole that most model orders agree on. It is a mode if it also passes screening."""

    frequency: float  # Hz
    relative_sd: float  # of the frequency, as a share of it
    damping: float
    shape: Complexes
    envelope_spread: float = np.inf  # see `machinery`; infinite where it was not measured

    @property
    def real_shape(self) -> Floats:
        return nearest_real(self.shape)


def stable_poles(
    subspace: Subspace, sample_rate: float, band: tuple[float, float], orders: Sequence[int] | None = None
) -> list[StablePole]:
    """Cluster the poles of several model orders by frequency, damping and MAC, and keep those that most share.

    Parameters
    ----------
    subspace : Subspace
    sample_rate : float
        In Hz.
    band : (float, float)
        The lowest and highest frequencies to keep, in Hz.
    orders : sequence of int, optional
        By default they start at the number of canonical correlations that are above chance.
    """
    if orders is None:
        if subspace.significant_order < 2:
            return []
        stride = 2 + subspace.significant_order // 30 * 2
        highest = min(subspace.significant_order + stride * (ORDERS_TRIED - 1), subspace.highest_order)
        orders = range(highest, 1, -stride)[:ORDERS_TRIED]
    models = [subspace.poles(order) for order in orders]
    owner = np.concatenate([np.full(len(model.values), index) for index, model in enumerate(models)])
    place = np.concatenate([np.arange(len(model.values)) for model in models])
    frequencies, damping, strengths, shapes = (
        np.hstack([getattr(model, name) for model in models])
        for name in ("frequencies", "damping", "strengths", "shapes")
    )
    kept = np.flatnonzero((np.abs(damping) < HIGHEST_DAMPING) & (strengths > LEAST_STRENGTH))
    found = []
    for cluster in _clusters(_separation(frequencies[kept], damping[kept], shapes[:, kept]), owner[kept]):
        members = kept[cluster]
        centre = members[0]
        if len(members) >= LEAST_AGREEMENT * len(models) and band[0] < frequencies[centre] * sample_rate < band[1]:
            frequency, ratio = np.median([frequencies[members] * sample_rate, damping[members]], axis=1).tolist()
            sd = subspace.relative_sd(models[owner[centre]], place[centre])
            sd = float(np.hypot(sd, np.log(frequencies[members]).std()))
            found.append(StablePole(frequency, sd, ratio, shapes[:, centre]))
    return found


def _separation(frequencies: Floats, damping: Floats, shapes: Complexes) -> Floats:
    """Between every two poles; below 1 they are the same mode."""
    logs, widths = np.log(frequencies), np.abs(damping)
    apart = np.sqrt((logs - logs[:, None]) ** 2 + 0.25 * (damping - damping[:, None]) ** 2)
    return apart / (0.003 + 0.4 * np.maximum(widths, widths[:, None])) + (1 - mac(shapes.T, shapes.T)) / 0.3


def _clusters(separation: Floats, owner: Integers) -> list[Integers]:
    """The densest first. Each starts with its most central pole, and holds no more than one from each order."""
    closeness = (1 - separation).clip(0)
    density, free = closeness.sum(axis=1), np.ones(len(owner), bool)
    clusters: list[Integers] = []
    while free.any():
        centre = np.where(free, density, -np.inf).argmax()
        near = np.flatnonzero(free & (closeness[centre] > 0))
        near = near[np.argsort(separation[centre, near], kind="stable")]
        members = near[np.sort(np.unique(owner[near], return_index=True)[1])]
        free[members] = False
        density -= closeness[members].sum(axis=0)
        clusters.append(members)
    return clusters
