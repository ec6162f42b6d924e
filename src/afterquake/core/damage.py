"""Graded damage: the chance of each damage state, and the places to inspect."""

from dataclasses import dataclass

from afterquake.core.hazus import DAMAGE_STATES, Severity
from afterquake.core.words import run_name

# The names of Hazus's three fragilities.
STRUCTURE, DRIFT_CONTENTS, ACCELERATION_CONTENTS = "Structure", "Partitions and cladding", "Ceilings and equipment"


@dataclass(frozen=True)
class DamageStates:
    """What the shaking is likely to have done to one kind of thing in one storey."""

    name: str
    storey: int
    direction: str | None  # None for a component that is shaken by both directions together
    probabilities: tuple[float, ...]  # of reaching at least each state, from the slightest

    @property
    def shares(self) -> tuple[float, ...]:
        """The probability of no damage, and then of each state exactly."""
        at_least = (1.0, *self.probabilities)
        return tuple(this - worse for this, worse in zip(at_least, (*self.probabilities, 0.0), strict=True))

    @property
    def most_likely(self) -> int:
        """The state's number; 0 is no damage."""
        return self.shares.index(max(self.shares))

    @property
    def hazus_state(self) -> Severity:
        """The name of the most likely state, where the states are Hazus's four."""
        return DAMAGE_STATES[self.most_likely]


@dataclass(frozen=True)
class Visit:
    """One entry of the inspection list."""

    storey: int  # 0 is the foundation
    through: int  # the last storey, where the sensors cannot tell several apart
    side: str | None  # in plan: "+x", "-x", "+y" or "-y"
    look_for: str
    probability: float | None  # of finding damage there; None from a method that gives none
    why: str  # what was measured
    structural: bool = True
    member: str | None = None

    @property
    def name(self) -> str:
        return run_name(self.storey, self.through)
