"""From the poles of many model orders to the few that all of them agree on."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from afterquake.identify.subspace import Subspace
from afterquake.nouns.arrays import Complexes, Floats

HIGHEST_DAMPING = 0.15
ORDERS_TRIED = 6
LEAST_STRENGTH = 1.15
LEAST_AGREEMENT = 0.6  # share of the orders


@dataclass(frozen=True, eq=False)
class Candidate:
    frequency: float
    relative_sd: float
    damping: float
    shape: Complexes
    power: float


def stable_poles(subspace: Subspace, sample_rate: float, orders: Sequence[int] | None = None) -> list[Candidate]:
    """Clusters of like poles, at most one from each order. By default the orders start at the significant one."""
    if orders is None:
        if subspace.significant_order < 2:
            return []
        stride = 2 + subspace.significant_order // 30 * 2
        highest = min(subspace.significant_order + stride * (ORDERS_TRIED - 1), subspace.highest_order)
        orders = range(highest, 1, -stride)[:ORDERS_TRIED]
    models = [subspace.poles(order) for order in orders]
    owner = np.concatenate([np.full(len(model.values), index) for index, model in enumerate(models)])
    place = np.concatenate([np.arange(len(model.values)) for model in models])
    frequencies, damping, strengths, powers, shapes = (
        np.hstack([getattr(model, name) for model in models])
        for name in ("frequencies", "damping", "strengths", "powers", "shapes")
    )
    free = (np.abs(damping) < HIGHEST_DAMPING) & (strengths > LEAST_STRENGTH)
    distance = separation(frequencies, damping, shapes)
    sds: dict[int, Floats] = {}
    found = []
    while free.any():
        near = (distance < 1) & free
        centre = np.flatnonzero(free)[np.where(near, 1 - distance, 0).sum(axis=1)[free].argmax()]
        members = np.flatnonzero(near[centre])
        members = members[np.argsort(distance[centre, members], kind="stable")]
        members = members[np.unique(owner[members], return_index=True)[1]]
        free[members] = False
        if len(members) >= LEAST_AGREEMENT * len(models):
            for index in owner[members]:
                if index not in sds:
                    sds[index] = subspace.relative_sds(models[index])
            found.append(
                Candidate(
                    float(np.median(frequencies[members]) * sample_rate),
                    float(np.median([sds[owner[member]][place[member]] for member in members])),
                    float(np.median(damping[members])),
                    shapes[:, centre],
                    float(np.median(powers[members])),
                )
            )
    return sorted(found, key=lambda candidate: candidate.frequency)


def separation(frequencies: Floats, damping: Floats, shapes: Complexes) -> Floats:
    """Between every two poles; below 1 they are the same mode. Shapes are channels by poles."""
    unit = shapes / np.linalg.norm(shapes, axis=0)
    unlike = 1 - np.abs(unit.conj().T @ unit) ** 2
    apart = np.hypot(np.log(frequencies / frequencies[:, None]), 0.5 * (damping - damping[:, None]))
    return apart / (0.003 + 0.4 * np.maximum(np.abs(damping), np.abs(damping[:, None]))) + unlike / 0.3
