"""What some tests need, and not every machine has. Under `AFTERQUAKE_REQUIRE_ALL`, a missing program fails."""

import os
from pathlib import Path

import pytest

REQUIRE_ALL = bool(os.environ.get("AFTERQUAKE_REQUIRE_ALL"))
DATA = Path(os.environ.get("AFTERQUAKE_DATA", Path(__file__).parents[2] / "shared" / "data"))


def unavailable(name, error):
    if REQUIRE_ALL:
        raise error
    pytest.skip(f"{name} cannot load here: {error}")


def published_data():
    """The folder of published records, which is not part of the project. One that was named must be there."""
    if not DATA.is_dir():
        give_up = pytest.fail if "AFTERQUAKE_DATA" in os.environ else pytest.skip
        give_up(f"no published records at {DATA}; set AFTERQUAKE_DATA")
    return DATA


def opensees():
    try:
        import openseespy.opensees as ops
    except (ImportError, RuntimeError) as error:
        unavailable("OpenSees", error)
    return ops
