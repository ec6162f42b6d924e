"""What the pipeline hands to a method."""

from dataclasses import dataclass

from afterquake.core.arrays import Arrays, Floats
from afterquake.core.building import Building
from afterquake.core.evidence import Observation
from afterquake.core.measurement import Measurement
from afterquake.core.mode import TrackedMode
from afterquake.core.shaking import Event


@dataclass(frozen=True, eq=False)
class Segment:
    """The baseline's modes as found in one segment of a window. Shapes follow the building's sensors."""

    modes: tuple[TrackedMode | None, ...]
    amplitude: float  # RMS acceleration above the ground, m/s2
    shaken: bool  # during an earthquake, and not in ambient vibration


@dataclass(frozen=True, eq=False)
class Window:
    building: Building
    measurement: Measurement  # horizontal sensors that passed the checks, offsets removed, gaps set to zero
    amplitude: float  # RMS acceleration above the ground, m/s2
    event: Event | None = None  # the earthquake in it, if any
    segments: tuple[Segment, ...] = ()  # the latest first: what follows an earthquake, and then the earthquake
    # The second of a late change, or of shaking at the very end. Only what follows it counts.
    changed_at: float | None = None

    @property
    def modes(self) -> tuple[TrackedMode | None, ...]:
        return self.segments[0].modes if self.segments else ()

    def observation(self, features: Floats, details: Arrays | None = None) -> Observation:
        measurement = self.measurement
        time = measurement.time.timestamp() + measurement.start if measurement.time else None
        return Observation(
            features,
            measurement.channels,
            measurement.duration,
            self.amplitude,
            time,
            measurement.temperature,
            details or {},
        )
