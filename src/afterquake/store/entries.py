"""What a store tells of buildings, events and files. The JSON API gives these as they are."""

from dataclasses import dataclass
from datetime import datetime
from typing import Any, Literal

from afterquake.core.assessment import Verdict


@dataclass(frozen=True)
class BuildingStatus:
    """`verdict` is the worse of `standing`, which lasts until it is cleared, and what the newest data show.

    It is no all-clear while there are `faults`, which say what was due from the building and has not been judged.
    `verdict_since` is the time of the data that gave it, which for an all-clear is no later than when they came.
    `loss` is the stiffness lost by the standing verdict.
    """

    id: int
    name: str
    verdict: Verdict | None
    reason: str
    standing: Verdict | None
    standing_since: datetime | None
    source: str
    data: Literal["live", "waiting", "stale", "unwatched", "retired"]
    heard_at: datetime | None
    assessed_through: datetime | None
    last_event: datetime | None
    sensor_problems: int
    assessment: int | None
    verdict_since: datetime | None
    severity: str | None
    loss: float | None
    faults: list[str]


@dataclass(frozen=True)
class StoredEvent:
    """An earthquake. In `change`, `own` is what it did and `total` is the change since the baseline."""

    id: int
    building: str
    onset: datetime
    stage: Literal["shaking", "interim", "cut", "final"]
    verdict: Verdict | None
    reason: str | None
    peak_acceleration: float
    peak_ground_acceleration: float | None
    peak_drift: float | None
    accelerations: list[dict[str, Any]]
    drifts: list[dict[str, Any]]
    change: dict[str, list[dict[str, Any]]] | None
    recognised_at: datetime
    stored_at: datetime
    assessment: int | None
    attachments: list[str]


@dataclass(frozen=True)
class SkippedFile:
    building: str
    name: str
    taken_at: datetime
    error: str


@dataclass(frozen=True)
class Clearance:
    """Who lifted a verdict, and when. `verdict` is the one that stood."""

    building: str
    cleared_at: datetime
    by: str | None
    verdict: Verdict | None
    note: str


@dataclass(frozen=True)
class Health:
    """`unjudged` counts the buildings from which something was due that has not been judged."""

    status: Literal["ok", "degraded"]
    buildings: int
    stale: int
    unwatched: int
    unsent_alerts: int
    unjudged: int
