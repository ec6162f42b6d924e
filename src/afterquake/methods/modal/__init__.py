"""The default method: the change of modes, weighed by its own uncertainty and explained by the fewest parts."""

from afterquake.methods.modal.evidence import score
from afterquake.methods.modal.fitting import fit
from afterquake.methods.modal.reading import frequencies, observe

HEALTHY_WINDOW_SECONDS = 300.0

__all__ = ["HEALTHY_WINDOW_SECONDS", "fit", "frequencies", "observe", "score"]
