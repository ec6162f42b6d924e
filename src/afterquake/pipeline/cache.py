"""Sparing work on data that were met before: each new look at a live earthquake holds the same shaking."""

from collections.abc import Callable, Hashable
from hashlib import sha256
from typing import Any, TypeVar

import numpy as np

from afterquake.core.measurement import Measurement

Result = TypeVar("Result")
MOST_KEPT = 12


class Recall:
    """The latest results for one baseline. They are found by the samples themselves, so recalling changes none."""

    def __init__(self) -> None:
        self._results: dict[Hashable, Any] = {}

    def result(self, question: Hashable, part: Measurement, work: Callable[[], Result]) -> Result:
        """`work` must depend on nothing but the baseline, `question` and `part`."""
        samples = sha256(np.ascontiguousarray(part.acceleration).data).digest()
        key = question, part.sensors, part.sample_rate, part.synchronised, samples
        result: Result = self._results.pop(key) if key in self._results else work()
        self._results[key] = result
        if len(self._results) > MOST_KEPT:
            del self._results[next(iter(self._results))]
        return result
