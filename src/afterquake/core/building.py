"""A building as its file describes it, in SI units."""

from dataclasses import dataclass
from typing import Literal

Axis = Literal["x", "y", "z"]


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
class Building:
    name: str
    storeys: int
    sensors: tuple[Sensor, ...]
    storey_heights: tuple[float, ...] | None = None
    floor_masses: tuple[float, ...] | None = None
    drift_limit: tuple[float, ...] | None = None  # one a storey
    acceleration_limit: float | None = None
    system: str | None = None
    floor_names: tuple[str, ...] | None = None  # from the base up
    temperature_channel: str | None = None
    units: str | None = None  # of records that state none
    sample_rate: float | None = None  # of records that state none
    frame: Frame | None = None

    def floor_name(self, floor: int) -> str:
        if self.floor_names:
            return self.floor_names[floor]
        return "Base" if floor == 0 else "Roof" if floor == self.storeys else f"Floor {floor}"
