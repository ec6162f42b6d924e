"""The channels of several files that make one record."""

import re
from collections.abc import Callable, Iterable
from pathlib import Path

from afterquake.errors import InputError
from afterquake.readers.file import File
from afterquake.readers.trace import Content, NoAcceleration, NotARecord, Trace

_ANCILLARY_SUFFIXES = (
    r"\.(toml|md|rst|pdf|ps|png|jpe?g|gif|svg|tiff?|html?|json|jsonl|ya?ml|ini|cfg|log|docx?|pptx?|kml|kmz|py|ipynb|m|"
    r"tcl|sh|db|sqlite3?|(db|sqlite3?)-(wal|shm|journal)|tdms_index|part|tmp|lock|bak|baseline|aqb?)"
)
_RECORD_SUFFIXES = r"\.(csv|tsv|xlsx|npy|npz|mat|mseed|at2|v[12]c?|smc|sac|tdms|lvm|uff|h5|hdf5|parquet)"


def is_ancillary(path: Path) -> bool:
    """Whether its name alone shows that a file beside records is not one."""
    hidden = any(part.startswith((".", "~$", "__")) and part not in (".", "..") for part in path.parts)
    notes = re.match(r"read.?me|licen[cs]e|copying|thumbs\.db", path.name, re.I)
    phone_details = path.parent.name == "meta" and path.name in ("device.csv", "time.csv")
    return bool(hidden or notes or phone_details or re.fullmatch(_ANCILLARY_SUFFIXES, path.suffix, re.I))


def should_be_a_record(path: Path) -> bool:
    return re.fullmatch(_RECORD_SUFFIXES, path.suffix, re.I) is not None


def gather(files: Iterable[File], read: Callable[[File], Content]) -> Content:
    """Files of other kinds are passed over, but a damaged one stops the record: it would go missing unnoticed."""
    traces: list[Trace] = []
    archive = False
    formats, warnings, passed_over = [], [], []
    stations = []
    for file in files:
        if file.path.suffix.lower() == ".xml":
            stations.append(file)
            continue
        try:
            content = read(file)
        except NotARecord as error:
            if should_be_a_record(file.path) and not isinstance(error, NoAcceleration):
                raise InputError(f"{file.path.name}: {error}") from error
            passed_over.append(f"{file.path.name}: {error}")
            continue
        except InputError as error:
            raise InputError(f"{file.path.name}: {error}") from error
        traces += content.traces
        archive |= content.archive
        formats.append((content.format, any(trace.corrected for trace in content.traces)))
        warnings += [f"{file.path.name}: {warning}" for warning in content.warnings]
    if not traces:
        raise NotARecord(passed_over[0] if len(passed_over) == 1 else "none of its files holds accelerations.")
    best = max(corrected for _, corrected in formats)
    names = dict.fromkeys(name for name, corrected in formats if corrected == best)
    return with_stations(Content(", ".join(names), tuple(traces), tuple(warnings), archive), stations)


def with_stations(content: Content, files: Iterable[File]) -> Content:
    if not any(trace.networked and trace.units == "counts" for trace in content.traces):
        return content
    from afterquake.readers.formats.stationxml import calibrated

    return calibrated(content, files)
