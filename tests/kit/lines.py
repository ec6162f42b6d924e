"""Lines of lateral resistance, member by member, and their stiffness as OpenSees assembles it."""

from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from tests.kit.dynamics import condensed
from tests.requirements import opensees

SHEAR_MODULUS, SHEAR_AREA = 0.4, 5 / 6  # of Young's modulus, and of the area


class Member(NamedTuple):
    name: str
    kind: str  # "wall", "brace", "column", "beam", "isolator", or "tie" for an outrigger's column
    storey: int  # a beam belongs to the storey below it
    ends: tuple  # two joints, each (floor, distance along the line)
    area: float
    inertia: float = 0.0
    modulus: float = 1.0


@dataclass(frozen=True, eq=False)
class Line:
    """A plane wall, braced bay or frame. Its feet are fixed to the lowest floor that it touches."""

    kind: str  # "wall", "braced", "frame" or "isolator"
    members: tuple
    levels: tuple  # the height of each of the building's floors, from floor 0
    direction: str = "x"
    offset: float = 0.0  # a line along x stands at y = offset
    modulus: float = 1.0  # multiplies every member's

    @property
    def storeys(self):
        return range(min(m.storey for m in self.members), max(m.storey for m in self.members) + 1)

    @property
    def side(self):
        """Such as "+x" for a line along y; None within a metre of the middle."""
        across = "y" if self.direction == "x" else "x"
        return None if abs(self.offset) < 1 else ("+" if self.offset > 0 else "-") + across

    def scaled(self, factors):
        """With each member's stiffness multiplied by its factor."""
        members = (m._replace(modulus=m.modulus * float(by)) for m, by in zip(self.members, factors, strict=True))
        return replace(self, members=tuple(members))

    def weakened(self, storey, share):
        """With this share gone from the storey's wall, braces, isolators or, in a frame, columns."""
        struck = self.shear_members(storey)
        return self.scaled([1 - share * (member in struck) for member in self.members])

    def shear_members(self, storey):
        kind = {"braced": "brace", "frame": "column"}.get(self.kind, self.kind)
        return [member for member in self.members if (member.storey, member.kind) == (storey, kind)]

    @property
    def stiffness(self):
        """Against the sway of each of the building's floors from floor 1 up, with the joints free to turn."""
        sways = np.eye(len(self.levels))
        past_feet = (sways[self.storeys] - sways[self.storeys[0] - 1])[:, 1:]
        return self.modulus * past_feet.T @ _sway_stiffness(self.members, self.levels) @ past_feet

    def storey_stiffness(self, storey):
        """Shear over drift of the storey's `shear_members`, while no joint turns or rises."""
        height, total = self.levels[storey] - self.levels[storey - 1], 0.0
        for _, kind, _, ends, area, inertia, modulus in self.shear_members(storey):
            if kind == "brace":
                width = ends[1][1] - ends[0][1]
                total += modulus * area * width**2 / np.hypot(width, height) ** 3
            else:
                shearing = 0 if kind == "column" else height / (SHEAR_MODULUS * SHEAR_AREA * area)
                total += modulus / (height**3 / (12 * inertia) + shearing)
        return self.modulus * total

    def flexibility(self, floor):
        """How far a floor moves past the line's feet under a unit force of its own."""
        row = self.storeys.index(floor)
        return np.linalg.inv(_sway_stiffness(self.members, self.levels))[row, row] / self.modulus


def wall(levels, length, thicknesses, first=1, kind="wall"):
    members = (
        Member(f"W-{storey}", kind, storey, ((storey - 1, 0.0), (storey, 0.0)), t * length, t * length**3 / 12)
        for storey, t in enumerate(thicknesses, first)
    )
    return Line(kind, tuple(members), levels)


def frame(levels, bays, columns, beams, first=1):
    """`columns` and `beams` give each storey's (area, inertia)."""
    grid, members = np.cumsum([0.0, *bays]).tolist(), []
    for storey, (column, beam) in enumerate(zip(columns, beams, strict=True), first):
        for number, at in enumerate(grid, 1):
            members.append(Member(f"C{number}-{storey}", "column", storey, ((storey - 1, at), (storey, at)), *column))
        for number, (left, right) in enumerate(pairwise(grid), 1):
            members.append(Member(f"B{number}-{storey}", "beam", storey, ((storey, left), (storey, right)), *beam))
    return Line("frame", tuple(members), levels)


def braced_bay(levels, width, columns, braces, first=1):
    """X-braces of these areas between two continuous columns, each of an (area, inertia). The beams are pinned."""
    members = []
    for storey, (column, brace) in enumerate(zip(columns, braces, strict=True), first):
        for number, (near, far) in enumerate(((0.0, width), (width, 0.0)), 1):
            foot = (storey - 1, near)
            members.append(Member(f"C{number}-{storey}", "column", storey, (foot, (storey, near)), *column))
            members.append(Member(f"X{number}-{storey}", "brace", storey, (foot, (storey, far)), brace))
    return Line("braced", tuple(members), levels)


def with_outrigger(line, floor, reach, restraint):
    """The wall with stiff arms to two ties, which hold `floor` from turning `restraint` times as firmly as it does."""
    foot, inertia = line.storeys[0] - 1, line.members[0].inertia
    arms = [
        member
        for at in (-reach, reach)
        for member in (
            Member(f"O{at:+.0f}", "beam", floor, ((floor, 0.0), (floor, at)), 1.0, 3 * inertia),
            Member(f"T{at:+.0f}", "tie", floor, ((foot, at), (floor, at)), restraint * inertia / (2 * reach**2)),
        )
    ]
    return replace(line, members=(*line.members, *arms))


def build_plane(ops, members, levels):
    """Put the members in OpenSees with their lowest joints fixed. Returns each joint's node."""
    joints = sorted({joint for member in members for joint in member.ends})
    nodes = {joint: tag for tag, joint in enumerate(joints, 1)}
    ops.wipe()
    ops.model("basic", "-ndm", 2, "-ndf", 3)
    ops.geomTransf("Linear", 1)
    ops.uniaxialMaterial("Elastic", 1, 1.0)
    for (floor, along), tag in nodes.items():
        ops.node(tag, float(along), float(levels[floor]))
        if floor == joints[0][0]:
            ops.fix(tag, 1, 1, 1)
    for tag, (_, kind, _, ends, area, inertia, modulus) in enumerate(members, 1):
        pair = [nodes[joint] for joint in ends]
        if kind in ("brace", "tie"):
            ops.element("Truss", tag, *pair, area * modulus, 1)
        elif kind in ("column", "beam"):
            ops.element("elasticBeamColumn", tag, *pair, area, modulus, inertia, 1)
        else:
            shear = SHEAR_MODULUS * modulus
            ops.element("ElasticTimoshenkoBeam", tag, *pair, modulus, shear, area, inertia, SHEAR_AREA * area, 1)
    return nodes


def assembled(ops):
    """The stiffness of the linear model that OpenSees holds, in the order of `ops.nodeDOFs`."""
    ops.constraints("Transformation")
    ops.numberer("Plain")
    ops.system("FullGeneral")
    ops.algorithm("Linear")
    ops.integrator("LoadControl", 0.0)
    ops.analysis("Static")
    ops.analyze(1)
    return np.reshape(ops.printA("-ret"), (ops.systemSize(),) * 2)


@lru_cache(256)
def _sway_stiffness(members, levels):
    ops, leaders = opensees(), {}
    nodes = build_plane(ops, members, levels)
    for (floor, _), tag in nodes.items():
        if floor > min(nodes)[0] and leaders.setdefault(floor, tag) != tag:
            ops.equalDOF(leaders[floor], tag, 1)
    whole = assembled(ops)
    sways = [ops.nodeDOFs(tag)[0] for tag in leaders.values()]
    return condensed(whole, sways)
