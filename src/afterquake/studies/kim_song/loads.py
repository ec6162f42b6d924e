"""The paper's Fig. 13: does it matter that the healthy reference was under the same load?"""

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.methods.cvae.bands import band_modes
from afterquake.studies.kim_song.offline import Database
from afterquake.studies.kim_song.online import RUN_STEPS, WINDOW_STEPS, long_response
from afterquake.updating.disassembly.readings import own_responses, separate_reading

DAMAGED = ("C5-5",)


def load_experiment(database: Database, earthquake: Floats, rate: float) -> dict[str, Floats]:
    """The damaged frame under the earthquake, against the healthy one under it too, or under live load alone."""
    gauges = database.gauges
    healthy, weakened = (long_response(gauges.model, columns, earthquake, rate, 13) for columns in ((), DAMAGED))

    def flexibilities(response: Floats, start: int) -> Floats:
        window = response[:, start : start + WINDOW_STEPS]
        return gauges.flexibilities(band_modes(window, rate, database.campaign.bands, passes=2))

    middle, own = (RUN_STEPS - WINDOW_STEPS) // 2, own_responses(gauges)
    starts = {"same": middle, "different": 0}
    changes = {name: flexibilities(weakened, middle) - flexibilities(healthy, start) for name, start in starts.items()}
    return {name: np.asarray(separate_reading(change, own)) for name, change in changes.items()}
