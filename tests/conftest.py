import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import settings

from afterquake.parallel import one_blas_thread
from tests.requirements import unavailable

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.fixture(scope="session")
def data():
    """The folder of published records, which is not part of the project."""
    folder = Path(os.environ.get("AFTERQUAKE_DATA", Path(__file__).parents[2] / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip(f"no published records at {folder}; set AFTERQUAKE_DATA")
    return folder


@pytest.fixture(scope="session")
def cli():
    """Run the command line in its own process."""

    def run(*arguments, cwd=None):
        command = [sys.executable, "-m", "afterquake", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, text=True, cwd=cwd, check=False)

    return run


@pytest.fixture
def browser():
    from playwright.sync_api import Error, sync_playwright

    with sync_playwright() as playwright:
        try:
            chromium = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        except Error as error:
            unavailable("Chromium", error)
        yield chromium
        chromium.close()


@pytest.fixture(scope="session", autouse=True)
def _one_blas_thread():
    with one_blas_thread():
        yield
