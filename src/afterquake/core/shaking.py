"""What an earthquake did to the ground and the building."""

from dataclasses import dataclass, field, fields
from typing import Any

from afterquake.core.arrays import Floats
from afterquake.core.damage import DamageStates
from afterquake.core.demands import Diaphragm, History, Interval, LineDrift, StoreyDisplacement, Travel
from afterquake.core.serialisation import TRANSIENT, to_plain

# RMS accelerations, in m/s2.
FAINTEST_RMS = 0.002  # less is not taken for an earthquake's start, however quiet the night
FELT_RMS = 0.02  # even at a period of 10 s, less sways a tower by a small part of its limit
STILL_GROUND = 0.04  # of the floors' motion: no earthquake is amplified so much


@dataclass(frozen=True)
class Event:
    """Where the earthquake lies, in seconds after the window's first sample."""

    onset: float  # the quiet before it ends here
    strong_end: float  # the coda starts here
    end: float  # the motion is back near the background, or the window ends
    steady: bool = False  # no burst: steady vibration, strong enough that its drift has to be measured
    last_shock: float = 0.0  # the last of its shocks starts here


@dataclass(frozen=True)
class Drift:
    """A storey's peak drift, on its worst line in plan. Intervals hold the truth 90 times in 100."""

    storey: int
    direction: str
    peak: float  # ratio to the storey's height
    interpolated: bool
    limit: float
    damage_state: str | None = None  # the most likely of Hazus's, where the building names its system
    upper: float | None = None  # the top of `interval`
    torsion: bool = False  # the peak is that of the worse edge of the plan, and not of its centre
    inelastic: bool = False  # the floors around it did not move elastically, so plastic drift was fitted
    interval: Interval | None = None
    side: str | None = None  # of the worst line: "+x", "-x", "+y" or "-y"; None for the centre, or if all are alike
    displacement: float | None = None  # the peak, in metres
    net: float | None = None  # the peak without the foundation's rocking, where vertical sensors measure it
    net_interval: Interval | None = None
    residual: float | None = None  # the size of the drift that stayed, where the record resolves it
    residual_interval: Interval | None = None

    @property
    def demand(self) -> float:
        """The drift that limits apply to."""
        return self.peak if self.net is None else self.net

    @property
    def demand_interval(self) -> Interval:
        return self.net_interval or self.interval or (self.peak, self.upper or self.peak)


@dataclass(frozen=True)
class FloorAcceleration:
    floor: int
    direction: str
    peak: float
    interpolated: bool = False
    interval: Interval | None = None


@dataclass(frozen=True, eq=False)
class ResponseSpectrum:
    """Pseudo-acceleration at 5% damping, in m/s2. Floor 0 is the ground."""

    floor: int
    direction: str
    periods: Floats
    accelerations: Floats


@dataclass(frozen=True)
class GroundMotion:
    direction: str
    peak_acceleration: float  # m/s2
    peak_velocity: float  # m/s
    cumulative_absolute_velocity: float  # m/s
    arias_intensity: float  # m/s
    significant_duration: float  # seconds from 5% to 95% of the Arias intensity


@dataclass(frozen=True, eq=False)
class Shaking:
    event: Event
    accelerations: tuple[FloorAcceleration, ...] = ()
    drifts: tuple[Drift, ...] = ()
    exceeded: tuple[str, ...] = ()  # a sentence for each kind of limit that was passed, the gravest first
    unmeasured: str | None = None  # why strong shaking was not recorded or measured in full, and the remedy
    ground: tuple[GroundMotion, ...] = ()
    spectra: tuple[ResponseSpectrum, ...] = ()
    drift_band: tuple[float, float] | None = None  # Hz, in which displacement was measured
    notes: tuple[str, ...] = ()  # sentences that qualify the figures and change no verdict
    displacements: tuple[StoreyDisplacement, ...] = ()  # in place of `drifts`, where storey heights are not known
    lines: tuple[LineDrift, ...] = ()
    diaphragms: tuple[Diaphragm, ...] = ()
    travel: Travel | None = None
    histories: tuple[History, ...] = ()  # for drawing: thinned to a few hundred points that keep their peaks
    whole_histories: tuple[History, ...] = field(default=(), repr=False, metadata=TRANSIENT)
    damage_states: tuple[DamageStates, ...] = ()  # Hazus's, of the structure and of typical contents
    components: tuple[DamageStates, ...] = ()  # of those that the building file lists
    severe: tuple[str, ...] = ()  # the sentences of `exceeded` that are damage, whatever the stiffness shows
    hazards: tuple[str, ...] = ()  # sentences on harm to contents; those that decide a verdict are in `exceeded` too

    @property
    def drift_share(self) -> float:
        """The greatest drift, as a share of its limit."""
        return max((drift.demand / drift.limit for drift in self.drifts), default=0.0)

    @property
    def drift_past_limit(self) -> bool:
        return self.drift_share > 1

    @property
    def gravity(self) -> tuple[float, ...]:
        """Orders shakings as their verdicts would: damage, a limit passed, drift that is unknown, and then size."""
        drift, peak = self.drift_share, max((floor.peak for floor in self.accelerations), default=0.0)
        return bool(self.severe), bool(self.exceeded), bool(self.unmeasured) and not self.exceeded, drift, peak

    def drift_rows(self) -> list[dict[str, Any]]:
        """The drifts as `assess --json` prints them. With no storey heights, all but the displacements are null."""
        unknown = dict.fromkeys(each.name for each in fields(Drift))
        return [unknown | to_plain(row) for row in self.drifts or self.displacements]

    def to_dict(self) -> dict[str, Any]:
        """What `assess --json` adds to the drifts and accelerations."""
        return {
            "event": dict(vars(self.event)),
            "ground": [dict(vars(motion)) for motion in self.ground],
            "spectra": [
                vars(spectrum) | {name: getattr(spectrum, name).tolist() for name in ("periods", "accelerations")}
                for spectrum in self.spectra
            ],
            "drift_band": list(self.drift_band) if self.drift_band else None,
            "exceeded": list(self.exceeded),
            "unmeasured": self.unmeasured,
            "notes": list(self.notes),
            **{name: to_plain(getattr(self, name)) for name in ("lines", "diaphragms", "travel", "severe", "hazards")},
        }


@dataclass(frozen=True, eq=False)
class FrequencyTrack:
    """The first sway frequency through an earthquake record."""

    direction: str
    times: Floats  # seconds after the window's first sample
    frequencies: Floats
    before: float
    lowest: float
    coda: float
    smallest_drop: float  # from before to the coda, that is beyond doubt and passing softening
    detectable_drop: float  # that would have shown 95 times in 100; 1 if the record starts too late to tell

    @property
    def drop(self) -> float:
        return 1 - self.coda / self.before

    @property
    def lasting_drop(self) -> bool:
        return self.drop > self.smallest_drop
