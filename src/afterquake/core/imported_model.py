"""The engineer's own model, as any program can give it: its modes and masses, in SI units."""

from dataclasses import dataclass, field, replace
from typing import Any, Self

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.core.inputs import InputFile
from afterquake.core.model_fit import ModeFit
from afterquake.core.serialisation import TRANSIENT

MOTIONS = ("x", "y", "twist")
USUAL_GYRATION = 13.0  # m, of a floor

Motions = tuple[float, float, float]  # along x, along y, and in twist (anticlockwise from above)


@dataclass(frozen=True)
class ImportedMode:
    number: int  # as its program counts it
    period: float  # s
    mass_ratios: Motions | None = None  # its effective modal mass over the whole; from its shape, where it has one
    shape: tuple[Motions, ...] = ()  # at each floor's centre of mass, at any scale; empty if it has no sound one


@dataclass(frozen=True)
class ImportedModel:
    """Whatever is given for each floor runs from floor 1 up. A model with no modes is not used."""

    source: str  # the name of its file
    modes: tuple[ImportedMode, ...] = ()  # the longest period first
    masses: tuple[float, ...] | None = None  # kg
    inertias: tuple[float, ...] | None = None  # about the vertical through the centre of mass, kg m2
    centres: tuple[tuple[float, float], ...] | None = None  # of mass, in the model's own plan, m
    heights: tuple[float, ...] | None = None  # of the storey under each floor, m
    floor_names: tuple[str, ...] | None = None
    notes: tuple[str, ...] = ()  # what it lacks, and what of it is not used
    files: tuple[InputFile, ...] = field(default=(), compare=False, metadata=TRANSIENT)  # a baseline does without them

    @property
    def storeys(self) -> int | None:
        """None if it gives only periods."""
        lists = (self.masses, self.heights, self.floor_names, *(mode.shape for mode in self.modes))
        return next((len(each) for each in lists if each), None)

    def energies(self, mode: ImportedMode) -> Floats:
        """The shares of a mode's kinetic energy in `MOTIONS`: by its shape, else its mass ratios, else zero."""
        energies = np.array(mode.mass_ratios or (0.0, 0.0, 0.0))
        if mode.shape:
            masses = np.array(self.masses or [1.0] * len(mode.shape))
            weights = np.column_stack([masses, masses, self.inertias or masses * USUAL_GYRATION**2])
            energies = (weights * np.square(mode.shape)).sum(0)
        return energies / (energies.sum() or 1)

    def modes_along(self, motion: str) -> list[ImportedMode]:
        """Those that move most in one of `MOTIONS`."""
        shares = ((mode, self.energies(mode)) for mode in self.modes)
        return [mode for mode, share in shares if share.any() and MOTIONS[share.argmax()] == motion]

    def turned(self, angle: float) -> Self:
        """In axes from whose x its own lies at `angle`, in degrees anticlockwise from above."""
        cos, sin = np.round([np.cos(np.radians(angle)), np.sin(np.radians(angle))], 12)
        turn = np.array([[cos, sin, 0], [-sin, cos, 0], [0, 0, 1]])

        def times(values: Any, matrix: Floats) -> Any:
            return values and as_tuples(values @ matrix)

        modes = (
            replace(one, mass_ratios=times(one.mass_ratios, turn**2), shape=times(one.shape, turn))
            for one in self.modes
        )
        return replace(self, modes=tuple(modes), centres=times(self.centres, turn[:2, :2]))


@dataclass(frozen=True)
class ComparedMode(ModeFit):
    """A measured mode and the updated model's, with the imported model's own."""

    imported: float | None  # Hz
    imported_mac: float | None  # with the measured shape at the sensors


@dataclass(frozen=True)
class ModelComparison:
    source: str
    used: bool  # whether the updated model began as the imported one
    modes: tuple[ComparedMode, ...]
    notes: tuple[str, ...]

    @property
    def table(self) -> list[tuple[str, ...]]:
        """Its headings and rows as text."""
        rows: list[tuple[str, ...]] = [("Mode", "Measured, Hz", "Imported, Hz", "MAC", "Updated, Hz", "MAC")]
        for one in self.modes:
            values = one.measured, one.imported, one.imported_mac, one.frequency, one.mac
            rows.append((one.label, *("" if value is None else f"{value:.3f}" for value in values)))
        return rows

    @property
    def sentence(self) -> str:
        return f"The model {self.source} " + ("was updated to the measured modes." if self.used else "was not used.")


def as_tuples(values: Any) -> Any:
    """An array of one or two dimensions as a frozen value. None stays None."""
    if values is None:
        return None
    array = np.asarray(values, float)
    return tuple(map(tuple, array.tolist()) if array.ndim > 1 else array.tolist())
