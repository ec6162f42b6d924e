"""Knowing a format by its content. Each format's module is imported only when one of its files turns up."""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from importlib import import_module

import numpy as np

from afterquake.errors import InputError
from afterquake.readers.faults import Declined, NotARecord
from afterquake.readers.file import File
from afterquake.readers.trace import Content

TEXT_TABLE = "text_table.read"
SKIMMERS = {TEXT_TABLE: "text_table.skim", "miniseed.read": "miniseed.skim"}
# Those whose signature is words that a table's title may hold too.
TITLED = {"csmip.read", "esm.read", "peer.read", "seismic.read"}
# How each format's first bytes look, and its reader. Those that match are tried in this order.
SIGNATURES = (
    (rb"\x93NUMPY", "arrays.read_npy"),
    (rb"(.{512})?\x89HDF\r\n", "hdf5.read"),
    (rb"MATLAB 5\.0", "matlab.read"),
    (rb"PK(\x03\x04|\x05\x06)", "archive.read_zip"),
    (rb"\x1f\x8b\x08|BZh\d1AY&SY|\xfd7zXZ", "archive.read_compressed"),
    (rb".{257}ustar[ \0]", "archive.read_tar"),
    (rb"\xd0\xcf\x11\xe0", "workbook.read"),
    (rb"PAR1\x15", "parquet.read"),
    (rb"TDSm", "tdms.read"),
    (rb"MS\x03|[\d \0]{6}[DRQM][ \0].{16}[\0-\x17][\0-;][\0-<].{0,36}\0", "miniseed.read"),
    (rb"LabVIEW Measurement", "lvm.read"),
    (rb"\s* {4}-1 *\r?\n +\d+b?\s", "uff.read"),
    (rb"(?i)[^\n]*\(Format v[\d.]+ with +\d+ text lines", "cosmos.read"),
    (rb"(?i)\s*(un)?corrected accelerogram[^\n]*\nsite ", "geonet.read"),
    (rb"(?i)\s*(un)?corrected accelerogram", "csmip.read"),
    (rb"(?i)response and fourier|\s*\d+ = N,", "csmip.read_spectra"),
    (rb"(?i)[0-6] +((un)?corrected accelerogram|velocity|displacement|response spectra|fourier)", "smc.read"),
    (rb"Origin Time +\d{4}/", "knet.read"),
    (rb"EVENT_NAME:", "esm.read"),
    (rb"(?i)([^\n]*\n){0,5}[^\n]*NPTS\s*(=\s*\d+\W+|,\s*)DT", "peer.read"),
    (rb"TIMESERIES |BEGIN GSE|XW01|WID[12] |DATASET \S+\s+FILE_TYPE |DELTA: .*LENGTH: ", "seismic.read"),
    (rb"( +-?[\d.e+-]+){5}\s*\n.{0,2000}-12345 ", "seismic.read"),
    (rb"\xff\xfe|\xfe\xff|([^\0]\0){40}|(\0[^\0]){40}", TEXT_TABLE),
    (rb"\d{6}V |[^\0]{0,1000}\0|[^\1-\x08]*+[\1-\x08]", "seismic.read"),
)


def read_file(file: File, skim: bool = False) -> Content:
    """With `skim`, only the channels' names and times need be right."""
    with np.errstate(all="ignore"):
        content = _first_to_read(file, skim)
    if not any(len(trace.values) for trace in content.traces):
        raise NotARecord("it holds no samples. Give a record of accelerations.")
    # Bare numbers in a folder named "displacement" must not be read in the building file's units.
    folder = re.fullmatch(r"(displacement|velocity)s?", file.path.parent.name.lower().replace("ies", "y"))
    traces = (
        replace(
            one,
            origin=one.origin or file.path.stem,
            file_name=one.file_name or file.path.name,
            measures=folder[1] if folder and one.unnamed and not one.units else one.measures,
        )
        for one in content.traces
        if len(one.values)
    )
    return replace(content, traces=tuple(traces))


def _first_to_read(file: File, skim: bool) -> Content:
    """If the likeliest reader declines and no other succeeds, its reason is the one that is given."""
    readers = _readers(file)
    try:
        return _read(next(readers), file, skim)
    except Declined:
        for reader in readers:
            with suppress(InputError):
                content = _read(reader, file, skim)
                if reader != TEXT_TABLE or _is_plainly_a_table(file, content):
                    return content
        raise


def _read(reader: str, file: File, skim: bool) -> Content:
    module, function = (SKIMMERS.get(reader, reader) if skim else reader).split(".")
    return getattr(import_module(f"{__name__}.{module}"), function)(file)


def _is_plainly_a_table(file: File, content: Content) -> bool:
    """An agency's block of values would pass for so many channels, but it has no time column and no separators."""
    separated = re.search(rb"\d[,;\t] *[-+.\d]", file.head[-200:])
    return bool(separated) or (len(content.traces) < 4 and content.traces[0].clock.start is not None)


def _readers(file: File) -> Iterator[str]:
    if not file.head:
        raise InputError("it is empty. Download or export it again.")
    if re.match(rb"(?i)\W{0,20}<(\?xml|!doctype|html)", file.head):
        raise NotARecord("it is a web page or XML, and holds no samples. Give the record; its StationXML is found.")
    if re.search(rb"\n(\[\[sensors]]|storey_heights *=|storeys *=)", lines := b"\n" + file.head):
        raise NotARecord("it is a building file. Give a record here.")
    if re.search(rb"\nB05\dF\d\d ", lines):
        raise NotARecord("it is a RESP file, and this format is not read. Give the record, with its StationXML.")
    head, matched = file.head.removeprefix(b"\xef\xbb\xbf"), set()
    for signature, reader in SIGNATURES:
        if re.match(signature, head, re.DOTALL):
            matched.add(reader)
            yield reader
    if not matched or (matched <= TITLED and b"\0" not in head):
        yield TEXT_TABLE
