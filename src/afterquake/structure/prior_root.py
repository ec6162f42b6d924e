"""A root of the prior covariance of what `Model.adjusted` takes. Each column is a standard normal cause."""

from collections.abc import Iterable, Mapping

import numpy as np

from afterquake.core.arrays import Booleans, Floats
from afterquake.core.model import Model


class PriorRoot:
    """Most causes change one parameter alone. They come last, and are kept as a diagonal."""

    def __init__(self, model: Model, causes: Iterable[Mapping[str, Floats]]) -> None:
        """The causes are those of `priors.prior_causes`."""
        own, blocks = np.zeros(sum(model.parameter_counts.values()), np.float32), []
        for cause in causes:
            first = next(iter(cause.values()))
            block = np.zeros((len(own), *first.shape[1:]), np.float32)
            for name, sds in cause.items():
                model.named(block)[name][:] = sds
            if block.ndim == 1:
                own = np.hypot(own, block)
            else:
                blocks.append(block[:, block.any(0)])
        self.shared, self.own, self.alone = np.hstack(blocks), own, np.flatnonzero(own)
        self.count = self.shared.shape[1] + len(self.alone)
        self.sds = np.sqrt(np.vecdot(self.shared, self.shared) + own**2)

    def changes(self, causes: Floats) -> Floats:
        """Of the parameters. Both run along the last axis."""
        shared, own = np.split(causes.astype(np.float32), [self.shared.shape[1]], axis=-1)
        changes = (shared @ self.shared.T).astype(float)
        changes[..., self.alone] += own * self.own[self.alone]
        return changes

    def by_cause(self, slopes: Floats, parameters: Booleans) -> Floats:
        """From derivatives by these `parameters`, along the last axis. Nothing depends on the others."""
        rows = slopes.reshape(-1, slopes.shape[-1])
        own = rows.take(np.cumsum(parameters)[self.alone] - 1, 1) * (self.own * parameters)[self.alone]
        return np.hstack([rows @ self.shared[parameters], own]).reshape(*slopes.shape[:-1], self.count)
