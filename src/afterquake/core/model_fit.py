"""How well the updated model fits the healthy building, and what follows for placing damage."""

from dataclasses import dataclass


@dataclass(frozen=True)
class ModeFit:
    label: str  # the model's own mode, such as "y2"; empty where it has none like the measured one
    measured: float  # Hz
    frequency: float | None  # the model's, in Hz
    mac: float | None


@dataclass(frozen=True)
class ModelFit:
    form: str  # the most probable kind of structure, in words
    probability: float
    modes: tuple[ModeFit, ...]
    notes: tuple[str, ...]  # the commissioning note, a sentence each
