"""A building as its file describes it, in SI units."""

from dataclasses import dataclass, field
from typing import Literal

from afterquake.core.imported_model import ImportedModel

Axis = Literal["x", "y", "z"]
Direction = Literal["x", "y"]
LineKind = Literal["wall", "braced", "frame"]
DesignLevel = Literal["pre", "low", "moderate", "high"]
Demand = Literal["drift", "acceleration"]


@dataclass(frozen=True)
class Sensor:
    channel: str
    floor: int  # 0 is the base; floor n tops storey n
    axis: Axis = "x"  # the axis nearest to where the sensor points
    angle: float = 0.0  # degrees from that axis to the sensor, anticlockwise from above; 180 if reversed
    line: int | None = None
    position: tuple[float, float] | None = None
    scale: float | None = None


@dataclass(frozen=True)
class Section:
    area: float
    inertia: float


@dataclass(frozen=True)
class Frame:
    """A plane moment frame along x."""

    bay_widths: tuple[float, ...]
    elastic_modulus: float
    columns: tuple[Section, ...]  # one a storey
    beams: tuple[Section, ...]  # one a floor


@dataclass(frozen=True)
class LateralLine:
    """A line of lateral resistance."""

    name: str
    kind: LineKind
    direction: Direction
    offset: float  # across its direction, from the centre of mass: a line along x stands at y = offset
    storeys: tuple[int, int]  # the first and the last, counted from 1


@dataclass(frozen=True)
class Isolation:
    storey: int  # counted from 1
    travel_limit: float | None = None


@dataclass(frozen=True)
class Component:
    """Something that shaking may damage. It has either a FEMA P-58 `id` or a lognormal fragility of its own."""

    name: str
    storeys: tuple[int, int]  # the first and the last, counted from 1
    id: str | None = None
    demand: Demand | None = None
    medians: tuple[float, ...] = ()  # one a damage state, rising: drift ratios, or m/s2
    dispersions: tuple[float, ...] = ()  # one a damage state


@dataclass(frozen=True)
class Building:
    name: str
    storeys: int
    sensors: tuple[Sensor, ...]
    storey_heights: tuple[float, ...] | None = None
    floor_masses: tuple[float, ...] | None = None
    drift_limit: tuple[float, ...] | None = None  # one a storey, for both directions: see `drift_limit_along`
    acceleration_limit: float | None = None
    system: str | None = None
    floor_names: tuple[str, ...] | None = None  # from the base up
    temperature_channel: str | None = None
    units: str | None = None  # of records that state none
    sample_rate: float | None = None  # of records that state none
    frame: Frame | None = None
    x_azimuth: float | None = None  # where x points, in degrees clockwise from north
    synchronised: bool | None = None  # whether files with no times share one clock and start together, if stated
    outline: tuple[tuple[float, float], ...] | None = None  # the floors' corners in plan, from the centre of mass
    lateral: tuple[LateralLine, ...] = ()
    isolation: Isolation | None = None
    design_level: DesignLevel = "moderate"
    drift_limit_x: tuple[float, ...] | None = None
    drift_limit_y: tuple[float, ...] | None = None
    severe_drift_x: tuple[float, ...] | None = None
    severe_drift_y: tuple[float, ...] | None = None
    residual_limit: float | None = None
    components: tuple[Component, ...] = ()
    model: ImportedModel | None = None  # the engineer's own, in the building's axes
    length_units: str = field(default="m", compare=False)  # of its file, for lengths that are to be pasted there

    def drift_limit_along(self, direction: str) -> tuple[float, ...] | None:
        """Each storey's stated drift limit along "x" or "y", or None where the default applies."""
        return {"x": self.drift_limit_x, "y": self.drift_limit_y}[direction] or self.drift_limit

    def severe_drift_along(self, direction: str) -> tuple[float, ...] | None:
        """Each storey's stated severe drift along "x" or "y", or None where the default applies."""
        return {"x": self.severe_drift_x, "y": self.severe_drift_y}[direction]

    def floor_name(self, floor: int) -> str:
        if self.floor_names:
            return self.floor_names[floor]
        return "Base" if floor == 0 else "Roof" if floor == self.storeys else f"Floor {floor}"
