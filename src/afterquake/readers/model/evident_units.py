"""The units of tables that state none. ETABS's API writes one system, and systems differ threefold or more."""

import numpy as np

from afterquake.core.imported_model import USUAL_GYRATION
from afterquake.readers.model.floors import Stated
from afterquake.readers.model.units import FORCE, LENGTH, Dimension, size_of

USUAL_STOREY = 3.5  # m
USUAL_MASS = 3500.0  # of a floor over its squared radius of gyration, kg/m2: about 700 kg/m2 on a plan of 1 by 2
_METRIC = ("N", "kgf", "kN", "tonf")
_FORCES = {"m": _METRIC, "cm": _METRIC, "mm": _METRIC, "ft": ("lb", "kip"), "in": ("lb", "kip")}


def convert_evident_units(stated: Stated) -> None:
    """Convert to SI from the system in which the storeys and floors are nearest to the usual size, and note it."""
    masses, inertias = stated.masses, stated.inertias
    gyration = 0.0 if masses is None or inertias is None else float(np.sqrt(np.median(inertias / masses)))
    if stated.heights is None and not gyration:
        stated.notes.append("Its tables state no units, and are taken to be in SI.")
        return
    wanted = USUAL_GYRATION / gyration if stated.heights is None else USUAL_STOREY / float(np.median(stated.heights))
    system, metres = _nearest(tuple(_FORCES), LENGTH, wanted)
    stated.heights, stated.centres = (None if one is None else one * metres for one in (stated.heights, stated.centres))
    stated.shapes = {mode: shape * [metres, metres, 1] for mode, shape in stated.shapes.items()}
    if masses is not None:
        usual = USUAL_MASS * (gyration * metres or USUAL_GYRATION) ** 2
        force, newtons = _nearest(_FORCES[system], FORCE, usual * metres / float(np.median(masses)))
        stated.masses = masses * newtons / metres
        stated.inertias = None if inertias is None else inertias * newtons * metres
        system = f"{force} and {system}"
    stated.notes.append(f"Its tables state no units. From their sizes they are taken to be in {system}.")


def _nearest(words: tuple[str, ...], dimension: Dimension, wanted: float) -> tuple[str, float]:
    sizes = {word: size_of(word, dimension) or 1.0 for word in words}
    return min(sizes.items(), key=lambda one: abs(np.log(one[1] / wanted)))
