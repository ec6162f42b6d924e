"""With no baseline, the engineer's model is held against the record's own modes before it fills in any floor."""

import numpy as np

from afterquake.core.building import Building
from afterquake.core.model import UpdatedModel
from afterquake.pipeline.reference_modes import reference_modes
from afterquake.pipeline.screen import Screened
from afterquake.structure.imported_priors import IMPORTED
from afterquake.updating.model_updating import posterior

MOST_MODES, SHAPE_ERROR = 9, 0.03  # one earthquake gives only the lowest modes, and those roughly


def borne_out(screened: Screened, building: Building) -> tuple[UpdatedModel, ...]:
    """The imported model updated to this record's modes, or nothing if they do not bear it out."""
    if modes := reference_modes([screened], building)[:MOST_MODES]:
        from_base = any(sensor.floor == 0 and sensor.axis != "z" for sensor in screened.measurement.sensors)
        peaks = posterior(building, modes, np.full(len(modes), SHAPE_ERROR), from_base=from_base, quick=True)
        if peaks[0].form == IMPORTED:
            return peaks
    return ()
