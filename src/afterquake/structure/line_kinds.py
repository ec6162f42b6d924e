"""What a fitted line is, storey by storey, from its proportions. It tells an inspector what to look for."""

from collections import defaultdict
from dataclasses import replace

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from afterquake.core.building import Building
from afterquake.core.model import Model
from afterquake.structure import priors
from afterquake.structure.layout import storey_heights

FRAME_RESTRAINT = 0.5  # a frame's beams hold its joints about as stiffly as its columns do
RUN = 3  # storeys; one alone may be an outrigger


def with_kinds(model: Model, building: Building) -> Model:
    """The model with each line that the building does not state named a "wall", "braced" or a "frame"."""
    heights, stated = storey_heights(building), {line.name for line in building.lateral}
    stiffness: dict[tuple[str, str], list[float]] = defaultdict(list)
    for part, value in zip(model.parts, model.by_part(model.spring_stiffness), strict=True):
        stiffness[part.line, part.action].append(value)
    wall, braced = (priors.proportions(kind, heights.sum(), heights.mean())[0] for kind in ("wall", "braced"))
    kinds = {}
    for line in {line for line, action in stiffness if action == "bending"} - stated:
        shear, bending, restraint = (np.array(stiffness[line, action]) for action in ("shear", "bending", "restraint"))
        framed = (
            np.median(sliding_window_view(np.pad(restraint / bending, RUN // 2, "edge"), RUN), axis=1) > FRAME_RESTRAINT
        )
        sheared = np.median((bending / shear - heights**2 / 12)[~framed]) > wall * braced if not framed.all() else False
        kinds[line] = np.where(framed, "frame", "braced" if sheared else "wall").tolist()
    parts = (
        replace(part, kind=kinds[part.line][part.storey - 1])
        if part.line in kinds and part.kind != "isolator"
        else part
        for part in model.parts
    )
    return replace(model, parts=tuple(parts))
