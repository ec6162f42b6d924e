"""The answer for one window, with all that the report draws."""

from dataclasses import asdict, dataclass
from datetime import datetime
from typing import Any, Literal

from afterquake.core.arrays import Floats
from afterquake.core.baseline import Spectrum
from afterquake.core.building import Building
from afterquake.core.evidence import Level, MemberLoss, StoreyLoss
from afterquake.core.problem import SensorProblem
from afterquake.core.shaking import Drift, FloorAcceleration, FrequencyTrack, Shaking

Verdict = Literal["damaged", "inspect", "inconclusive", "no-damage-found"]
VERDICTS_WORST_FIRST: tuple[Verdict, ...] = ("damaged", "inspect", "inconclusive", "no-damage-found")
DEFAULT_FALSE_ALARM_RATE = 1 / 500


@dataclass(frozen=True, eq=False)
class ModeChange:
    frequency: float
    frequency_sd: float
    damping: float
    change: float | None  # of frequency, as a share of the healthy one
    shape: Floats  # follows the building's sensors; NaN where one was not used
    healthy_shape: Floats | None = None


@dataclass(frozen=True, eq=False)
class Assessment:
    building: Building
    record: str
    start: float
    end: float
    time: datetime | None
    method: str
    level: Level
    verdict: Verdict
    reason: str
    next_step: str
    score: float | None = None
    threshold: float | None = None
    detectable_loss: float | None = None
    modes: tuple[ModeChange, ...] = ()
    storeys: tuple[StoreyLoss, ...] = ()
    members: tuple[MemberLoss, ...] = ()  # the most likely first
    sensors: tuple[SensorProblem, ...] = ()
    shaking: Shaking | None = None
    frequency_tracks: tuple[FrequencyTrack, ...] = ()
    spectrum: Spectrum | None = None
    healthy_spectrum: Spectrum | None = None
    healthy_seconds: float = 0.0
    changed_between: tuple[float, float] | None = None  # over sliding windows: seconds into the record
    unseen: tuple[str, ...] = ()  # a sentence for each thing that these data could not show
    warnings: tuple[str, ...] = ()
    failure: str | None = None  # the steps that could not be run

    @property
    def drifts(self) -> tuple[Drift, ...]:
        return self.shaking.drifts if self.shaking else ()

    @property
    def accelerations(self) -> tuple[FloorAcceleration, ...]:
        return self.shaking.accelerations if self.shaking else ()

    def to_dict(self) -> dict[str, Any]:
        """The object that `assess --json` prints."""
        plain = ("record", "start", "end", "method", "level", "verdict", "reason", "next_step", "score", "threshold")
        return {
            "building": self.building.name,
            **{name: getattr(self, name) for name in plain},
            "time": self.time.isoformat().replace("+00:00", "Z") if self.time else None,
            "detectable_loss": self.detectable_loss,
            "modes": [
                {name: getattr(mode, name) for name in ("frequency", "frequency_sd", "damping", "change")}
                for mode in self.modes
            ],
            **{
                name: [_with_lists(asdict(row)) for row in getattr(self, name)]
                for name in ("storeys", "members", "drifts", "accelerations", "sensors")
            },
            "shaking": self.shaking.to_dict() if self.shaking else None,
            "changed_between": list(self.changed_between) if self.changed_between else None,
            "unseen": list(self.unseen),
            "warnings": list(self.warnings),
        }


def _with_lists(row: dict[str, Any]) -> dict[str, Any]:
    return {name: list(value) if isinstance(value, tuple) else value for name, value in row.items()}
