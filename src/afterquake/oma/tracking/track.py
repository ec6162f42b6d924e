"""Find each known mode in a window."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from afterquake.core.arrays import Booleans, Floats
from afterquake.core.mac import mac
from afterquake.core.mode import FUNDAMENTALS, Mode, TrackedMode
from afterquake.oma.tracking.input_output import input_output_modes
from afterquake.oma.tracking.modal_filter import families_of, modal_filters, unit_length
from afterquake.oma.tracking.shapes import ShapeFit
from afterquake.oma.tracking.soil import swaying
from afterquake.oma.tracking.spectra import Spectra
from afterquake.oma.tracking.transform import transform
from afterquake.oma.whittle import Pole

FEWEST_CYCLES = 8
MOST_PASSES = 3
FAINT = 0.15  # of its largest entry: a mode is out of sight once only such channels are left
WEATHER_SHIFT = 0.02
SAME_MAC, SAME_FILTER = 0.9, 0.99
RESOLVED_BINS = 2  # in a half-width
NARROW = 0.3  # of the healthy damping

Fitted = tuple[list[Pole], list[ShapeFit | None], Floats]  # with the unit shapes that the filters were made from


def track_modes(
    acceleration: Floats,
    sample_rate: float,
    known: Sequence[Mode],
    ground: Floats,
    earthquake: bool,
    footing: Floats | None = None,
) -> list[TrackedMode | None]:
    """Find known modes again in a window, each with the covariance of its frequency and shape.

    Parameters
    ----------
    acceleration : array, (channels, samples)
        Of the floors, in m/s2, with no offsets and with zeros in gaps.
    sample_rate : float
        In Hz.
    known : sequence of Mode
        By rising frequency, with shapes over the channels and then the footing. If those are all NaN, only
        frequencies are tracked.
    ground : array, (inputs, samples)
        In m/s2. It may have no rows.
    earthquake : bool
        Whether the window holds a transient, and not ambient vibration.
    footing : array, (channels, samples), optional
        Sensors that play no part in finding the modes. Each shape gets their entries after its own.

    Returns
    -------
    list of TrackedMode or None
        One for each known mode, and None where it does not show.
    """
    found: list[TrackedMode | None] = [None] * len(known)
    duration = acceleration.shape[1] / sample_rate
    usable = [
        n
        for n, mode in enumerate(known)
        if duration * mode.frequency > FEWEST_CYCLES
        and mode.frequency < 0.48 * sample_rate
        and not (abs(mode.shape[: len(acceleration)]) < FAINT).all()
    ]
    if not usable or not acceleration.any():
        return found
    modes = [known[n] for n in usable]
    shapes = unit_length(np.array([mode.shape[: len(acceleration)] for mode in modes]))
    poles = [Pole(mode.frequency, max(mode.damping, 1e-3)) for mode in modes]
    footing = acceleration[:0] if footing is None else footing
    sways = swaying(modes, len(acceleration))
    spectra = transform(acceleration, sample_rate, ground, footing, earthquake, shapes, poles, sways)

    starts = spectra.search(shapes, poles, {})
    tracked = _from_input(spectra, modes, starts) if shapes.any() else [None] * len(modes)
    if not all(tracked[:FUNDAMENTALS]):
        peaks = _from_peaks(spectra, shapes, poles, starts, duration)
        tracked = [one or other for one, other in zip(tracked, peaks, strict=True)]
    for row, mode in zip(usable, tracked, strict=True):
        found[row] = mode
    return found


def _from_input(spectra: Spectra, known: list[Mode], starts: Floats) -> list[TrackedMode | None]:
    # With no more channels than inputs, enough poles fit any response, and no shape tells which are modes.
    if not (spectra.earthquake and 0 < len(spectra.ground) < len(spectra.response)):
        return [None] * len(known)
    fits = input_output_modes(spectra, known, starts)
    return [
        replace(_tracked(fit.pole, fit, len(fit.shape)), sways=bool(fit.slope.any())) if fit else None for fit in fits
    ]


def _from_peaks(
    spectra: Spectra, shapes: Floats, healthy: list[Pole], starts: Floats, duration: float
) -> list[TrackedMode | None]:
    tracked, taken = _found(spectra, shapes, healthy, starts, duration)
    # Damage to one side mixes the first modes' shapes, and then two of them can claim one peak and leave another.
    if taken := {row: frequency for row, frequency in taken.items() if row < FUNDAMENTALS}:
        starts = spectra.search(shapes, healthy, taken)
        for row, frequency in taken.items():
            # Modes that mix do not cross, so the lower peak is the lower mode's.
            pair = np.union1d(
                row, np.flatnonzero(abs(starts[:FUNDAMENTALS] / frequency - 1) < 2 * healthy[row].damping)
            )
            starts[pair] = np.sort(starts[pair])
        again = _found(spectra, shapes, healthy, starts, duration)[0]
        tracked = max(tracked, again, key=lambda modes: sum(map(bool, modes[:FUNDAMENTALS])))
    return tracked


def _found(
    spectra: Spectra, shapes: Floats, healthy: list[Pole], starts: Floats, duration: float
) -> tuple[list[TrackedMode | None], dict[int, float]]:
    """The modes; and for each that landed on another's peak, that peak's frequency."""
    started = [replace(pole, frequency=float(start)) for pole, start in zip(healthy, starts, strict=True)]
    fitted = _fitted(spectra, shapes, started, list(range(len(healthy))))
    poles, fits, current = _unforced(spectra, shapes, healthy, fitted)

    # With few channels, shapes say little about which mode a peak is.
    vague = shapes.any(0).sum() < len(shapes)
    shifts = np.log([pole.frequency / old.frequency for pole, old in zip(poles, healthy, strict=True)])
    claims, families = mac(current, shapes).diagonal() - 3 * abs(shifts), families_of(shapes)
    found: list[TrackedMode | None] = [None] * len(healthy)
    lost = {}
    for row, (pole, fit) in enumerate(zip(poles, fits, strict=True)):
        if pole.clear and _is_another(row, poles, current, claims, healthy, vague * (families == families[row])):
            lost[row] = pole.frequency
        elif pole.clear:
            # A peak that was passed over and is no other mode's, or one far narrower than the mode, marks a forcing.
            passed = fitted[0][row]
            foreign = pole is not passed and not any(other.clear and passed.overlaps(other) for other in poles)
            resolved = healthy[row].damping * pole.frequency * duration > RESOLVED_BINS
            narrow = resolved and pole.damping < NARROW * healthy[row].damping
            forced = not spectra.earthquake and (foreign or narrow)
            mode = _tracked(pole, fit, len(spectra.response) + len(spectra.footing))
            found[row] = replace(mode, misfit=np.inf if forced else pole.misfit)
    return found, {row: frequency for row, frequency in lost.items() if not spectra.close[row].any() and shapes.any()}


def _fitted(spectra: Spectra, shapes: Floats, poles: list[Pole], wanted: list[int]) -> Fitted:
    """Poles and shapes in turn, since each mode's filter is made from the shapes. Those that have settled are left."""
    fits: list[ShapeFit | None] = [None] * len(poles)
    current, rows = shapes, wanted
    for _ in range(MOST_PASSES):
        before, filters = poles, modal_filters(current, poles)
        poles, refined = spectra.refine(current, poles, rows)
        fits = [refined[row] if row in rows else fit for row, fit in enumerate(fits)]
        current = unit_length(np.array([_shrunk(shape, fit) for shape, fit in zip(shapes, fits, strict=True)]))
        turned = shapes.any() & (mac(modal_filters(current, poles), filters).diagonal() < SAME_FILTER)
        rows = [row for row in wanted if turned[row] or _has_moved(poles[row], before[row])]
        if not rows:
            break
    return poles, fits, current


def _has_moved(new: Pole, old: Pole) -> bool:
    shift = abs(new.frequency / old.frequency - 1)
    return new.clear and shift > (1 + new.from_ground) * new.damping + new.log_frequency_sd


def _unforced(spectra: Spectra, shapes: Floats, healthy: list[Pole], fitted: Fitted) -> Fitted:
    """Footfall or a machine adds a peak and leaves the mode's own, so a mode has moved only if it has left its place.

    A peak that is too steady for a resonance is no mode, wherever it lies.
    """
    poles, fits, current = list(fitted[0]), list(fitted[1]), fitted[2].copy()
    shifts = np.log([pole.frequency / old.frequency for pole, old in zip(poles, healthy, strict=True)])
    widths = np.array([max(old.damping, WEATHER_SHIFT) for old in healthy])
    moved = abs(shifts) > 1.5 * widths
    still = ~moved & [pole.clear for pole in poles]

    def is_forced(row: int, pole: Pole) -> bool:
        return not pole.from_ground and spectra.is_forced(shapes[row], pole, healthy[row].damping)

    for row, pole in enumerate(poles):
        if (moved[row] or pole.damping < 2 * NARROW * healthy[row].damping) and is_forced(row, pole):
            poles[row] = replace(pole, clear=False)
    if not (away := [row for row in np.flatnonzero(moved).tolist() if not poles[row].from_ground]):
        return poles, fits, current

    common = float(np.median(shifts[still])) if still.any() else 0.0
    homes = {row: replace(healthy[row], frequency=healthy[row].frequency * math.exp(common)) for row in away}
    masked = spectra.without({row: (poles[row].frequency, home.frequency) for row, home in homes.items()})
    again = _fitted(masked, shapes, [homes.get(row, pole) for row, pole in enumerate(poles)], away)
    at_home = [
        row
        for row, home in homes.items()
        if (pole := again[0][row]).clear
        and abs(math.log(pole.frequency / home.frequency)) < min(widths[row], abs(shifts[row] - common) / 2)
        and (not shapes.any() or mac(again[2][row], shapes[row]) > SAME_MAC)
        and pole.damping > NARROW * home.damping
        and not is_forced(row, pole)
    ]
    # One mode alone proves nothing: another may have fallen into its empty place.
    for row in at_home if len(at_home) + still.sum() > 1 else ():
        poles[row], fits[row], current[row] = again[0][row], again[1][row], again[2][row]
    return poles, fits, current


def _shrunk(known: Floats, fit: ShapeFit | None) -> Floats:
    """The fitted shape, as far as it differs from the known one beyond its own error: noise must not steer a filter."""
    if fit is None:
        return known
    shape, scatter = fit.shape[: len(known)], fit.scatter[: len(known)]
    change = shape - known * (known @ shape)
    return shape - change * min(1, 6 * np.vdot(scatter, scatter) / max(change @ change, 1e-30))


def _is_another(
    row: int, poles: list[Pole], shapes: Floats, claims: Floats, known: list[Pole], ordered: Booleans
) -> bool:
    """Whether another mode has the better claim to this peak: it landed there too, or the two are out of order."""
    for n, other in enumerate(poles):
        if other.clear and claims[n] > claims[row]:
            gap = math.log(other.frequency / poles[row].frequency)
            before = math.log(known[n].frequency / known[row].frequency)
            width = other.damping + other.log_frequency_sd
            if abs(gap) < width and (not shapes.any() or mac(shapes[n], shapes[row]) > 0.7):
                return True
            if ordered[n] and abs(before) > 3 * width and gap / before < 0.4:
                return True
    return False


def _tracked(pole: Pole, fit: ShapeFit | None, channels: int) -> TrackedMode:
    head = pole.frequency, pole.frequency * pole.log_frequency_sd, pole.damping
    if fit is None:
        unknown = np.full(channels, np.nan)
        spread = np.append(pole.log_frequency_sd, np.zeros(channels))[:, None]
        return TrackedMode(*head, unknown, spread, 0.0, from_ground=pole.from_ground)
    largest = fit.shape[abs(fit.shape).argmax()]
    spread, shape_sd = fit.errors()
    spread[1:] /= largest
    return TrackedMode(
        *head,
        fit.shape / largest,
        spread,
        shape_sd / abs(largest),
        from_ground=pole.from_ground,
        quadrature=fit.quadrature / largest,
    )
