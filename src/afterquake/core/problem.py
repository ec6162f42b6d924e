"""What can be wrong with a sensor."""

from dataclasses import dataclass
from typing import Literal

Problem = Literal[
    "missing", "flat", "clipped", "noise", "copied", "reversed", "turned", "swapped", "gain", "late", "gapped", "offset"
]


@dataclass(frozen=True)
class SensorProblem:
    channel: str
    problem: Problem
    detail: str  # a sentence: what was seen, and what it cost
    excluded: bool = True  # False where the channel was still used
