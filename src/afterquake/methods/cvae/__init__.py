"""Kim & Song (2022): flexibility by TDD, a beta-CVAE that picks the healthy reference, and disassembly."""

from afterquake.methods.cvae.campaign import WINDOW_SECONDS as HEALTHY_WINDOW_SECONDS
from afterquake.methods.cvae.fitting import fit
from afterquake.methods.cvae.observing import frequencies, observe
from afterquake.methods.cvae.weighing import score

__all__ = ["HEALTHY_WINDOW_SECONDS", "fit", "frequencies", "observe", "score"]
