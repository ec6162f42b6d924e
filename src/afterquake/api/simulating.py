"""A record of the modelled building."""

import logging
import math
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.core.building import Building
from afterquake.core.record import SI_ACCELERATION, Record, sensor_record
from afterquake.errors import InputError
from afterquake.readers.building_file import as_building
from afterquake.simulation.building import simulated_model
from afterquake.simulation.damage import Damage, damaged, parse_damage
from afterquake.simulation.recording import AMBIENT_RMS, record_response
from afterquake.store.simulation_file import save_simulation, simulation_output

DEFAULT_SECONDS = 600.0
DEFAULT_SAMPLE_RATE = 100.0
DEFAULT_NOISE = 0.02
QUIET_SECONDS = 300.0  # by default, before the earthquake and again after it
VERTICAL_SHARE = 2 / 3  # of a synthetic earthquake's horizontal motion, by the usual rule of thumb
MOST_VALUES = 200_000_000

log = logging.getLogger("afterquake")


def simulate(
    building: Building | str | PathLike[str],
    *,
    damage: Damage | None = None,
    motion: Any = None,
    motion_units: str | None = None,
    magnitude: float | None = None,
    duration: float | None = None,
    noise: float = DEFAULT_NOISE,
    ambient: float = AMBIENT_RMS,
    damping: float | None = None,
    seed: int | None = None,
    out: str | PathLike[str] | None = None,
    force: bool = False,
) -> Record:
    """What the building's sensors would record: ambient vibration, with an earthquake in its middle if one is given.

    Parameters
    ----------
    building : Building or path
    damage : mapping or str, optional
        The share of stiffness lost, by name, from the first sample on: ``{"C3-1": 0.5}`` or ``"S7y+x=0.3"``.
    motion : anything that `read` takes, optional
        A ground acceleration: one channel, or x and y, or those and the vertical.
    motion_units : str, optional
        Its units, where it states none.
    magnitude : float, optional
        From 6 to 9: draws a synthetic earthquake in place of `motion`.
    duration : float, optional
        In seconds.
    noise : float
        The sensors' white noise, as a share of `ambient`.
    ambient : float
        The RMS acceleration above the ground, in m/s2.
    damping : float, optional
        Of the structure, as a share of critical.
    seed : int, optional
        Without one, every call gives a new record.
    out : path, optional
        A .csv or .npy file to write. It replaces only a simulated record.
    force : bool
        Let `out` replace any file.

    Returns
    -------
    Record
    """
    building = as_building(building)
    _check_range("duration", duration, 1, math.inf)
    _check_range("noise", noise, 0, 100)
    _check_range("ambient level", ambient, 0, 10)
    _check_range("damping", damping, 0.001, 0.5)
    _check_range("magnitude", magnitude, 6, 9)
    _check_range("seed", seed, 0, math.inf)
    if motion is not None and magnitude is not None:
        raise InputError("Give a motion or a magnitude, not both.")
    if motion is None and motion_units:
        raise InputError("Motion units were given with no motion. Add --motion FILE.")
    output = None if out is None else simulation_output(Path(out), force)
    if output:
        output.check()

    model = damaged(simulated_model(building), parse_damage(damage))
    rate, random = building.sample_rate or DEFAULT_SAMPLE_RATE, np.random.default_rng(seed)
    earthquake = {}
    if motion is not None:
        components = read_motion(motion, motion_units, rate)
        axes = "xyz" if len(components) > 1 or "x" in model.motions else "y"
        earthquake = dict(zip(axes, components, strict=False))
    elif magnitude is not None:
        earthquake = _draw_motion(magnitude, rate, random, any(sensor.axis == "z" for sensor in building.sensors))
    samples = _samples(duration, max(map(len, earthquake.values()), default=0), rate, len(building.sensors))
    values = record_response(
        building, model, samples, rate, random, earthquake=earthquake, noise=noise, ambient=ambient, damping=damping
    )
    record = sensor_record(output.path.name if output else "simulated", building, values, rate)
    if output:
        save_simulation(record, building, output)
    return record


def _check_range(name: str, value: float | None, lowest: float, highest: float) -> None:
    if value is not None and not (lowest <= value <= highest and math.isfinite(value)):
        allowed = f"from {lowest:g} to {highest:g}" if highest < math.inf else f"of at least {lowest:g}"
        raise InputError(f"The {name} cannot be {value:g}. Give a number {allowed}.")


def _samples(duration: float | None, shaking: int, rate: float, channels: int) -> int:
    if duration is None:
        duration = shaking / rate + 2 * QUIET_SECONDS if shaking else DEFAULT_SECONDS
    samples = round(duration * rate)
    if samples < shaking:
        raise InputError(f"The earthquake lasts {shaking / rate:.0f} s, more than {duration:g} s. Raise --duration.")
    longest = MOST_VALUES / max(channels, 10) / rate
    if duration > longest:
        raise InputError(f"One record of this building can last {longest:.0f} s at most. Simulate several seeds.")
    return samples


def read_motion(motion: Any, units: str | None, rate: float, assumed: str | None = None) -> Floats:
    """One to three components in m/s2 at `rate`. A file may contradict units `assumed`, but not `units`."""
    from afterquake.api.reading import read
    from afterquake.signals.resampling import resample

    record = read(motion, units=units, sample_rate=rate if isinstance(motion, np.ndarray) else None)
    if len(record.channels) > 3:
        raise InputError(f"{record.name}: has {len(record.channels)} channels. A motion has x, then y, then z.")
    if any(channel.units != SI_ACCELERATION for channel in record.channels):
        if assumed:
            return read_motion(motion, assumed, rate)
        raise InputError(f"{record.name}: does not state its units of acceleration. Add them, as in --motion-units g.")
    if not np.isfinite(record.values).all():
        raise InputError(f"{record.name}: has gaps. A motion needs every sample.")
    return resample(record.values, record.sample_rate, rate)


def _draw_motion(magnitude: float, rate: float, random: np.random.Generator, vertical: bool) -> dict[str, Floats]:
    from afterquake.simulation.motions import synthetic_motion
    from afterquake.simulation.scenario import LARGEST_FITTED_MAGNITUDE, Scenario

    if magnitude > LARGEST_FITTED_MAGNITUDE:
        log.warning(
            "Above magnitude %g a synthetic motion is a test input, not a prediction.", LARGEST_FITTED_MAGNITUDE
        )
    parameters = Scenario(magnitude).draw(random)
    shares = {"x": 1.0, "y": 1.0} | ({"z": VERTICAL_SHARE} if vertical else {})
    return {axis: share * synthetic_motion(parameters, rate, random) for axis, share in shares.items()}
