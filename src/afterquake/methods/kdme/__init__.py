"""Eltouny & Liang's novelty detection: the cumulative intensity of the roof's motion, and its density when healthy."""

from afterquake.methods.kdme.fitting import fit
from afterquake.methods.kdme.observing import frequencies, observe
from afterquake.methods.kdme.weighing import score

HEALTHY_WINDOW_SECONDS = 600.0

__all__ = ["HEALTHY_WINDOW_SECONDS", "fit", "frequencies", "observe", "score"]
