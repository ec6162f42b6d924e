"""A stream's samples as a record in m/s2, converted and joined by the code that reads files."""

import time
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np

from afterquake.core.building import Building
from afterquake.core.record import SI_ACCELERATION, Record
from afterquake.errors import InputError
from afterquake.live.seed_names import SEED_NAME, Form
from afterquake.readers.file import File
from afterquake.readers.formats.stationxml import Epoch, epochs_in, with_epoch
from afterquake.readers.sources import Source, read_source
from afterquake.readers.trace import Clock, Content, Trace

NAME = "live"
UNITS = {"counts": "counts", "unscaled": SI_ACCELERATION, "si": SI_ACCELERATION}


def station_epochs(paths: Sequence[Path]) -> Mapping[str, list[Epoch]]:
    for path in paths:
        if not (path.is_file() and epochs_in([File(path)])):
            raise InputError(f"{path}: is not StationXML with channels' responses. Ask the network's operator for it.")
    return epochs_in(map(File, paths))


@dataclass(frozen=True)
class Calibration:
    """A channel's counts are converted by StationXML, or else by its sensor's scale or the baseline's sensitivity."""

    building: Building
    sensitivities: Mapping[str, float]  # the baseline's, in m/s2 a count
    epochs: Mapping[str, list[Epoch]]

    def record(self, traces: Iterable[Trace], forms: Mapping[str, Form]) -> Record:
        """`forms` tells what each channel's samples are."""
        building = self.building
        if "si" in forms.values():
            sensors = (replace(one, scale=None) if forms.get(one.channel) == "si" else one for one in building.sensors)
            building = replace(building, sensors=tuple(sensors))
        content = Content("SeedLink", tuple(self._calibrated(trace, forms[trace.name]) for trace in traces))
        return read_source(Source(NAME, held=content), building)

    def gains(self, forms: Mapping[str, Form], moment: float) -> dict[str, float]:
        """The m/s2 in one of each channel's samples, at a POSIX second."""
        ones = (Trace(name, np.ones(2), Clock(100.0, moment, dated=True)) for name in forms)
        record = self.record(ones, forms)
        return {channel.name: abs(float(row[0])) for channel, row in zip(record.channels, record.values, strict=True)}

    def lacking(self) -> str | None:
        """Why a seismic network's stream could not be converted, whatever it sends."""
        if not self.building.units:
            for sensor in self.building.sensors:
                name = sensor.channel
                if SEED_NAME.fullmatch(name) and name not in self.sensitivities and name not in self.epochs:
                    return (
                        f"{self.building.name}: nothing says what a count of channel {name!r} is in m/s2, so no "
                        "earthquake could be measured. Give its StationXML with --stations, or give its sensor a "
                        "scale in the building file, and [records] the units that the scale leads to."
                    )
        if self.epochs:
            try:
                latest = min(time.time(), *(max(one.end for one in own) - 1 for own in self.epochs.values()))
                self.gains(dict.fromkeys(self.epochs, "counts"), latest)
            except InputError as error:
                return f"{self.building.name}: {error}"
        return None

    def _calibrated(self, trace: Trace, form: Form) -> Trace:
        is_sensor = trace.name != self.building.temperature_channel
        trace = replace(trace, units=UNITS.get(form) if is_sensor else None, networked=True)
        if trace.units != "counts":
            return trace
        if trace.name in self.epochs:
            trace = with_epoch(trace, self.epochs[trace.name])
        return trace if trace.sensitivity else replace(trace, sensitivity=self.sensitivities.get(trace.name))
