import pytest

from tests.live.ordeal import in_peace
from tests.live.rehearsal import earthquake, town_hall


@pytest.fixture(scope="session")
def hall_baseline():
    return town_hall()[1]


@pytest.fixture(scope="session")
def damaging():
    """An earthquake that takes 30% of the first storey's stiffness."""
    return earthquake(damage={1: 0.3})


@pytest.fixture(scope="session")
def watched(hall_baseline, damaging, tmp_path_factory):
    """The store of a watcher that saw it in peace. Tests only read it."""
    return in_peace(hall_baseline, damaging, tmp_path_factory.mktemp("watched") / "store.db")
