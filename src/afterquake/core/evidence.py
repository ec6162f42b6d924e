"""What a method takes from a window, and what it concludes."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Literal

from afterquake.core.arrays import Arrays, Floats
from afterquake.core.plan import StoreyDetectability
from afterquake.core.problem import SensorProblem

Level = Literal["building", "storey", "member"]
LIKELY = 0.7  # the probability from which a member or a place, or a group of them, is named as damaged
POSSIBLE = 0.1  # and from which it is worth a visit


@dataclass(frozen=True, eq=False)
class Observation:
    """All that a method keeps of one window. Each method lays out the arrays as it likes."""

    features: Floats
    channels: tuple[str, ...]
    duration: float  # seconds
    amplitude: float  # RMS acceleration above the ground, m/s2
    time: float | None = None  # POSIX seconds of the window's first sample
    temperature: float | None = None
    details: Arrays = field(default_factory=dict)  # the features' uncertainty, and whatever else the method needs


@dataclass(frozen=True)
class StoreyLoss:
    storey: int
    through: int
    direction: str
    loss: float
    interval: tuple[float, float]
    damaged: bool

    @property
    def name(self) -> str:
        return f"Storey {self.storey}" if self.through == self.storey else f"Storeys {self.storey} to {self.through}"


@dataclass(frozen=True)
class MemberLoss:
    name: str
    loss: float
    interval: tuple[float, float]
    probability: float | None  # None from a method that gives none
    alike: tuple[str, ...] = ()
    kind: str = "column"
    storey: int = 0  # a beam belongs to the storey below it
    span: tuple[int, int] = (0, 0)  # the column lines that it joins, counted from 1

    @property
    def likely(self) -> bool:
        return self.interval[0] > 0 if self.probability is None else self.probability >= LIKELY


@dataclass(frozen=True)
class Place:
    """Where stiffness may have been lost. The foundation is storey 0."""

    storey: int
    direction: str
    side: str | None  # in plan: "+x", "-x", "+y" or "-y"; None for the whole storey, or if unknown
    line: str | None  # of the building file's lines of lateral resistance
    kind: str | None  # "wall", "braced", "frame" or "foundation"
    probability: float  # of a loss there
    loss: float  # if it is there: the share of the side's stiffness or, with no side, of the whole storey's
    interval: tuple[float, float]


@dataclass(frozen=True)
class Evidence:
    """A score against its threshold, with losses; or the reason why there is none."""

    score: float | None = None
    threshold: float | None = None
    detectable_loss: float | None = None
    storeys: tuple[StoreyLoss, ...] = ()
    members: tuple[MemberLoss, ...] = ()  # the most likely first
    cannot_say: str | None = None  # why the building cannot be cleared, and what would settle it
    provisional: str | None = None  # why a change can be no more than `inspect`, such as a baseline with no records
    confirmable: bool = False  # whether drift past the limit lifts `provisional`
    finding: str | None = None  # the change in words, where there are no losses to name
    sensors: tuple[SensorProblem, ...] = ()  # the faults that it allows for
    notes: tuple[str, ...] = ()  # sentences that qualify the losses; they join the reason
    places: tuple[Place, ...] = ()  # the most likely first; empty unless a change was found and could be placed
    detectable_storeys: tuple[StoreyDetectability, ...] = ()  # what each alone would have shown, if none did
    shapes_changed: bool = False  # as neither damage nor a known sensor fault explains

    @property
    def changed(self) -> bool:
        return self.score is not None and self.threshold is not None and self.score > self.threshold

    @property
    def level(self) -> Level:
        return "member" if self.members else "storey" if self.storeys else "building"


@dataclass(frozen=True)
class Scores:
    """An observation that a method has scored. All that is left is to set the scores against a threshold."""

    evidence: Callable[[float], Evidence]  # at a false-alarm rate; it costs little, and may be called many times
    sensors: tuple[SensorProblem, ...] = ()  # faults that only the method could see
