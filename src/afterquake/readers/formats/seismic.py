"""ObsPy's streams, and through ObsPy the binary formats that we do not read ourselves, such as SAC and EVT."""

import re
import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from afterquake.errors import InputError, import_extra
from afterquake.readers.directions import direction
from afterquake.readers.faults import NotARecord, UnknownFormat, damaged, parsing
from afterquake.readers.file import File
from afterquake.readers.formats.stationxml import with_response
from afterquake.readers.seed_codes import other_instrument
from afterquake.readers.trace import Clock, Content, Location, Samples, Trace
from afterquake.readers.units import quantity

_SAC_MEASURES = {6: "displacement", 7: "velocity", 8: "acceleration"}
_OUTPUTS = {"DISP": "displacement", "VEL": "velocity", "ACC": "acceleration"}
_SAC_VOLTS = 50
_NEVER = ("PICKLE", "CSS", "NNSA_KB_CORE", "Q")  # a pickle runs code, and the others point to further files
_CALIBRATED = ("KINEMETRICS_EVT", "KNET")  # whose `calib` leads to m/s2


def read(file: File) -> Content:
    try:
        import_extra("obspy", "obspy")
    except InputError as error:
        raise UnknownFormat(f"this format is not read by Afterquake itself. {error}") from error
    from obspy.core.util.base import ENTRY_POINTS

    file.check_size()
    # Not obspy.read, which takes a path as a pattern and may unpack it. Several plug-ins open only paths.
    with warnings.catch_warnings(record=True) as caught, TemporaryDirectory(ignore_cleanup_errors=True) as folder:
        warnings.simplefilter("ignore")
        path = file.path if file.data is None else Path(folder, "record")
        if file.data is not None:
            path.write_bytes(file.data)
        for name in ENTRY_POINTS["waveform"]:
            plugin = partial(_plugin, name)
            known = False
            with suppress(Exception):
                known = name not in _NEVER and plugin("isFormat")(str(path))
            if known:
                if name == "MSEED":  # ObsPy only warns of the records that it skips
                    warnings.simplefilter("always", UserWarning)
                with parsing(name, bugs=()):  # some plug-ins claim any file, and then fail in any way
                    stream = plugin("readFormat")(str(path))
                notes = tuple(f"ObsPy warns: {' '.join(str(one.message).split())}" for one in caught[:1])
                return replace(stream_content(stream, name), format=name, warnings=notes)
    raise UnknownFormat("this format is not read. Export it as CSV or miniSEED.")


@cache
def _plugin(format: str, function: str) -> Any:
    from obspy.core.util.base import ENTRY_POINTS, buffered_load_entry_point

    package = ENTRY_POINTS["waveform"][format].dist.name
    return buffered_load_entry_point(package, f"obspy.plugin.waveform.{format}", function)


def stream_content(stream: Iterable[Any], format: str | None = None) -> Content:
    traces = []
    for number, given in enumerate(stream, 1):
        stats = given.stats
        if given.data.dtype.kind not in "fiu" or stats.sampling_rate <= 0:
            continue
        if stats.npts != len(given.data):
            raise damaged(f"its header states {stats.npts} samples, but it holds {len(given.data)}")
        values = np.ma.filled(given.data.astype(float), np.nan) if np.ma.isMaskedArray(given.data) else given.data
        start = stats.starttime.timestamp
        clock = Clock(float(stats.sampling_rate), start, dated=start > 86400)  # ObsPy's default is 1970
        trace = seed_trace(given.id, values, values[:: max(1, len(values) // 1000)], clock)
        if given.id == "...":
            trace = replace(trace, name=str(number), unnamed=True)
        traces.append(_as_stated(trace, stats, format))
    if not traces:
        raise NotARecord("it holds no samples. Give a record of accelerations.")
    return Content("ObsPy stream", tuple(traces))


def _as_stated(trace: Trace, stats: Any, format: str | None) -> Trace:
    """With what ObsPy's header and history say that the samples are."""
    kind = stats.get("sac", {}).get("idep")
    outputs = re.findall(r"remove_response\(.*output='(DISP|VEL|ACC)'", "\n".join(stats.get("processing", ())))
    measured = _OUTPUTS[outputs[-1]] if outputs else _SAC_MEASURES.get(kind)
    if "acceleration" in (measured, quantity(stats.get("ascii", {}).get("unit"))):
        trace = replace(trace, other_instrument=None)
    elif measured:
        return replace(trace, measures=measured, units=None)
    if kind == _SAC_VOLTS:
        return replace(trace, units="V")
    if trace.units and stats.get("_format", format) in _CALIBRATED:
        return replace(trace, sensitivity=float(stats.calib))
    response = getattr(stats.get("response"), "instrument_sensitivity", None)
    return with_response(trace, response.value, response.input_units) if response else trace


def seed_trace(name: str, values: Samples, some: Any, clock: Clock) -> Trace:
    """These formats state no units, but whole numbers (judged by `some` of them) are a digitiser's counts."""
    whole = some.dtype.kind in "iu" or (len(np.unique(some)) > 3 and not (np.nan_to_num(some) % 1).any())
    pointing = direction(name[-1]) if name[-1] in "NEZ" else None
    units, instrument = "counts" if whole else None, other_instrument(name)
    return Trace(
        name, values, clock, units, networked=True, other_instrument=instrument, location=Location("", pointing)
    )
