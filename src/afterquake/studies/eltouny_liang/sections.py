"""The frame's fibre sections, whose materials depend on temperature."""

from types import ModuleType

import numpy as np

COLUMN, BEAM = 1, 2
CORE, COVER, STEEL = 1, 2, 3
COLUMN_SIDE = 0.711
BEAM_DEPTH, BEAM_WIDTH = 0.610, 0.457
COVER_DEPTH = 0.0635
BAR_AREA = 645e-6
FIBRES = 6
TORSIONAL_STIFFNESS = 1e10


def concrete_strength(temperature: float) -> float:
    return 28e6 * (1 - 0.003125 * (temperature - 20))


def steel_modulus(temperature: float) -> float:
    return 1e9 * (206 - 0.04326 * temperature - 3.502e-5 * temperature**2 - 6.592e-8 * temperature**3)


def define_sections(ops: ModuleType, temperature: float) -> None:
    strength = concrete_strength(temperature)
    modulus = 4700e3 * np.sqrt(strength)
    softening = 0.14 * strength / 0.002
    for tag, peak in ((CORE, 1.3 * strength), (COVER, strength)):
        # Concrete02 takes no modulus: its initial slope is twice the peak stress over the peak strain.
        strain = 2 * peak / modulus
        crushed = 20 * strain if tag == CORE else 0.01
        ops.uniaxialMaterial("Concrete02", tag, -peak, -strain, -0.2 * peak, -crushed, 0.1, 0.14 * peak, softening)
    ops.uniaxialMaterial("Steel02", STEEL, 460e6, steel_modulus(temperature), 0.01, 18, 0.925, 0.15)
    _column(ops)
    _beam(ops)


def _column(ops: ModuleType) -> None:
    outer = COLUMN_SIDE / 2
    inner = outer - COVER_DEPTH
    ops.section("Fiber", COLUMN, "-GJ", TORSIONAL_STIFFNESS)
    ops.patch("rect", CORE, FIBRES, FIBRES, -inner, -inner, inner, inner)
    for near, far in ((-outer, -inner), (inner, outer)):
        ops.patch("rect", COVER, 1, FIBRES, near, -outer, far, outer)
        ops.patch("rect", COVER, FIBRES, 1, -inner, near, inner, far)
    for side in (-inner, inner):
        ops.layer("straight", STEEL, 8, BAR_AREA, side, -inner, side, inner)
        ops.layer("straight", STEEL, 3, BAR_AREA, -inner / 2, side, inner / 2, side)


def _beam(ops: ModuleType) -> None:
    """A rigid floor keeps a beam from bending sideways, so one concrete fibre across its width is exact."""
    outer = BEAM_DEPTH / 2
    inner = outer - COVER_DEPTH
    half_core = BEAM_WIDTH / 2 - COVER_DEPTH
    ops.section("Fiber", BEAM, "-GJ", TORSIONAL_STIFFNESS)
    ops.patch("rect", CORE, FIBRES, 1, -inner, -half_core, inner, half_core)
    ops.patch("rect", COVER, FIBRES, 1, -inner, -COVER_DEPTH, inner, COVER_DEPTH)
    for near, far in ((-outer, -inner), (inner, outer)):
        ops.patch("rect", COVER, 1, 1, near, -BEAM_WIDTH / 2, far, BEAM_WIDTH / 2)
    for height, bars in ((-inner, 6), (0.0, 2), (inner, 6)):
        ops.layer("straight", STEEL, 2, bars * BAR_AREA / 2, height, -half_core, height, half_core)
