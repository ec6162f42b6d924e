"""Setting one reading against the healthy building."""

from dataclasses import replace

import numpy as np

from afterquake.core.arrays import Booleans, Floats, Integers
from afterquake.core.mode import FUNDAMENTALS
from afterquake.methods.modal.allowances import WEATHER, allowances_for
from afterquake.methods.modal.healthy import Healthy
from afterquake.methods.modal.modal_residual import SAME_SHAPE, Comparison
from afterquake.methods.modal.reading import Reading, covariance_of
from afterquake.oma.tracking.modal_filter import families_of, modal_filters, under_one_peak
from afterquake.oma.whittle import Pole
from afterquake.updating.sensitivity import unit_rows

MIXING = 0.03  # a shape takes in this much of another mode's, times its damping over their spacing
UNMEASURED_MIXING = 0.3
ALIASED_MIXING = 0.03  # and this much of every mode of its family, where too few sensors tell them apart
BLENDING_WIDTHS = 2.5
SLIDING_MIXING = 0.4
BLIND_MIXING, BLIND_FLOOR = 10.0, 0.06
OVERLAPPING = 0.2  # damping over spacing, from which a peak may be a whole half-width off
STRAY_CHANGE, STRAY_RATIO = 0.08, 5.0
FEWEST_TRUSTED = 3  # modes of each direction, however few the sensors
HIDDEN_FLOOR = 0.5  # as `BLIND_FLOOR`: the share of a shape's error that may lie in any direction
LEAK = 0.2  # of a neighbour, through a mode's filter
KEPT_SHAPE = 0.9  # MAC
WORST_SHAPE_ERROR = 0.35


def compare(reading: Reading, healthy: Healthy, learnt_shaken: bool, inflation: Floats) -> Comparison | None:
    """None where the reading shows none of the reliable modes. `inflation` multiplies each mode's covariance."""
    reliable = np.flatnonzero(healthy.reliable)
    logs = reading.table[reliable, 0]
    if not (found := np.isfinite(logs)).any():
        return None
    allowances, density = allowances_for(reading, healthy, learnt_shaken), healthy.density
    # Only earthquakes tell how frequencies go on with amplitude. A slope in ambient data is mostly noise.
    level = reading.amplitude if learnt_shaken and reading.shaken else np.clip(reading.amplitude, *healthy.amplitudes)
    covariates = healthy.covariates([replace(reading, amplitude=float(level))])
    variances = reading.frequency_variances[reliable] + allowances.each_mode**2
    regime = int(density.log_densities(logs[None], np.diag(variances) + allowances.common**2, covariates).argmax())
    expected = density.expected(covariates)[regime, 0]
    families = families_of(healthy.shapes[regime])
    found &= ~_strays(logs - expected, np.sqrt(variances), families)
    # A few sensors cannot tell the higher modes apart, and another load puts other peaks in their places.
    moving, kin = (healthy.used & (abs(healthy.shapes[regime]) > 0.05)).sum(1), families == families[:, None]
    watching, ranks = moving.max(initial=0), np.tril(kin).sum(1)
    found &= ranks <= max(FEWEST_TRUSTED, watching + 1)
    if not found.any():
        return None

    used = healthy.used & np.isfinite(reading.table[reliable, 1:])
    like, everywhere = np.zeros(reading.table[:, 1:].shape), np.zeros(reading.table[:, 1:].shape, bool)
    like[reliable], everywhere[reliable] = healthy.shapes[regime], used
    now, *errors = (values[reliable] for values in reading.aligned(like, everywhere))
    covariance = covariance_of(*errors)
    known = healthy.shapes[regime]  # a mode that this reading does not show still mixes with those that it does
    shapes = unit_rows(known * used)
    found &= ~_other_peaks(((now[:, 1:] * shapes).sum(1) ** 2), found & used.any(1))
    covariance[:, 1:, 1:] += healthy.shape_covariance / density.shares[regime]
    covariance *= inflation[reliable, None, None]
    spacing = abs(expected[:, None] - expected) + np.diag(np.full(len(expected), np.inf))
    # An earthquake that was not measured gives a rough pole, and so a shape whose error is less surely known.
    blind = reading.shaken & ~reading.from_ground[reliable]
    blur = MIXING * np.where(blind, BLIND_MIXING, allowances.inexperience) * healthy.damping
    # Frequencies that differ between earthquakes by more than weather does also slide within one, and blur its shapes.
    slopes = density.coefficients[regime, 1] * healthy.covariate_sds[0]
    sliding = np.maximum(np.sqrt(density.variation[regime].diagonal() + slopes**2) - WEATHER, 0) * learnt_shaken
    mixing = np.minimum(np.hypot(blur, SLIDING_MIXING * sliding * reading.shaken)[:, None] / spacing, 0.1)
    aliased = ranks > np.maximum(FEWEST_TRUSTED, moving[families] + 1)
    mixing = np.maximum(mixing, ALIASED_MIXING * (aliased[:, None] & kin & np.isfinite(spacing)))
    even = np.trace(covariance[:, 1:, 1:], 0, 1, 2) / np.maximum(used.sum(1), 1)
    np.einsum("mee->me", covariance)[:, 1:] += (blind * BLIND_FLOOR**2 * even)[:, None]
    # Among the higher modes lie others that are not known, and each load leaves its own trace of them in a shape.
    hidden = HIDDEN_FLOOR**2 * (reliable >= 2 * FUNDAMENTALS) * even
    covariance[:, 1:, 1:] += (known.T * mixing[:, None] ** 2) @ known
    used &= np.trace(covariance[:, 1:, 1:], 0, 1, 2)[:, None] < WORST_SHAPE_ERROR**2
    # The margin makes sure of every pair whose mixing the tracker took as it was.
    unmeasured = under_one_peak(np.exp(expected), healthy.damping, known, margin=1.3)
    # An earthquake may drive two near modes in step. If only one of them shows, it can be a blend of both.
    blended = reading.shaken & ~np.isfinite(logs) & (spacing < BLENDING_WIDTHS * healthy.damping)
    covariance[:, 1:, 1:] += (known.T * (unmeasured | blended)[:, None]) @ known * UNMEASURED_MIXING**2
    covariance[:, 0, 0] += (UNMEASURED_MIXING * np.where(blended, spacing, 0).max(1)) ** 2

    # With fewer sensors than modes no filter can part them, and another load lets a neighbour pull at a frequency.
    gaps = np.where(kin, spacing, np.inf)
    crowded = (watching <= np.bincount(families).max() / 2) & _unparted(known, np.exp(expected), healthy.damping, gaps)
    overlap = np.minimum(healthy.damping / gaps.min(1) / OVERLAPPING, 1)
    covariance[:, 0, 0] += crowded * (allowances.inexperience * healthy.damping * overlap**2) ** 2

    design = np.append(1, covariates[0])
    leverage = design @ density.leverage[regime] @ design
    covariance[:, 0, 0] += allowances.each_mode**2 + leverage * healthy.frequency_variances
    # Without the temperature, its effect is one more kind of variation.
    by_temperature = density.coefficients[regime, 2] * healthy.covariate_sds[1] * (reading.temperature is None)
    # A building can be much stiffer than it was (frost), and that must not count against damage.
    risen = max(np.median((logs - expected)[found]), 0)
    drift = density.variation[regime] * (1 + leverage) + np.outer(by_temperature, by_temperature)
    drift += allowances.common**2
    healthy_table = np.column_stack([expected, shapes])
    return Comparison(
        reliable[found],
        now[found],
        healthy_table[found],
        used[found],
        covariance[found],
        drift[found][:, found],
        allowances,
        risen,
        (crowded | (reading.shaken and not learnt_shaken))[found],
        hidden[found],
    )


def _unparted(shapes: Floats, frequencies: Floats, damping: Floats, gaps: Floats) -> Booleans:
    """The modes that share a peak with one of their four nearest others, or whose modal filter lets one through."""
    filters = modal_filters(shapes, list(map(Pole, frequencies, damping)))
    mingled = (abs(filters @ shapes.T) > LEAK) | (gaps < BLENDING_WIDTHS * damping[:, None]) | ~shapes.any(1)
    return np.asarray(np.take_along_axis(mingled, gaps.argsort(1)[:, :4], 1).any(1) | ~shapes.any(1))


def _other_peaks(macs: Floats, shaped: Booleans) -> Booleans:
    """No damage changes one higher mode's shape past recognition and leaves most others as they were."""
    unlike = shaped & (macs < SAME_SHAPE) & (np.arange(len(macs)) >= FUNDAMENTALS)
    return unlike & bool(shaped.any() and np.median(macs[shaped]) > KEPT_SHAPE)


def _strays(changes: Floats, sds: Floats, families: Integers) -> Booleans:
    """No damage moves a higher mode far and leaves the first: such a mode was mistaken for another peak."""
    lowest = (np.isfinite(changes) & (families == families[:, None])).argmax(axis=1)
    return abs(changes) > STRAY_CHANGE + STRAY_RATIO * (abs(changes) + sds)[lowest]
