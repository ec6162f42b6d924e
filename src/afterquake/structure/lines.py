"""Lines of lateral resistance between rigid floors.

A line is a Timoshenko cantilever, whose slope is restrained at each floor by beams. The beams stand on columns that
stretch, so that the floors tilt. Its proportions span walls, braced bays, moment frames and dual systems (Stafford
Smith and Coull 1991, "Tall Building Structures").
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.core.building import Building, Direction
from afterquake.core.model import Dof, Model, Motion, Part
from afterquake.structure import priors
from afterquake.structure.assembly import Assembly, Combination, Spring
from afterquake.structure.layout import (
    ACROSS,
    floor_masses,
    half_widths,
    lever_arm,
    radius_of_gyration,
    side_of,
    storey_heights,
)

SLOPE: dict[str, Motion] = {"x": "slope x", "y": "slope y"}


@dataclass(frozen=True)
class Line:
    name: str
    kind: str  # "wall", "braced" or "frame"; or "storey", a stack of springs that does not bend
    offset: float  # across its direction, m
    storeys: Sequence[int]  # with no gap, if it bends
    share: float  # of its direction's stiffness


def lines_along(building: Building, direction: Direction, kind: str, twisting: bool) -> list[Line]:
    """The stated lines, with a weak one for all else that resists. With none stated, one of this kind at each side."""
    everywhere = range(1, building.storeys + 1)
    if not (stated := [line for line in building.lateral if line.direction == direction]):
        inferred = priors.INFERRED_LINES.get(kind, [("", kind, priors.LINE_OFFSET, 1.0)])
        inferred = inferred if twisting else [("", "wall" if kind == "dual" else kind, 0.0, 1.0)]
        return [line for pair in inferred for line in _pair(building, direction, twisting, *pair)]
    total = sum(priors.KIND_STIFFNESS[line.kind] for line in stated)
    lines = [
        Line(line.name, line.kind, line.offset, range(line.storeys[0], line.storeys[1] + 1), share / total)
        for line, share in ((line, priors.KIND_STIFFNESS[line.kind]) for line in stated)
    ]
    # A storey stands up, so something that was not listed resists where the list leaves it, or one side of it, bare.
    unlisted = []
    for other in _pair(building, direction, twisting, " unlisted", "storey", priors.LINE_OFFSET, priors.UNLISTED_SHARE):
        held = [
            line.storeys
            for line in lines
            if line.offset * other.offset >= 0 or not side_of(building, direction, line.offset)
        ]
        if bare := sorted(set(everywhere).difference(*held)):
            unlisted.append(replace(other, storeys=bare))
    return [*lines, *unlisted, Line(direction, "storey", 0.0, everywhere, priors.UNSTATED_SHARE)]


def basement_walls(
    building: Building, direction: Direction, within: list[Line], depth: int, twisting: bool
) -> list[Line]:
    """Round the lowest `depth` storeys. They hold the floors, and leave the lines `within` them free to turn."""
    if not depth:
        return []
    inner = sum(_stiffness(building, line)["shear"][0] for line in within) * storey_heights(building).mean()
    share = priors.BASEMENT_STIFFNESS * inner / shear_rigidity(building)
    walls = _pair(building, direction, twisting, " basement", "storey", 1.0, share)
    return [replace(wall, storeys=range(1, depth + 1)) for wall in walls]


def _pair(
    building: Building, direction: Direction, twisting: bool, name: str, kind: str, offset: float, share: float
) -> list[Line]:
    """A line on each side, `offset` of the way to the edge. Floors that do not twist need only one, at the centre."""
    across, everywhere = ACROSS[direction], range(1, building.storeys + 1)
    reach = offset * half_widths(building)[across]
    sides = {f"-{across}": -reach, f"+{across}": reach} if twisting else {"": 0.0}
    return [Line(f"{direction}{side}{name}", kind, at, everywhere, share / len(sides)) for side, at in sides.items()]


def add_lines(assembly: Assembly, building: Building, direction: Direction, lines: list[Line], isolated: int) -> None:
    """Add one direction's lines. `isolated` is the storey that stands on isolators, or 0."""
    heights, slope = storey_heights(building), SLOPE[direction]
    tilts = [Dof(floor, slope) for floor in range(building.storeys + 1)]
    isolators = sum(line.share for line in lines if isolated in line.storeys)
    for line in lines:
        stiffness = _stiffness(building, line)
        arm = lever_arm(direction, line.offset)
        side = side_of(building, direction, line.offset)
        slopes = [tilts[0], *(Dof(floor, slope, line.name) for floor in range(1, building.storeys + 1))]
        if line.kind == "storey":
            slopes = tilts[:1] * len(slopes)
        else:
            foot = line.storeys[0] - 1
            assembly.massless += slopes[foot + 1 : line.storeys[-1] + 1]
            # A line that starts above the base is built into that floor, unless it carries on a lower length.
            if not any(other.name == line.name and foot in other.storeys for other in lines):
                slopes[foot] = tilts[foot]
        for storey in line.storeys:
            low, high, height = slopes[storey - 1], slopes[storey], heights[storey - 1]
            drift = {Dof(storey, direction): 1.0, Dof(storey - 1, direction): -1.0}
            drift |= {Dof(storey, "twist"): arm, Dof(storey - 1, "twist"): -arm}
            drift |= {low: -height} if low == high else {low: -height / 2, high: -height / 2}
            deformations: dict[str, Combination] = {
                "shear": drift,
                "bending": {high: 1, low: -1},
                "restraint": {high: 1, tilts[storey]: -1},
            }
            for action, values in stiffness.items():
                spring: Spring = values[storey - 1], deformations[action]
                kind, exposure = line.kind, min(4 * line.share, 1)
                if storey == isolated and building.isolation:
                    kind, exposure = "isolator", 0.0
                if storey == isolated and action == "shear":
                    spring = line.share / isolators * isolator_stiffness(building), drift
                name = _name(line, storey) + f" {action}" * (action != "shear")
                assembly.parts[Part(name, kind, storey, direction, exposure, None, line.name, side, action)] = [spring]
    if any(line.kind != "storey" for line in lines):
        assembly.massless += tilts[1:]
        rigidity = shear_rigidity(building) * priors.taper(heights) * priors.overturning_length(heights.sum()) ** 2
        for storey, height in enumerate(heights, 1):
            part = Part(f"S{storey}{direction} overturning", "columns", storey, direction, 0.0, action="overturning")
            assembly.parts[part] = [(rigidity[storey - 1] / height, {tilts[storey]: 1, tilts[storey - 1]: -1})]


def add_torsion(assembly: Assembly, building: Building, share: float, isolated: int) -> None:
    """Add what resists twist besides the lines, such as a closed core, as a `share` of a direction's stiffness."""
    heights = storey_heights(building)
    for storey in range(1, building.storeys + 1):
        sway = isolator_stiffness(building) if storey == isolated else shear_rigidity(building) / heights.mean()
        part = Part(f"S{storey} torsion", "storey", storey, "twist", 0.0, action="torsion")
        twist = {Dof(storey, "twist"): 1, Dof(storey - 1, "twist"): -1}
        assembly.parts[part] = [(share * sway * radius_of_gyration(building) ** 2, twist)]


def with_sides(model: Model, building: Building) -> Model:
    """The model with each inferred line on the side to which updating has moved it."""
    if building.lateral or "twist" not in model.motions:
        return model
    # A storey's drift has the weight 1 on its top floor's sway, and the line's lever arm on that floor's twist.
    top = model.spring_dofs[:, 0]
    twists = (model.spring_dofs == model.twist_dofs[top, None]) * model.spring_weights
    arms = model.by_part(twists.sum(1) - np.append(model.origin_arms, np.zeros(len(model.dofs)))[top])
    sides = {
        part.line: side_of(building, part.direction, lever_arm(part.direction, arm))
        for part, arm in zip(model.parts, arms, strict=True)
        if part.side and part.action == "shear"
    }
    return replace(model, parts=tuple(replace(part, side=sides.get(part.line)) for part in model.parts))


def first_circular_frequency(building: Building) -> float:
    """Before any updating, in rad/s."""
    return 2 * np.pi / (priors.PERIOD_PER_STOREY * building.storeys)


def shear_rigidity(building: Building) -> float:
    """GA, in N, of the even stack of springs that has that frequency."""
    root = first_circular_frequency(building) / (2 * np.sin(np.pi / (4 * building.storeys + 2)))
    return float(floor_masses(building).mean() * root**2 * storey_heights(building).mean())


def isolator_stiffness(building: Building) -> float:
    """Of all the isolators together, in N/m."""
    return float(floor_masses(building).sum() * (priors.ISOLATION_RATIO * first_circular_frequency(building)) ** 2)


def _stiffness(building: Building, line: Line) -> dict[str, Floats]:
    """Each action's spring in every storey, such that the line has its share of the first mode's stiffness."""
    heights, rigidity = storey_heights(building), line.share * shear_rigidity(building)
    height, typical = heights.sum(), heights.mean()
    if line.kind == "storey":
        return {"shear": np.full(len(heights), rigidity / typical)}
    shear_length, restraint_length = priors.proportions(line.kind, height, typical)
    # Dunkerley's sum of flexibilities. A cantilever's first mode is that of a shear beam with GA = 5 EI / H^2.
    bending = 1 / (5 / (height + typical / 2) ** 2 + restraint_length**-2)
    flexural = rigidity * (shear_length**2 + typical**2 / 12 + bending) * priors.taper(heights)
    return {
        "shear": flexural / (heights * shear_length**2 + heights**3 / 12),
        "bending": flexural / heights,
        "restraint": flexural * typical / restraint_length**2,
    }


def _name(line: Line, storey: int) -> str:
    """As `simulate --damage` takes it: "S7y", "S7y+x" or "Grid F:7"."""
    inferred = line.name.split()[0] in ("x", "y", "x-y", "x+y", "y-x", "y+x")
    return f"S{storey}{line.name}" if inferred else f"{line.name}:{storey}"
