"""Every batch command and its Python twin, on inputs from small to large. The live ones are in `live_speed`."""

import compileall
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np

import afterquake
from afterquake.readers.building_file import building_text
from benchmarks.measure import Figure, in_fresh_process, seconds
from tests.truth import Truth, shear_building

SIZES = {  # storeys, channels, seconds
    "3 storeys, 1 channel, 1 minute": (3, 1, 60),
    "12 storeys, 12 channels, 10 minutes": (12, 12, 600),
    "12 storeys, 12 channels, 100 minutes": (12, 12, 6000),
    "60 storeys, 200 channels, 10 minutes": (60, 200, 600),
}


def command(*arguments):
    """A quick one is run twice, since the first run may fill caches."""
    first = in_fresh_process("-m", "afterquake", *arguments)
    return first if first[0] > 5 else min(first, in_fresh_process("-m", "afterquake", *arguments))


def inputs(folder, storeys, channels, duration):
    building = shear_building(storeys, np.linspace(storeys, 1, channels).round().astype(int).tolist())
    sensors = tuple(replace(sensor, channel=str(n + 1)) for n, sensor in enumerate(building.sensors))
    building = replace(building, sensors=sensors, units="m/s2", sample_rate=50)
    rng = np.random.default_rng(2000 + storeys)
    truth = Truth.drawn(building, rng)
    (folder / "b.toml").write_text(building_text(building))
    for name, losses in (("healthy", {}), ("after", {2: 0.4})):
        np.save(folder / f"{name}.npy", truth.damaged(losses).ambient(duration, rng).values.T.astype(np.float32))
    return (folder / name for name in ("b.toml", "healthy.npy", "after.npy", "b.aq"))


def jobs(folder, size):
    building, healthy, after, baseline = inputs(folder, *size)
    out, duration = folder / "s.npy", size[2]
    yield ("info", after), lambda: afterquake.info(after)
    yield ("init", after), lambda: afterquake.init(after)
    yield ("modes", after, "--building", building), lambda: afterquake.modes(after, building)
    yield (
        ("simulate", building, "--out", out, "--duration", duration),
        lambda: afterquake.simulate(building, duration=duration, out=out),
    )
    yield ("learn", building, healthy, "--out", baseline), lambda: afterquake.learn(building, healthy, out=baseline)
    yield ("assess", baseline, after), lambda: afterquake.assess(baseline, after)
    if duration <= 600 and size[1] < 200:
        yield ("plan", building), lambda: afterquake.plan(building)


def run():
    # As any installation does, whatever PYTHONDONTWRITEBYTECODE says.
    compileall.compile_dir(Path(afterquake.__file__).parent, quiet=1)
    imports = min(in_fresh_process("-c", "import numpy, scipy.fft, scipy.linalg, scipy.special")[0] for _ in range(3))
    yield Figure("Importing NumPy and SciPy, s", imports)
    yield Figure("--help, as a share of that", command("--help")[0] / imports, at_most=0.5)
    for number, (title, size) in enumerate(SIZES.items()):
        with tempfile.TemporaryDirectory() as folder:
            for arguments, twin in jobs(Path(folder), size):
                elapsed, megabytes = command(*arguments)
                yield Figure(f"{title}: {arguments[0]}: command, s", elapsed)
                yield Figure("  its peak memory, MB", megabytes)
                yield Figure("  Python, warm, s", seconds(twin, 1))
                if arguments[0] == "assess" and number < 2:
                    yield Figure("  the command over importing NumPy and SciPy", elapsed / imports, at_most=2)
    with tempfile.TemporaryDirectory() as folder:
        elapsed, megabytes = command("demo", "--report", Path(folder) / "demo.html")
        yield Figure("demo, s", elapsed)
        yield Figure("  its peak memory, MB", megabytes)
