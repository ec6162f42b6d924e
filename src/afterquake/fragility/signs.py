"""What damage looks like, after Hazus's descriptions of its damage states."""

from afterquake.core.building import Building
from afterquake.core.hazus import bare_type

DRIFT_CONTENTS_SIGNS = (
    "cracks at the corners of doors",
    "wide cracks, jammed doors and shifted panels",
    "broken partitions, and panels with damaged fixings",
    "fallen partitions and panels",
)
ACCELERATION_CONTENTS_SIGNS = (
    "shifted tiles and equipment",
    "fallen tiles and lights, and leaking pipes",
    "partly fallen ceilings, broken pipes and toppled equipment",
    "fallen ceilings, and equipment torn from its anchors",
)
FOUNDATION_SIGNS = "Settlement, tilt, cracked slabs, and gaps or ejected soil around the foundation"
ISOLATOR_SIGNS = "Torn or offset isolators, marks of impact in the moat, and broken pipes that cross it"
CONTENTS_SIGNS = "Fallen or loose ceilings, pipes and equipment"
RESIDUAL_SIGNS = "columns and walls out of plumb"

_CONCRETE_FRAME = "Cracks, spalling or crushing at the ends of columns and beams"
_STEEL_FRAME = "Cracked welds, buckled flanges or flaking paint at the joints"
_BRACES = "Buckled or stretched braces, and cracked gussets"
_WALLS = "Diagonal cracks, and spalling at the ends"
_INFILL = "Cracked or bulging infill, and cracks in the columns beside it"
_MASONRY = "Cracks in the walls, and walls pulled away from the floors"
_WOOD = "Cracked sheathing, split sills and loose hold-downs"
_BY_SYSTEM = {
    "W1": _WOOD,
    "W2": _WOOD,
    "S1": _STEEL_FRAME,
    "S2": _BRACES,
    "S3": _BRACES,
    "S4": f"{_WALLS} of the walls",
    "S5": _INFILL,
    "C1": _CONCRETE_FRAME,
    "C2": f"{_WALLS} of the walls",
    "C3": _INFILL,
    "PC1": "Cracks in the panels, and failed ties between the walls and the roof",
    "PC2": "Cracks in the walls, and movement at the precast connections",
    "RM1": _MASONRY,
    "RM2": _MASONRY,
    "URM": f"{_MASONRY}; loose parapets",
    "MH": "Movement off the supports, and broken services",
}
_BY_KIND = {
    "wall": f"{_WALLS} of the wall",
    "braced": _BRACES,
    "frame": "Cracks, spalling or yielding at the ends of columns and beams",
}
_ANY = "Cracks, spalling or buckling in columns, walls, braces and their joints"


def structural_signs(building: Building, kind: str | None = None, line: str | None = None) -> str:
    """What to look for in the structure.

    Parameters
    ----------
    building : Building
    kind : {"wall", "braced", "frame"}, optional
        Of a line that the building file lists. It says more than the building's `system` does.
    line : str, optional
        That line's name.
    """
    system = bare_type(building.system) if building.system else ""
    if kind in _BY_KIND and line and not (kind == "frame" and system in ("S1", "C1")):
        signs = _BY_KIND[kind]
    else:
        signs = _BY_SYSTEM.get(system, _ANY)
    return f"{signs} on {line}" if line else signs
