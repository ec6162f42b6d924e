"""The known modes, found in an earthquake with the ground's measured motion as its input."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product

import numpy as np

from afterquake.core.arrays import Complexes, Floats
from afterquake.core.mac import mac
from afterquake.core.mode import FUNDAMENTALS, Mode
from afterquake.oma.tracking.joint_fit import JointFit
from afterquake.oma.tracking.shapes import ShapeFit
from afterquake.oma.tracking.spectra import Spectra
from afterquake.oma.tracking.swaying import swaying_mode
from afterquake.oma.whittle import MOST_DAMPING

GROUP, MARGIN = 1.35, 1.3  # ratios of frequency: across the modes that share a band, and from them to its edges
FEWEST_BINS = 50
BY_FREQUENCY = 2.0  # the weight of log frequency in a mismatch, beside one less the MAC
WORST_MISMATCH, WORST_MIXED = 0.35, 0.6  # damage to one side mixes the shapes of the first modes
SAME_PLANE = 0.8  # MAC of a healthy shape with the nearest blend of two
WORST_SWAYING = 0.15  # such a mode is made as like the healthy one as it can be


def input_output_modes(spectra: Spectra, known: Sequence[Mode], starts: Floats) -> list[ShapeFit | None]:
    """One for each known mode, or None. Each is sought at its healthy frequency and at its start, in Hz."""
    from scipy.optimize import linear_sum_assignment  # a slow import, which ambient records do not need

    found: list[ShapeFit | None] = [None] * len(known)
    channels, floors = np.vstack([spectra.response, spectra.footing]), len(spectra.response)
    shapes = np.nan_to_num([mode.complex_shape for mode in known])
    sways = spectra.sways
    shapes /= np.linalg.norm(shapes, axis=1, keepdims=True) + 1e-300
    healthy = np.array([mode.frequency for mode in known])
    limits = np.where(np.arange(len(known)) < FUNDAMENTALS, WORST_MIXED, np.where(sways, WORST_SWAYING, WORST_MISMATCH))

    def margins(fits: list[ShapeFit]) -> Floats:
        """Known modes by fits: how far the mismatch is past its limit."""
        frequencies = np.array([fit.pole.frequency for fit in fits])
        distances = np.minimum(*(abs(np.log(frequencies / each[:, None])) for each in (healthy, starts)))
        unlike = 1 - mac(shapes[:, :floors].real, np.array([fit.shape[:floors] for fit in fits]))
        errors = [np.linalg.norm(fit.scatter) / 2 for fit in fits]
        return unlike + BY_FREQUENCY * distances + errors - limits[:, None]

    for rows, band in _bands(starts, spectra.frequencies):
        frequencies = spectra.frequencies[band]
        if not (fit := JointFit.of(frequencies, channels[:, band], spectra.ground[:, band])):
            continue
        twins = [shapes[pair, :floors].real for pair in np.argwhere(np.triu(spectra.close)) if set(pair) & set(rows)]
        if held := list(_held_modes(fit, frequencies, twins)):
            costs = np.minimum(margins(held), 0) * ~sways[:, None]
            for row, column in zip(*linear_sum_assignment(costs), strict=True):
                if row in rows and costs[row, column] < 0:
                    found[row] = held[column]
        for row in (row for row in rows if sways[row]):
            mode = swaying_mode(fit, shapes[row], floors, starts[row] * np.exp(1j * known[row].damping))
            # Far below a mode the floors follow the ground, much in a first mode's shape, and tell no frequency.
            sure = frequencies[0] < mode.pole.frequency < frequencies[-1] and not mode.pole.loose
            if sure and margins([mode])[row, 0] < 0:
                found[row] = mode
    return found


def _held_modes(fit: JointFit, frequencies: Floats, twins: list[Floats]) -> Iterator[ShapeFit]:
    """Those that the building would have if its footing could not sway. `twins` are pairs of healthy shapes."""
    roots = fit.roots
    rows = np.flatnonzero((np.angle(roots) > 0) & (np.angle(roots) < 0.9 * MOST_DAMPING))
    rows = rows[(frequencies[0] < abs(roots[rows])) & (abs(roots[rows]) < frequencies[-1])]
    blends = _blends(roots, fit.shapes, rows.tolist(), twins)
    for blend, shares in zip(blends[rows], (blends * np.linalg.inv(blends).T)[rows], strict=True):
        sd, errors = fit.mode_errors(shares, blend)
        shape = blend @ fit.shapes
        if not (found := ShapeFit.of_complex(shares @ roots, sd, shape, errors, 0 * shape, fit.shapes[:0])).pole.loose:
            yield found


def _blends(roots: Complexes, shapes: Complexes, rows: list[int], twins: list[Floats]) -> Complexes:
    """The slightest change turns two modes that lie under one peak, so their mixing is taken as it was when healthy."""
    blends, free = np.eye(len(roots), dtype=complex), set(rows)
    for healthy, pair in product(twins, map(list, combinations(rows, 2))):
        if free.issuperset(pair) and abs(np.log(abs(roots[pair[0]] / roots[pair[1]]))) < np.angle(roots[pair]).sum():
            found = shapes[pair, : healthy.shape[1]]
            blend = healthy @ np.linalg.pinv(found)
            if mac(blend @ found, healthy).diagonal().min() > SAME_PLANE:
                blends[np.ix_(pair, pair)] = blend
                free -= set(pair)
    return blends


def _bands(starts: Floats, frequencies: Floats) -> Iterator[tuple[list[int], slice]]:
    """Groups of neighbouring modes, each with the bins around it."""
    left = np.argsort(starts).tolist()
    while left:
        rows = [row for row in left if starts[row] < GROUP * starts[left[0]]]
        left = left[len(rows) :]
        middle, reach = np.sqrt(starts[rows[0]] * starts[rows[-1]]), MARGIN * np.sqrt(GROUP)
        first, last = np.searchsorted(frequencies, [middle / reach, middle * reach])
        first = max(first - max(FEWEST_BINS - (last - first), 0) // 2, 2)
        yield rows, slice(first, max(last, first + FEWEST_BINS))
