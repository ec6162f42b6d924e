"""National Instruments' TDMS."""

import struct
from dataclasses import replace
from typing import Any

import numpy as np

from afterquake.readers.faults import damaged, parsing
from afterquake.readers.file import File
from afterquake.readers.formats.arrays import named_content
from afterquake.readers.formats.fortran import even_clock
from afterquake.readers.trace import Content, Trace

LEAD_IN_BYTES = 28
NEVER_CLOSED = 2**64 - 1
BIG_ENDIAN = 0x40


def read(file: File) -> Content:
    from nptdms import TdmsFile

    file.check_size()
    warnings = () if _is_complete(file) else ("It was never closed, so its end may be missing.",)
    with file.open() as stream, parsing("TDMS"):
        stated = sum(len(one) for group in TdmsFile.read_metadata(stream).groups() for one in group.channels())
        if stated > 8 * file.size:
            raise damaged(f"its header states {stated} values, more than it can hold")
        stream.seek(0)
        groups = [group for group in TdmsFile.read(stream).groups() if any(map(len, group.channels()))]
    traces = []
    for group in groups:
        channels = [one for one in group.channels() if len(one) and one.dtype.kind in "fiuM"]
        own = [_waveform(one) for one in channels if "wf_increment" in one.properties and one.dtype.kind != "M"]
        if not own and channels:  # plain columns, one of which may be time
            units = {one.name: one.properties["unit_string"] for one in channels if one.properties.get("unit_string")}
            own = list(named_content("TDMS", {one.name: one[:] for one in channels}, units).traces)
        traces += [replace(trace, origin=group.name * (len(groups) > 1)) for trace in own]
    return Content("TDMS", tuple(traces), warnings)


def _waveform(channel: Any) -> Trace:
    details = channel.properties
    time = details.get("wf_start_time")
    start = float((time - np.datetime64(0, "s")) / np.timedelta64(1, "s")) if isinstance(time, np.datetime64) else 0
    clock = even_clock(float(details["wf_increment"]), start if start > 0 else None)
    clock = replace(clock, start=(clock.start or 0) + float(details.get("wf_start_offset", 0)))
    units = details.get("unit_string") or details.get("NI_UnitDescription") or None
    spectrum = str(details.get("wf_xunit_string", "")).lower() == "hz"
    return Trace(channel.name, channel[:], clock, units, measures="a spectrum" if spectrum else None)


def _is_complete(file: File) -> bool:
    """Follow the chain of segments, since npTDMS reads a cut file as a shorter one."""
    position = 0
    with file.open() as stream:
        while position < file.size:
            stream.seek(position)
            lead_in = stream.read(LEAD_IN_BYTES)
            if len(lead_in) < LEAD_IN_BYTES or not lead_in.startswith(b"TDSm"):
                break
            (length,) = struct.unpack_from(">Q" if lead_in[4] & BIG_ENDIAN else "<Q", lead_in, 12)
            if length == NEVER_CLOSED:
                return False
            position += LEAD_IN_BYTES + length
    if position != file.size:
        raise damaged("its segments do not end where the file does")
    return True
