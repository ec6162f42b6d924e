import shutil
import subprocess
import sys

import pytest
from hypothesis import settings

from afterquake.parallel import one_blas_thread
from tests.requirements import DATA, REQUIRE_ALL, published_data, unavailable

settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=40)
settings.load_profile("seeded")


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport(item):
    """Where all is required, only a marker or the want of the published records may skip a test."""
    report = yield
    excused = item.get_closest_marker("skipif") or ("data" in item.fixturenames and not DATA.is_dir())
    if REQUIRE_ALL and report.skipped and not excused and not hasattr(report, "wasxfail"):
        report.outcome, report.longrepr = "failed", f"{report.longrepr[2]}, but AFTERQUAKE_REQUIRE_ALL is set"
    return report


@pytest.fixture(scope="session")
def data():
    return published_data()


@pytest.fixture(scope="session")
def cli():
    """Run the command line in its own process."""

    def run(*arguments, cwd=None):
        command = [sys.executable, "-m", "afterquake", *map(str, arguments)]
        return subprocess.run(command, capture_output=True, encoding="utf-8", errors="replace", cwd=cwd, check=False)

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
