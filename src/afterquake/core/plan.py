"""A layout of sensors, and what it can see."""

from dataclasses import asdict, dataclass
from typing import Any

from afterquake.core.building import Building, Sensor


@dataclass(frozen=True)
class StoreyDetectability:
    storey: int
    direction: str
    smallest_loss: float
    smallest_side_loss: float | None = None  # of one side's stiffness, on the side that shows less; None in a plane


@dataclass(frozen=True)
class MemberDetectability:
    name: str
    smallest_loss: float


@dataclass(frozen=True)
class Plan:
    building: Building  # with the layout's sensors
    storeys: tuple[StoreyDetectability, ...]
    members: tuple[MemberDetectability, ...]
    assumptions: str
    next_sensor: Sensor | None = None  # the one that would add most; None where every spot has one

    def to_dict(self) -> dict[str, Any]:
        """As `plan --json` prints it. Positions are in metres."""
        return {
            "building": self.building.name,
            "sensors": [_described(sensor) for sensor in self.building.sensors],
            "storeys": [asdict(storey) for storey in self.storeys],
            "members": [asdict(member) for member in self.members],
            "assumptions": self.assumptions,
            "next_sensor": self.next_sensor and _described(self.next_sensor),
        }


def _described(sensor: Sensor) -> dict[str, Any]:
    place = {"floor": sensor.floor, "direction": sensor.axis, "line": sensor.line}
    return {"channel": sensor.channel, **place, "position": sensor.position and list(sensor.position)}
