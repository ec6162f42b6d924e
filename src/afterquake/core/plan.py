"""A layout of sensors, and what it can see."""

from dataclasses import asdict, dataclass
from typing import Any

from afterquake.core.building import Building


@dataclass(frozen=True)
class StoreyDetectability:
    storey: int
    direction: str
    smallest_loss: float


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

    def to_dict(self) -> dict[str, Any]:
        return {
            "building": self.building.name,
            "sensors": [
                {"channel": sensor.channel, "floor": sensor.floor, "direction": sensor.axis, "line": sensor.line}
                for sensor in self.building.sensors
            ],
            "storeys": [asdict(storey) for storey in self.storeys],
            "members": [asdict(member) for member in self.members],
            "assumptions": self.assumptions,
        }
