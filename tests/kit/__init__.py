"""True buildings and their records, for tests and benchmarks. None of it uses the product's mechanics.

>>> rng = np.random.default_rng(0)
>>> structure = draw(7, "walls", 12, soil=True)
>>> instruments = instrument(structure, rng, "agency")  # the product is told `instruments.building`
>>> record = ambient(structure.damaged(Damage(7, "y", "+x", 0.5), weather=1.02), instruments, 600, rng)
>>> response = earthquake(structure, real_motion(3), drift=0.004)
>>> record, true_drifts = response.record(instruments, rng, quiet=60), response.seen_drifts("y", instruments)

`yielding` has buildings that yield. Simpler truths, which need no OpenSees, serve the tests of single steps:

- `plane`: shear buildings and plane frames with named members, which `opensees_frame` also builds in OpenSees;
- `cantilevers`: buildings that lose stiffness at a given second of a record;
- `histories`: shear buildings with their true drifts;
- `known_modes`: bare arrays with known modes, for identification;
- `ground_and_roof`: two sensors under ground motion of any colour.
"""

from tests.kit.designs import FEATURES, KINDS, draw
from tests.kit.instruments import MEMS_NOISE, Instruments, instrument
from tests.kit.motions import peer_motion, real_motion
from tests.kit.shaking import Response, earthquake
from tests.kit.structure import Damage, Structure
from tests.kit.vibration import ambient

__all__ = [
    "FEATURES", "KINDS", "MEMS_NOISE", "Damage", "Instruments", "Response", "Structure",
    "ambient", "draw", "earthquake", "instrument", "peer_motion", "real_motion",
]  # fmt: skip
