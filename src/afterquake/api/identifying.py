"""The modes of a record."""

import logging
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from afterquake.api.reading import read
from afterquake.core.building import Building
from afterquake.core.mode import Mode
from afterquake.core.record import Record
from afterquake.errors import InputError
from afterquake.oma.automatic import identify_modes
from afterquake.oma.search import FEWEST_SAMPLES
from afterquake.oma.tracking.tones import steady_tones
from afterquake.pipeline.match import match_channels
from afterquake.quality.signal_checks import gaps_in_words
from afterquake.readers.building_file import as_building
from afterquake.signals.fills import without_fills
from afterquake.signals.gaps import runs

log = logging.getLogger("afterquake")
MOST_CHANNELS = 1000
AMPLE_SECONDS = 15  # in less than this, finding nothing says more about the record than the building


def modes(
    record: Any,
    building: str | PathLike[str] | Building | None = None,
    method: str = "ssi",
    sample_rate: float | None = None,
) -> tuple[Mode, ...]:
    """Identify the natural frequencies, damping ratios and mode shapes in a record.

    Parameters
    ----------
    record : path, Record or array
        Anything that `read` takes.
    building : path or Building, optional
        It picks the channels. Its sensors on floor 0 are the input, and zero in every shape.
    method : {"ssi", "tdd"}
        Stochastic subspace identification, or time domain decomposition.
    sample_rate : float, optional
        In Hz, for a record that states none.

    Returns
    -------
    tuple of Mode
        By rising frequency. Shapes follow the record's channels, or with a building its sensors, and are empty if
        the channels' clocks differ.
    """
    return channels_and_modes(record, building, method, sample_rate)[1]


def channels_and_modes(
    source: Any, building: str | PathLike[str] | Building | None, method: str, sample_rate: float | None
) -> tuple[tuple[str, ...], tuple[Mode, ...]]:
    """The modes, and the channels that their shapes follow."""
    known = None if building is None else as_building(building, unfinished=True)
    record = read(source, known, sample_rate=sample_rate)
    for warning in record.warnings:
        log.warning("%s: %s", record.name, warning)
    if len(record.channels) > MOST_CHANNELS:
        raise InputError(
            f"{record.name}: it has {len(record.channels)} channels, and modes are found from {MOST_CHANNELS} at most. "
            "A table holds one channel a column; a building file can pick some."
        )
    if record.values.shape[1] < FEWEST_SAMPLES:
        raise _too_short(record)
    record = replace(record, values=without_fills(record.values, record.sample_rate))
    if (missing := np.isnan(record.values.sum(axis=0))).any() and not missing.all():
        log.warning("%s: it has %s.", record.name, gaps_in_words(*runs(missing), record.sample_rate, record.start))
    if known is None:
        channels = tuple(channel.name for channel in record.channels)
        found = identify_modes(record.values, record.sample_rate, method=method)
    else:
        channels, found = tuple(sensor.channel for sensor in known.sensors), _of_building(record, known, method)

    if not found and record.duration < AMPLE_SECONDS:
        raise _too_short(record)
    if not found:
        log.warning("%s: no mode stands out. A longer or stronger record, with few gaps, may show one.", record.name)
    elif unused := [name for name, entry in zip(channels, found[0].shape, strict=True) if np.isnan(entry)]:
        log.warning("%s: left out as missing, flat or mostly gaps: %s.", record.name, ", ".join(unused))
    if tones := steady_tones(record.values, record.sample_rate, found):
        named = ", ".join(f"{tone:.3g}" for tone in tones)
        log.warning(
            "%s: machinery seems to run at %s Hz. That is no mode, and may hide one beside it.", record.name, named
        )
    if not record.synchronised:
        found = tuple(replace(mode, shape=np.empty(0)) for mode in found)
    return channels, found


def _of_building(record: Record, building: Building, method: str) -> tuple[Mode, ...]:
    measurement = match_channels(record, building)
    above = measurement.above
    if not above.any():
        raise InputError(f"{record.name}: it holds no sensor above floor 0. Check the floors in the building file.")
    ground = measurement.ground()
    found = identify_modes(measurement.acceleration[above], record.sample_rate, ground=ground, method=method)
    places = {sensor.channel: place for place, sensor in enumerate(building.sensors)}
    rows = np.array([places[channel] for channel in measurement.channels])
    shapes = np.full((len(found), len(places)), np.nan)
    for shape, mode in zip(shapes, found, strict=True):
        shape[rows[above]], shape[rows[~above]] = mode.shape, 0.0
    return tuple(replace(mode, shape=shape) for mode, shape in zip(found, shapes, strict=True))


def _too_short(record: Record) -> InputError:
    return InputError(
        f"{record.name}: at {record.duration:.3g} s ({record.values.shape[1]} samples) it is too short to show a mode. "
        "Record a minute or more, and at least 50 periods of the slowest mode."
    )
