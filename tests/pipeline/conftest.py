import numpy as np
import pytest

import afterquake
from tests.kit.cantilevers import Structure
from tests.ordeals import Site


@pytest.fixture(scope="session")
def site():
    """Four storeys at 2.5 Hz with a sensor on every floor, and half an hour of them learnt."""
    rng = np.random.default_rng(70)
    structure = Structure.drawn(rng)
    return Site(structure, afterquake.learn(structure.building, [structure.record(600, rng) for _ in range(3)]))


@pytest.fixture(scope="session")
def references(site):
    """What a record can be judged against: a baseline of each method, or the building alone."""
    rng, building = np.random.default_rng(71), site.structure.building
    healthy = [site.structure.record(600, rng) for _ in range(4)]
    return {
        "modal": site.baseline,
        "cvae": afterquake.learn(building, healthy, method="cvae", simulations=20, epochs=2),
        "kdme": afterquake.learn(building, healthy, method="kdme"),
        "none": building,
    }
