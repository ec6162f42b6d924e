"""What an earthquake did to the ground and the building."""

from dataclasses import dataclass

from afterquake.nouns.arrays import Floats


@dataclass(frozen=True)
class Event:
    """Where the earthquake lies, in seconds after the window's first sample."""

    onset: float  # the quiet before it ends here
    strong_end: float  # the coda starts here
    end: float  # the motion is back near the background, or the window ends


@dataclass(frozen=True)
class Drift:
    storey: int
    direction: str
    peak: float  # ratio to the storey's height
    interpolated: bool
    limit: float
    damage_state: str | None = None  # Hazus's, where the building names its system


@dataclass(frozen=True)
class FloorAcceleration:
    floor: int
    direction: str
    peak: float


@dataclass(frozen=True, eq=False)
class Shaking:
    event: Event
    accelerations: tuple[FloorAcceleration, ...] = ()
    drifts: tuple[Drift, ...] = ()
    exceeded: tuple[str, ...] = ()  # a sentence for each kind of limit that was passed, the gravest first
    unmeasured: str | None = (
        None  # set when the shaking was strong and its drift could not be measured: why, and the remedy
    )

    @property
    def drift_past_limit(self) -> bool:
        return any(drift.peak > drift.limit for drift in self.drifts)


@dataclass(frozen=True, eq=False)
class FrequencyTrack:
    """The first sway frequency through an earthquake record."""

    direction: str
    times: Floats  # seconds after the window's first sample
    frequencies: Floats
    before: float
    lowest: float
    coda: float
    lasting_drop: bool  # large, beyond its own uncertainty, and still there in the coda
