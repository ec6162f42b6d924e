"""A first pass over a record: which channels to identify from, and how its loading swells and fades."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass

import numpy as np

from afterquake.core.arrays import Booleans, Floats
from afterquake.oma.bursts import power_envelope, step_powers
from afterquake.oma.rates import BRIDGED_SAMPLES
from afterquake.signals.gaps import bridge_gaps

LEAST_SHARED = 0.5  # of the best channel's samples
MOST_LOOKED_AT = 2**13  # samples of each stretch
ENVELOPE_CHANNELS = 8

# Each call goes through a record's stretches again. Each is channels by samples: the responses, then any of the ground.
Stretches = Callable[[], Iterable[Floats]]


@dataclass(frozen=True, eq=False)
class Survey:
    stretches: Stretches
    scales: Floats  # each channel's RMS; NaN for one that is left out
    outputs: int  # how many of the channels in use are responses
    samples: int  # that the channels in use share
    powers: Floats  # the `power_envelope`, stretches by pieces
    fullest: tuple[int, Floats]  # the stretch with the most samples, and its number

    def scaled(self) -> Iterator[tuple[int, Floats]]:
        """Each stretch with its number, the fullest first: the channels in use, over their RMS."""
        yield self.fullest[0], self._scaled(self.fullest[1])
        for number, stretch in enumerate(self.stretches() if len(self.powers) > 1 else ()):
            if number != self.fullest[0]:
                yield number, self._scaled(stretch)

    def _scaled(self, stretch: Floats) -> Floats:
        used = np.isfinite(self.scales)
        kept = stretch[used].astype(float, copy=False)
        kept /= self.scales[used, None]
        return kept


def surveyed(stretches: Stretches, responses: int) -> Survey:
    """Leave out each channel that is flat, or whose gaps would cost the others most of the record.

    Parameters
    ----------
    stretches : Stretches
        At least one, with NaN for a gap.
    responses : int
        How many of the channels are responses.
    """
    watched = slice(0, responses, 1 + responses // ENVELOPE_CHANNELS)
    variances, present, powers, counts = [], [], [], []
    for number, stretch in enumerate(stretches()):
        stride = 1 + stretch.shape[1] // MOST_LOOKED_AT
        variances.append([_variance(row[::stride]) for row in stretch])
        present.append(np.isfinite(bridge_gaps(stretch, BRIDGED_SAMPLES)[:, ::stride]))
        powers.append(step_powers(stretch[watched]))
        counts.append(np.count_nonzero(np.isfinite(stretch), axis=1))
        if counts[-1].sum() > max((each.sum() for each in counts[:-1]), default=-1):
            fullest = number, stretch
    scales = np.sqrt(np.mean(variances, axis=0))
    used = _sharing(np.hstack(present) & (scales > 0)[:, None])
    samples = int(np.array(counts)[:, used].min(axis=1).sum()) if used.any() else 0
    envelope = power_envelope(np.stack(powers, axis=1)[used[watched]])
    return Survey(stretches, np.where(used, scales, np.nan), int(used[:responses].sum()), samples, envelope, fullest)


def _variance(row: Floats) -> float:
    finite = row[np.isfinite(row)]
    return float(finite.var(dtype=float)) if len(finite) and finite.min() < finite.max() else 0.0


def _sharing(present: Booleans) -> Booleans:
    """From the fullest channel down, those that leave enough samples in common."""
    counts = np.count_nonzero(present, axis=1)
    used, shared = np.zeros(len(present), bool), np.ones_like(present[0])
    for row in np.argsort(-counts, kind="stable"):
        if counts[row] and np.count_nonzero(shared & present[row]) >= LEAST_SHARED * counts.max():
            used[row] = True
            shared &= present[row]
    return used
