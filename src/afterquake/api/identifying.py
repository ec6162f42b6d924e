"""The modes of a record."""

import logging
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from afterquake.api.reading import only_source
from afterquake.api.stretches import RecordStretches
from afterquake.core.building import Building
from afterquake.core.mode import Mode
from afterquake.core.record import Record
from afterquake.errors import InputError
from afterquake.oma.automatic import building_modes, pooled_modes
from afterquake.oma.search import FEWEST_SAMPLES
from afterquake.oma.tracking.tones import steady_tones
from afterquake.pipeline.match import match_channels
from afterquake.quality.signal_checks import gaps_in_words
from afterquake.readers.building_file import as_building
from afterquake.readers.sources import open_source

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
    stretches = RecordStretches(open_source(only_source(source, known), known, sample_rate=sample_rate))
    record = stretches.first
    for warning in record.warnings:
        log.warning("%s: %s", record.name, warning)
    if len(record.channels) > MOST_CHANNELS:
        raise InputError(
            f"{record.name}: it has {len(record.channels)} channels, and modes are found from {MOST_CHANNELS} at most. "
            "A table holds one channel a column; a building file can pick some."
        )
    if known is None:
        channels = tuple(channel.name for channel in record.channels)
        found = pooled_modes(lambda: (each.values for each in stretches), len(channels), record.sample_rate, method)
    else:
        channels, found = tuple(sensor.channel for sensor in known.sensors), _of_building(stretches, known, method)
    if len((gaps := stretches.gaps())[0]):
        log.warning("%s: it has %s.", record.name, gaps_in_words(*gaps, record.sample_rate, record.start))

    if not found and (record.duration < AMPLE_SECONDS or record.values.shape[1] < FEWEST_SAMPLES):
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


def _of_building(stretches: RecordStretches, building: Building, method: str) -> tuple[Mode, ...]:
    sensors = match_channels(stretches.first, building).sensors
    if not any(sensor.floor for sensor in sensors):
        name = stretches.first.name
        raise InputError(f"{name}: it holds no sensor above floor 0. Check the floors in the building file.")
    found = building_modes(lambda: (match_channels(each, building) for each in stretches), building, method)
    at_base = [sensor in sensors and not sensor.floor for sensor in building.sensors]
    return tuple(replace(mode, shape=np.where(at_base, 0.0, mode.shape)) for mode in found)


def _too_short(record: Record) -> InputError:
    return InputError(
        f"{record.name}: at {record.duration:.3g} s ({record.values.shape[1]} samples) it is too short to show a mode. "
        "Record a minute or more, and at least 50 periods of the slowest mode."
    )
