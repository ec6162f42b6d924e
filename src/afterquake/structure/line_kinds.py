"""What a fitted line is, storey by storey, from its proportions. It tells an inspector what to look for."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view
from scipy.special import ndtr

from afterquake.core.arrays import Floats
from afterquake.core.building import Building
from afterquake.core.hazus import bare_type
from afterquake.core.model import Model
from afterquake.structure import priors
from afterquake.structure.layout import storey_heights

FRAME_RESTRAINT = 0.5  # a frame's beams hold its joints about as stiffly as its columns do
RUN = 3  # storeys; one alone may be an outrigger
PROPORTION_SD = 0.5  # logarithmic: how far a line's fitted proportions may be from its own, beyond their stated error
SURE = 0.85
STOPPED = 0.1  # of its flexural rigidity lower down: what is left of a line above a wall that stops is no wall
# Braces, squat walls, infill and slender columns all shear and hardly bend. Only the building's system tells which.
SHEARING_KINDS = {"": "braced", "S1": "frame", "C1": "frame", "S2": "braced", "S3": "braced"}


def with_kinds(model: Model, building: Building, draws: Floats | None = None) -> Model:
    """The model with each line that the building does not state named a "wall", "braced" or a "frame".

    Where its proportions leave that in doubt, its kind is "storey". `draws` are those of an `UpdatedModel`.
    """
    stated = {line.name for line in building.lateral}
    changes = np.zeros((1, len(model.parts))) if draws is None else draws[:, : len(model.parts)]
    stiffness = model.by_part(model.spring_stiffness) * np.exp(changes)
    lines: dict[str, dict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for n, part in enumerate(model.parts):
        lines[part.line][part.action].append(n)
    kinds = {
        line: _kinds(building, *(stiffness[:, parts[action]] for action in ("shear", "bending", "restraint")))
        for line, parts in lines.items()
        if "bending" in parts and line not in stated
    }
    parts = (
        replace(part, kind=kinds[part.line][part.storey - 1])
        if part.line in kinds and part.kind in (*priors.KINDS, "storey")
        else part
        for part in model.parts
    )
    return replace(model, parts=tuple(parts))


def hidden_beams(model: Model, energies: Floats) -> Floats:
    """How far each part stands for a frame's columns and beams together: a row for surely, and one for perhaps.

    A dual system's frames are springs. Any other line may be a frame in disguise as far as, by the parts' strain
    `energies`, its beams give less than it shears.
    """
    actions = np.array([part.action for part in model.parts])
    lines = priors.groups([part.line for part in model.parts])
    shear, beams = (lines @ (energies * (actions == action) @ lines) for action in ("shear", "restraint"))
    unsure = np.array([part.kind in ("frame", "storey") for part in model.parts]) & (actions == "shear") & (beams > 0)
    springs = [part.line.endswith(priors.EDGE_FRAME) for part in model.parts]
    return np.array([springs, unsure * np.maximum(1 - beams / (shear + 1e-30), 0)])


def _kinds(building: Building, shear: Floats, bending: Floats, restraint: Floats) -> list[str]:
    """Of one line in each storey, from its springs (draws by storeys)."""
    heights = storey_heights(building)
    held = np.pad(np.log(restraint / bending / FRAME_RESTRAINT), ((0, 0), (RUN // 2,) * 2), "edge")
    framed = ndtr(np.median(sliding_window_view(held, RUN, 1), axis=2) / PROPORTION_SD).mean(0)
    wall, braced = (priors.proportions(kind, heights.sum(), heights.mean())[0] for kind in ("wall", "braced"))
    lengths = np.log(bending / shear / (wall * braced + heights**2 / 12))[:, framed <= max(framed.min(), 0.5)]
    sheared = ndtr(np.median(lengths, axis=1) / PROPORTION_SD).mean()
    # A line that shears and bends as little as a whole row of columns does may be a frame, whatever its beams seem.
    bays = np.log(priors.overturning_length(heights.sum()) / wall)
    narrow = 1 if building.system else ndtr((bays - np.median(lengths, axis=1)) / 2 / PROPORTION_SD).mean()
    typical = np.median(bending * heights, axis=0)
    unframed = (1 - framed) * (typical > STOPPED * np.maximum.accumulate(typical))
    chances = {"frame": framed, "wall": unframed * (1 - sheared), "braced": 0 * framed}
    shearing = SHEARING_KINDS.get(bare_type(building.system) if building.system else "", "wall")
    chances[shearing] = chances[shearing] + unframed * sheared * narrow
    return np.select([chance >= SURE for chance in chances.values()], list(chances), "storey").tolist()
