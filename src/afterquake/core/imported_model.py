"""The engineer's own model, as any program can give it: its modes and masses, in SI units."""

from dataclasses import dataclass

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
    rounding: Motions = (0.0, 0.0, 0.0)  # the step to which the file rounds its shapes
    notes: tuple[str, ...] = ()  # what it lacks, and what of it is not used

    @property
    def storeys(self) -> int | None:
        """None if it gives only periods."""
        lists = (self.masses, self.heights, self.floor_names, *(mode.shape for mode in self.modes))
        return next((len(each) for each in lists if each), None)
