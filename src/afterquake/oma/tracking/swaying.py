"""A mode of the building on its swaying footing, read from an earthquake's transfer from the footing to the floors.

Ambient vibration shows these modes, and an earthquake does not: with the base's motion as input, it shows those that
the building would have if its footing could not sway (Stewart and Fenves 1998). But in a free vibration the floors
answer to the footing alone. So a swaying mode's shape is the transfer at its complex frequency, times its own entries
at the footing. The mode is read at the frequency where that comes nearest to the healthy shape. How far the footing
sways in it cannot be measured, and the errors say so.
"""

import numpy as np

from afterquake.core.arrays import Complexes, Floats
from afterquake.oma.tracking.joint_fit import JointFit
from afterquake.oma.tracking.shapes import ShapeFit

# What damage or softer soil may do: to a unit shape, to its entries at the footing as a share, and to a log frequency.
SHAPE_SD, SWAY_SD, FREQUENCY_SD = 0.1, 0.25, 0.1
TRIED = np.arange(-0.3, 0.15, 0.01)  # log frequencies, past the start
STEPS, NUDGE = 3, 1e-6


def swaying_mode(fit: JointFit, healthy: Complexes, floors: int, start: complex) -> ShapeFit:
    """`healthy` is a unit shape whose entries after so many `floors` are the footing's. `start` is in Hz."""
    sds = np.where(np.arange(len(healthy)) < floors, SHAPE_SD, SWAY_SD * np.linalg.norm(healthy[floors:]))
    wanted = healthy / sds

    def nearest(logs: Floats | Complexes) -> tuple[Complexes, Complexes]:
        """The weighted responses to each input, and what gives the inputs that make a shape."""
        responses = fit.transfer(start * np.exp(logs)).mT / sds[:, None]
        return responses, np.linalg.pinv(responses)

    responses, solvers = nearest(TRIED)
    misfits = (abs(wanted - (responses @ solvers) @ wanted) ** 2).sum(1)
    log = complex(TRIED[(misfits + (TRIED / FREQUENCY_SD) ** 2).argmin()])
    step = 0j
    for _ in range(STEPS):
        log += step / max(1, abs(step) / 0.03)
        (response, nudged), (solver, _) = nearest(log + np.array([0, NUDGE]))
        inputs = solver @ wanted
        slope = (nudged - response) @ inputs / NUDGE
        slope -= response @ (solver @ slope)
        precision = np.vdot(slope, slope).real + FREQUENCY_SD**-2
        step = (np.vdot(slope, wanted - response @ inputs) - log / FREQUENCY_SD**2) / precision
    root = complex(start * np.exp(log))
    # Ambient vibration gives the footing's entries roughly, since the ground's own motion is in them.
    mixing = np.vstack([np.linalg.qr(response)[0].T, np.eye(len(sds))[floors:]]) * sds
    errors = fit.transfer_errors(root, inputs)
    return ShapeFit.of_complex(root, precision**-0.5, response @ inputs * sds, errors, slope * sds, mixing)
