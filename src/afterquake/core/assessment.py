"""The answer for one window, with all that the report draws."""

from dataclasses import dataclass, field
from datetime import datetime
from typing import Any, Literal

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.core.baseline import Spectrum
from afterquake.core.building import Building
from afterquake.core.damage import DamageStates, Visit
from afterquake.core.evidence import LIKELY, Level, MemberLoss, Place, StoreyLoss
from afterquake.core.hazus import DAMAGE_STATES, Severity
from afterquake.core.imported_model import ModelComparison
from afterquake.core.inputs import InputFile
from afterquake.core.model_fit import ModelFit
from afterquake.core.problem import SensorProblem
from afterquake.core.serialisation import from_plain, to_plain
from afterquake.core.shaking import Drift, FloorAcceleration, FrequencyTrack, Shaking
from afterquake.core.stiffness import StiffnessHistory

Verdict = Literal["damaged", "inspect", "inconclusive", "no-damage-found"]
VERDICTS_WORST_FIRST: tuple[Verdict, ...] = ("damaged", "inspect", "inconclusive", "no-damage-found")
DEFAULT_FALSE_ALARM_RATE = 1 / 500
# The fields and properties that `assess --json` prints as they are.
PRINTED = (
    "record",
    "start",
    "end",
    "method",
    "level",
    "verdict",
    "reason",
    "severity",
    "next_step",
    "inspection",
    "score",
    "threshold",
    "time",
    "detectable_loss",
    "places",
    "storeys",
    "members",
    "accelerations",
    "damage_states",
    "components",
    "sensors",
    "changed_between",
    "unseen",
    "warnings",
)


@dataclass(frozen=True, eq=False)
class ModeChange:
    frequency: float
    frequency_sd: float
    damping: float
    change: float | None  # of frequency, as a share of the healthy one
    shape: Floats = field(default_factory=lambda: np.empty(0))  # at the building's sensors; NaN where one is not used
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
    stiffness: tuple[StiffnessHistory, ...] = ()
    spectrum: Spectrum | None = None
    healthy_spectrum: Spectrum | None = None
    healthy_seconds: float = 0.0
    changed_between: tuple[float, float] | None = None  # over sliding windows: seconds into the record
    unseen: tuple[str, ...] = ()  # a sentence for each thing that these data could not show
    warnings: tuple[str, ...] = ()
    failure: str | None = None  # the steps that could not be run
    false_alarm_rate: float = DEFAULT_FALSE_ALARM_RATE
    sample_rate: float | None = None  # Hz
    places: tuple[Place, ...] = ()  # the most likely first
    severity: Severity | None = None  # the structure's most likely state; None with no drifts or no `system`
    inspection: tuple[Visit, ...] = ()  # where to go first, first
    channel_peaks: dict[str, float] = field(default_factory=dict)  # m/s2, about each channel's mean
    inputs: tuple[InputFile, ...] = ()
    imported: ModelComparison | None = None  # the engineer's own model, beside the healthy modes
    model: ModelFit | None = None  # the baseline's

    @property
    def drifts(self) -> tuple[Drift, ...]:
        return self.shaking.drifts if self.shaking else ()

    @property
    def accelerations(self) -> tuple[FloorAcceleration, ...]:
        return self.shaking.accelerations if self.shaking else ()

    @property
    def damage_states(self) -> tuple[DamageStates, ...]:
        return self.shaking.damage_states if self.shaking else ()

    @property
    def components(self) -> tuple[DamageStates, ...]:
        return self.shaking.components if self.shaking else ()

    @property
    def changed(self) -> bool:
        return self.score is not None and self.threshold is not None and self.score > self.threshold

    @property
    def loss(self) -> float:
        """The greatest share of stiffness found lost anywhere; if it was not placed, the least that the modes imply."""
        if not self.changed:
            return 0.0
        placed = [
            *(place.loss for place in self.places if place.probability >= min(LIKELY, self.places[0].probability)),
            *(storey.loss for storey in self.storeys if storey.damaged),
            *(member.loss for member in self.members if member.likely),
        ]
        falls = [*(-(mode.change or 0.0) for mode in self.modes), *(track.drop for track in self.frequency_tracks)]
        return max(placed or [1 - (1 - max([0.0, *falls])) ** 2])

    def to_dict(self) -> dict[str, Any]:
        """The object that `assess --json` prints."""
        modal = ("frequency", "frequency_sd", "damping", "change")
        return {
            "building": self.building.name,
            **{name: to_plain(getattr(self, name)) for name in PRINTED},
            "drifts": self.shaking.drift_rows() if self.shaking else [],
            "modes": [{name: getattr(mode, name) for name in modal} for mode in self.modes],
            "shaking": self.shaking.to_dict() if self.shaking else None,
        }

    @classmethod
    def from_dict(cls, printed: dict[str, Any], building: Building) -> "Assessment":
        """The inverse of `to_dict`, of this version or an earlier one.

        What is only drawn, such as spectra and mode shapes, is not printed and so stays empty. `to_plain` and
        `from_plain` in `afterquake.core.serialisation` keep that too.

        Parameters
        ----------
        printed
            One object of `assess --json`.
        building
            The building that it names.
        """
        shaking = printed["shaking"] and printed | printed["shaking"]
        if shaking and any(row["peak"] is None for row in printed["drifts"]):
            shaking |= {"drifts": [], "displacements": printed["drifts"]}
        return from_plain(cls, printed | {"building": to_plain(building), "shaking": shaking})


def seriousness(assessment: Assessment) -> tuple[float, ...]:
    """A key that is greatest for the worst assessment: by verdict, severity and loss, and then by the shaking."""
    shaking = assessment.shaking
    # With no `system`, drift that is damage by itself stands where Hazus's extensive damage would.
    severity = assessment.severity or ("extensive" if shaking and shaking.severe else "none")
    return (
        -VERDICTS_WORST_FIRST.index(assessment.verdict),
        max(DAMAGE_STATES.index(severity), assessment.verdict == "damaged"),  # any damage is at least slight
        assessment.loss,
        *(shaking.gravity if shaking else ()),
    )
