"""Find each known mode in a window."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from afterquake.identify.tracking.poles import Pole
from afterquake.identify.tracking.shapes import ShapeFit
from afterquake.identify.tracking.spectra import transform
from afterquake.nouns.arrays import Floats
from afterquake.nouns.mode import Mode, TrackedMode

FEWEST_CYCLES = 8
MOST_PASSES = 3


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
    spectra = transform(acceleration, sample_rate, ground, earthquake, shapes, poles)

    starts = spectra.search(shapes, poles)
    poles = [replace(pole, frequency=float(start)) for pole, start in zip(poles, starts, strict=True)]
    current = shapes
    for _ in range(MOST_PASSES):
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


def _steadied(known: Floats, fit: ShapeFit | None) -> Floats:
    """The fitted shape, as far as it differs from the known one beyond its own error: noise must not steer a filter."""
    if fit is None:
        return known
    change = fit.shape - known * (known @ fit.shape)
    return fit.shape - change * min(1, 6 * np.vdot(fit.scatter, fit.scatter) / max(change @ change, 1e-30))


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
