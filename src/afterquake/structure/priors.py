"""All that is assumed of a building before it is measured, and that an engineer might dispute.

Unless a source is named, the figures are judgements of ordinary practice, made wide enough for the data to overrule.
"""

import numpy as np
from numpy.typing import ArrayLike

from afterquake.core.arrays import Floats
from afterquake.core.building import Building
from afterquake.core.model import Model
from afterquake.structure.imported_priors import IMPORTED, narrowed
from afterquake.structure.layout import radius_of_gyration

KINDS = ("wall", "braced", "frame")  # of line
PERIOD_PER_STOREY = 0.1  # s; the rule of thumb of ASCE 7, section 12.8.2.1
ISOLATION_RATIO = 0.25  # of the first frequency on isolators to that without
SOIL_RATIO = 4.0  # it lengthens the period by 6%
FOOTING_MASS = 1.5  # floors
TAPER = 0.7  # the fall of log stiffness from the base to the roof
LINE_OFFSET = 0.7  # of an inferred line, as a share of the way from the centre to the edge
# A dual system has walls or a core within, and frames at the edges: each pair's name, kind, offset and share.
EDGE_FRAME = " frame"
INFERRED_LINES = {"dual": [("", "wall", 0.35, 0.65), (EDGE_FRAME, "storey", 0.9, 0.35)]}
BASEMENT = ", basement "  # in a form's name, before the number of its storeys
DEEPEST_BASEMENT = 3  # storeys
BASEMENT_STIFFNESS, BASEMENT_SD = 3.0, 1.0  # of its walls, times that of the lines within them
TORSION_SHARE = 0.3
KIND_STIFFNESS = {"wall": 1.0, "braced": 0.6, "frame": 0.25}  # of stated lines, against each other
UNSTATED_SHARE = 0.05  # gravity frames and partitions, beside stated lines
UNLISTED_SHARE = 0.7  # in a storey that has no stated line; half of it, on a side that has none

# Log odds against a form. Hazus's building types each suggest some kinds.
MIXED_ODDS, BASEMENT_ODDS, UNLIKELY_ODDS = 1.5, 1.5, 3.0
SYSTEM_KINDS = (
    dict.fromkeys(("S1", "C1"), ("frame",))
    | dict.fromkeys(("S2", "S3", "S5", "C3", "W1", "W2"), ("braced", "frame"))
    | dict.fromkeys(("S4", "C2", "PC1", "PC2", "RM1", "RM2", "UR"), ("wall", "braced"))
)

# The ways in which a line loses stiffness in a storey, with their prior shares. Its walls or columns crack through, or
# its braces buckle or its walls crack diagonally, or a wall hinges, or its beams hinge.
THROUGH = ("shear", "bending")
MECHANISMS = {THROUGH: 0.5, ("shear",): 0.38, ("bending",): 0.12}
FRAME_MECHANISMS = {THROUGH: 0.85, ("restraint",): 0.15}
# A line that shears with no beams to speak of may be a moment frame all the same. Its beams would then have this share
# of its flexibility, with a standard deviation in log odds.
FRAME_CHANCE, BEAM_SHARE, BEAM_SHARE_SD = 0.35, 0.6, 0.5

# Standard deviations of log stiffness, for the parts that share each of these.
DIRECTION_SD, LINE_SD, LINE_ACTION_SD, STOREY_SD, PART_SD = 1.0, 0.5, 0.4, 0.1, 0.08
ACTION_SDS = {"shear": 0.5, "bending": 0.6, "restraint": 1.2, "overturning": 1.2, "torsion": 1.2}
SOIL_SD, SOIL_SPRING_SD, ISOLATOR_SD = 1.5, 0.6, 1.0
TAPER_SD, ACTION_TAPER_SD, GROUND_STOREY_SD = 0.6, 0.5, 0.5
WANDER_SD = 0.3  # from the base to the roof, in steps at any level
LOW_STEPS = 2.0  # times the others
SETBACK_SD = 0.6  # the same for the size of the floors, which takes mass and stiffness with it, as at a podium
FLOOR_MASS_SD, ROOF_MASS_SD, MASS_SD, INERTIA_SD = 0.08, 0.25, 0.05, 0.5
GAIN_SD = 0.03

# Standard deviations of lever arms, in radii of gyration.
PLACED_SD, UNPLACED_SD = 0.03, 0.8  # of a sensor
STATED_LINE_SD, INFERRED_LINE_SD = 0.05, 0.3
CENTRE_SD, FLOOR_CENTRE_SD, CENTRE_WANDER_SD = 0.1, 0.04, 0.3  # of the floors' centres of mass


def proportions(kind: str, height: float, storey_height: float) -> tuple[float, float]:
    """A line's two lengths in m: the roots of EI over its own shear rigidity, and of EI over that of its beams."""
    wall_length = float(np.clip(height / 4, 5, 15))
    return {
        "wall": (0.5 * wall_length, 0.8 * height),
        "braced": (1.5 * wall_length, 3 * height),
        "frame": (0.0, 0.4 * storey_height),
    }[kind]


def overturning_length(height: float) -> float:
    """The root of the columns' overturning rigidity over the building's shear rigidity, in m."""
    return 50 + height / 2


def taper(heights: Floats) -> Floats:
    """Each storey's stiffness, against that at a third of the height."""
    return np.exp(-TAPER * ((np.cumsum(heights) - heights / 2) / heights.sum() - 1 / 3))


def groups(labels: ArrayLike) -> Floats:
    """Items by their distinct labels: 1 where the item has the label."""
    return (np.array(labels)[:, None] == np.unique(labels)).astype(float)


def prior_causes(model: Model, building: Building, form: str = "") -> dict[str, dict[str, Floats]]:
    """The independent causes of error, by name. For each kind of parameter that a cause changes, it has a matrix with
    a row for each parameter and a column for one standard deviation of each instance of the cause. A cause of which
    each parameter has its own instance has a vector."""
    radius, floors, levels = radius_of_gyration(building), model.floors[:, None], np.arange(1, model.floors.max())
    sways = np.column_stack([model.motions == "x", model.motions == "y"]) * (floors > 0) * ("twist" in model.motions)
    stated, inferred = {line.name for line in building.lateral}, {part.line for part in model.parts if part.side}
    line_sds = [
        STATED_LINE_SD if line in stated else INFERRED_LINE_SD * (line in inferred)
        for line in sorted({part.line for part in model.parts})
    ]
    sensor_sds = [PLACED_SD if sensor.position else UNPLACED_SD for sensor in building.sensors]
    own = [bool(dof.line) or dof.motion == "twist" for dof in model.dofs[: len(model.masses)]]
    ends, turning = np.isin(floors, (0, floors.max())), (model.motions == "twist")[:, None]
    storeys = np.array([[part.storey] for part in model.parts])
    torsion = np.array([[part.direction == "twist"] for part in model.parts])
    setback = SETBACK_SD * _step_sizes(floors.max()) * (not building.floor_masses)
    wander = np.hstack([sway[:, None] * (floors > levels) for sway in sways.T]) / np.sqrt(floors.max())
    causes = {name: {"stiffness": sds} for name, sds in _stiffness_causes(model).items()} | {
        "floor's mass": {"mass": groups(model.floors) * np.where(ends, ROOF_MASS_SD, FLOOR_MASS_SD)},
        "inertia": {"mass": INERTIA_SD * turning},
        "own mass": {"mass": MASS_SD * np.array(own)},
        "setback": {
            "stiffness": setback * (storeys <= levels) * (1 + torsion),
            "mass": setback * (floors <= levels) * (1 + turning),
        },
        "gain": {"gain": np.full(len(sensor_sds), GAIN_SD)},
        "sensor's position": {"sensor arm": radius * np.array(sensor_sds) * sways.any()},
        "line's position": {"line arm": radius * np.array(line_sds)},
        "centre": {"centre": radius * CENTRE_SD * sways},
        "floor's centre": {"centre": radius * FLOOR_CENTRE_SD * sways.any(1)},
        "centre's steps": {"centre": radius * CENTRE_WANDER_SD * wander},
    }
    return narrowed(causes, model, building.model) if building.model and form == IMPORTED else causes


def _step_sizes(storeys: int) -> Floats:
    """At each level, as a share of the change over the whole height. Basements and podiums end low down."""
    levels = np.arange(1, storeys)
    return np.where(levels <= max(0.4 * storeys, 2), LOW_STEPS, 1) / np.sqrt(storeys)


def _stiffness_causes(model: Model) -> dict[str, Floats]:
    parts = model.parts
    storeys = np.array([[part.storey] for part in parts])
    top, soil = storeys.max(), storeys == 0
    directions = groups([part.direction for part in parts])
    actions = groups([f"{part.direction} {part.span and part.kind} {part.action}" for part in parts]) * ~soil
    lined = np.array([[bool(part.line)] for part in parts])
    level = (storeys / top - 0.5) * ~soil
    lines = groups([part.line for part in parts]) * lined
    above = (storeys > np.arange(1, top)) * _step_sizes(top)
    return {
        "direction": DIRECTION_SD * directions,
        "action": actions * np.array([[ACTION_SDS.get(part.action, ACTION_SDS["shear"])] for part in parts]),
        "line": LINE_SD * lines,
        "line's action": LINE_ACTION_SD * groups([part.line + part.action for part in parts]) * lined,
        "soil": np.hstack([SOIL_SD * soil, SOIL_SPRING_SD * groups([part.action for part in parts]) * soil]),
        "isolators": ISOLATOR_SD * np.array([[part.kind == "isolator"] for part in parts]),
        "basement": BASEMENT_SD * np.array([[part.line.endswith(" basement")] for part in parts]),
        "taper": np.hstack([TAPER_SD * level, ACTION_TAPER_SD * actions * level]),
        "ground storey": GROUND_STOREY_SD * actions * (storeys == 1),
        "steps": np.hstack([WANDER_SD * above * group[:, None] for group in (*directions.T, *lines.T)]),
        "storey": STOREY_SD * groups([f"{part.direction} {part.span and part.kind} {part.storey}" for part in parts]),
        "part": np.where(soil[:, 0], SOIL_SPRING_SD / 2, PART_SD),
    }
