"""The programs that some tests need, and that not every machine can load."""

import os

import pytest


def unavailable(name, error):
    if os.environ.get("AFTERQUAKE_REQUIRE_ALL"):
        raise error
    pytest.skip(f"{name} cannot load here: {error}")


def opensees():
    try:
        import openseespy.opensees as ops
    except (ImportError, RuntimeError) as error:
        unavailable("OpenSees", error)
    return ops
