"""ObsPy's streams, and through ObsPy the binary formats that we do not read ourselves, such as SAC and EVT."""

import warnings
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from afterquake.errors import InputError, import_extra
from afterquake.readers.file import File
from afterquake.readers.formats.fortran import CUT_SHORT, direction
from afterquake.readers.formats.stationxml import with_response
from afterquake.readers.trace import Clock, Content, NotARecord, Place, Samples, Trace

_SAC_MEASURES = {6: "displacement", 7: "velocity"}
_SAC_VOLTS = 50
_NEVER = ("PICKLE", "CSS", "NNSA_KB_CORE", "Q")  # a pickle runs code, and the others point to further files
_CALIBRATED = ("KINEMETRICS_EVT", "KNET")  # whose `calib` leads to m/s2
UNKNOWN = "it is damaged, or in no format that Afterquake reads. Export it as CSV or miniSEED."


def read(file: File) -> Content:
    try:
        import_extra("obspy", "obspy")
    except InputError as error:
        raise NotARecord(f"it is in no format that Afterquake reads by itself. {error}") from error
    from obspy.core.util.base import ENTRY_POINTS, buffered_load_entry_point

    file.check_size()
    # Not obspy.read, which takes a path as a pattern and may unpack it. Several plug-ins open only paths.
    with warnings.catch_warnings(), TemporaryDirectory() as folder:
        warnings.simplefilter("ignore")
        path = file.path if file.data is None else Path(folder, "record")
        if file.data is not None:
            path.write_bytes(file.data)
        for name, entry in ENTRY_POINTS["waveform"].items():
            plugin = partial(buffered_load_entry_point, entry.dist.name, f"obspy.plugin.waveform.{name}")
            known = False
            with suppress(Exception):
                known = name not in _NEVER and plugin("isFormat")(str(path))
            if known:
                return replace(stream_content(plugin("readFormat")(str(path)), name), format=name)
    raise NotARecord(UNKNOWN)


def stream_content(stream: Iterable[Any], format: str | None = None) -> Content:
    traces = []
    for number, given in enumerate(stream, 1):
        stats = given.stats
        if given.data.dtype.kind not in "fiu" or stats.sampling_rate <= 0:
            continue
        if stats.npts != len(given.data):
            raise InputError(f"its header states {stats.npts} samples, but it holds {len(given.data)}. {CUT_SHORT}")
        values = np.ma.filled(given.data.astype(float), np.nan) if np.ma.isMaskedArray(given.data) else given.data
        start = stats.starttime.timestamp
        clock = Clock(float(stats.sampling_rate), start, dated=start > 86400)  # ObsPy's default is 1970
        trace = seed_trace(given.id, values, values[:: max(1, len(values) // 1000)], clock)
        if given.id == "...":
            trace = replace(trace, name=str(number), unnamed=True)
        kind = stats.get("sac", {}).get("idep")
        if kind in _SAC_MEASURES or kind == _SAC_VOLTS:
            trace = replace(trace, measures=_SAC_MEASURES.get(kind), units="V" if kind == _SAC_VOLTS else None)
        elif trace.units and stats.get("_format", format) in _CALIBRATED:
            trace = replace(trace, sensitivity=float(stats.calib))
        elif trace.units and (response := getattr(stats.get("response"), "instrument_sensitivity", None)):
            trace = with_response(trace, response.value, response.input_units)
        traces.append(trace)
    if not traces:
        raise NotARecord("it holds no samples. Give a record of accelerations.")
    return Content("ObsPy stream", tuple(traces))


def seed_trace(name: str, values: Samples, some: Any, clock: Clock) -> Trace:
    """These formats state no units, but whole numbers (judged by `some` of them) are a digitiser's counts."""
    whole = some.dtype.kind in "iu" or (len(np.unique(some)) > 3 and not (np.nan_to_num(some) % 1).any())
    pointing = direction(name[-1]) if name[-1] in "NEZ" else None
    return Trace(name, values, clock, "counts" if whole else None, networked=True, place=Place("", pointing))
