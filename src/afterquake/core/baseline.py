"""What was learnt of the healthy building."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np

from afterquake.core.arrays import Arrays, Floats
from afterquake.core.building import Building
from afterquake.core.evidence import Observation
from afterquake.core.imported_model import ModelComparison
from afterquake.core.mode import FUNDAMENTALS, Mode
from afterquake.core.model import UpdatedModel
from afterquake.core.model_fit import ModelFit

ISOLATOR_BAND = 2.0  # times the first frequency: the isolators' modes lie below, and the structure's above


@dataclass(frozen=True, eq=False)
class Spectrum:
    """The mean power spectral density of the sensors above the ground, for drawing."""

    frequencies: Floats
    density: Floats


@dataclass(frozen=True, eq=False)
class Fit:
    """A method's summary of the healthy observations."""

    state: Arrays  # numbers and strings only: it is stored without pickling
    held_out_scores: Floats  # of healthy observations, each scored by a fit that had not seen it
    models: tuple[UpdatedModel, ...] = ()  # the peaks of the model's posterior, the most probable first


@dataclass(frozen=True, eq=False)
class HealthyRange:
    """What the healthy records showed, whatever the method. NaN stands for what they did not show."""

    lowest: Floats = field(default_factory=lambda: np.array(np.nan))  # of each mode's frequency
    highest: Floats = field(default_factory=lambda: np.array(np.nan))
    quietest: float = np.nan  # of the floors' ambient RMS, in m/s2
    loudest: float = np.nan


@dataclass(frozen=True, eq=False)
class Baseline:
    building: Building
    method: str
    modes: tuple[Mode, ...]  # healthy; shapes follow the building's sensors
    observations: Sequence[Observation]
    fit: Fit
    spectrum: Spectrum | None = None
    sources: tuple[str, ...] = ()  # a digest of each healthy window, so that none is learnt twice
    options: dict[str, int] = field(default_factory=dict)
    seconds: float = 0.0  # of healthy data
    healthy: HealthyRange = field(default_factory=HealthyRange)
    imported: ModelComparison | None = None  # the engineer's own model, beside the measured modes
    model_fit: ModelFit | None = None
    sensitivities: dict[str, float] = field(default_factory=dict)  # `Channel.sensitivity`, in the latest record

    @property
    def isolator_modes(self) -> int:
        """How many of the lowest modes are the isolators'. Those soften without harm, and are only roughly measured."""
        firsts = [mode.frequency for mode in self.modes[:FUNDAMENTALS]] if self.building.isolation else []
        return sum(frequency < ISOLATOR_BAND * firsts[0] for frequency in firsts)


def building_of(reference: Baseline | Building) -> Building:
    return reference.building if isinstance(reference, Baseline) else reference
