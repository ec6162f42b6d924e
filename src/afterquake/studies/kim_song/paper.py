"""The case study as Kim & Song (2022) give it: the frame, the four tests and their tables (CC BY 4.0)."""

from dataclasses import dataclass

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.structure.example import FIVE_STOREY_FRAME

BUILDING = FIVE_STOREY_FRAME
STOREYS, LINES = 5, 6
DAMPING = 0.05
COLUMNS = tuple(f"C{line}-{storey}" for storey in range(1, STOREYS + 1) for line in range(1, LINES + 1))


@dataclass(frozen=True)
class Case:
    table: int
    earthquake: str
    damaged: tuple[str, ...]  # each has lost half of its stiffness
    printed: str  # the paper's mean losses in percent, from the first storey up

    @property
    def title(self) -> str:
        return f"Table {self.table}: {self.earthquake}, {', '.join(self.damaged)} at 50%"

    @property
    def truth(self) -> Floats:
        return 0.5 * np.isin(COLUMNS, self.damaged)

    @property
    def published(self) -> Floats:
        return np.array(self.printed.split(), float) / 100


ONE, THREE = ("C3-1",), ("C1-1", "C3-3", "C5-5")
SAMPLE_RATES = {"El Centro": 50.0, "Kobe": 100.0}
CASES = (
    Case(1, "El Centro", ONE, """
        50.9 53.0 60.7 54.2 50.2 48.2
        6.95 6.69 5.83 6.21 6.08 5.85
        1.35 1.95 2.28 2.52 2.68 2.72
        2.28 3.33 4.55 6.82 9.39 10.2
        12.0 15.2 19.6 23.2 25.1 25.7"""),
    Case(2, "El Centro", THREE, """
        35.7 19.0 9.96 6.93 5.61 5.26
        3.06 3.79 3.91 5.19 6.06 6.40
        2.75 8.18 26.0 12.9 7.56 6.61
        1.01 1.39 1.34 1.81 1.29 2.65
        9.61 26.0 46.4 61.1 69.4 69.1"""),
    Case(3, "Kobe", ONE, """
        55.7 55.9 61.7 56.9 53.7 52.2
        11.4 8.19 5.84 5.57 5.38 5.25
        11.0 3.75 1.85 1.56 1.24 1.13
        2.51 2.20 1.58 1.30 1.57 1.79
        57.5 44.5 26.3 10.3 6.40 5.77"""),
    Case(4, "Kobe", THREE, """
        44.7 24.5 15.3 12.9 12.1 11.9
        3.41 3.36 2.59 3.14 3.25 3.22
        21.9 25.7 35.5 16.3 8.58 7.17
        1.41 1.53 1.06 1.14 1.04 1.26
        53.4 48.1 46.6 51.8 59.1 56.7"""),
)  # fmt: skip
