"""The channels of several files that make one record."""

import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from pathlib import Path

from afterquake.readers.faults import NoAcceleration, NotARecord, named
from afterquake.readers.file import File
from afterquake.readers.trace import Content, Trace

_ANCILLARY_SUFFIXES = (
    r"\.(toml|md|rst|pdf|ps|png|jpe?g|gif|svg|tiff?|html?|json|jsonl|ya?ml|ini|cfg|docx?|pptx?|kml|kmz|py|ipynb|m|"
    r"tcl|sh|db|sqlite3?|(db|sqlite3?)-(wal|shm|journal)|tdms_index|part|tmp|lock|bak|baseline|aqb?)"
)
_RECORD_SUFFIXES = r"\.(csv|tsv|xlsx|npy|npz|mat|mseed|at2|v[12]c?|smc|sac|tdms|lvm|uff|h5|hdf5|parquet)"


def is_ancillary(path: Path) -> bool:
    """Whether its name alone shows that a file beside records is not one."""
    hidden = any(part.startswith((".", "~$", "__")) and part not in (".", "..") for part in path.parts)
    notes = re.match(r"read.?me|licen[cs]e|copying|thumbs\.db", path.name, re.I)
    phone_details = path.parent.name == "meta" and path.name in ("device.csv", "time.csv")
    return bool(hidden or notes or phone_details or re.fullmatch(_ANCILLARY_SUFFIXES, path.suffix, re.I))


def is_passed_over(path: Path, error: Exception) -> bool:
    """Whether a file that could not be read is a sound one of another kind, and not a record gone wrong."""
    return isinstance(error, NoAcceleration if re.fullmatch(_RECORD_SUFFIXES, path.suffix, re.I) else NotARecord)


def gather(files: Iterable[File], read: Callable[[File], Content]) -> Content:
    """Files of other kinds are passed over, but a damaged one stops the record: it would go missing unnoticed."""
    contents: list[tuple[Path, Content]] = []
    stations, passed_over = [], []
    for file in files:
        if file.path.suffix.lower() == ".xml":
            stations.append(file)
            continue
        try:
            contents.append((file.path, read(file)))
        except Exception as error:
            if not is_passed_over(file.path, error):
                with named(file.path.name):
                    raise
            passed_over.append(f"{file.path.name}: {error}")
    if not contents:
        raise NotARecord(passed_over[0] if len(passed_over) == 1 else "none of its files holds accelerations.")
    corrected = [content for _, content in contents if content.traces[0].corrected]
    whole = Content(
        ", ".join(dict.fromkeys(one.format for one in corrected or [content for _, content in contents])),
        tuple(_told_apart(contents)),
        tuple(f"{path.name}: {warning}" for path, content in contents for warning in content.warnings),
        any(content.archive for _, content in contents),
    )
    return with_stations(whole, stations)


def _told_apart(contents: list[tuple[Path, Content]]) -> Iterator[Trace]:
    """Files of one name, such as floor1/data.csv and floor2/data.csv, also go by their folder, archive or ending."""
    homes = [(path.stem if content.archive else path.parent.name, content) for path, content in contents]
    places = Counter(origin for origin, _ in {(one.origin, home) for home, content in homes for one in content.traces})
    endings = Counter(
        (home, origin)
        for home, origin, _ in {(home, one.origin, one.file_name) for home, content in homes for one in content.traces}
    )
    for home, content in homes:
        for trace in content.traces:
            # An agency's V1 and V2 are one channel.
            origin = trace.file_name if endings[home, trace.origin] > 1 and not trace.networked else trace.origin
            origin = f"{home}/{origin}" if places[trace.origin] > 1 else origin
            yield trace if origin == trace.origin else replace(trace, origin=origin)


def with_stations(content: Content, files: Iterable[File]) -> Content:
    if not any(trace.uncalibrated for trace in content.traces):
        return content
    from afterquake.readers.formats.stationxml import calibrated

    return calibrated(content, files)
