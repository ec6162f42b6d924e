"""Knowing a format by its content. Each format's module is imported only when one of its files turns up."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module

from afterquake.errors import InputError
from afterquake.readers.file import File
from afterquake.readers.trace import Content, NotARecord

TEXT_TABLE = "text_table.read"
# How each format's first bytes look, and its reader. The first that matches wins.
SIGNATURES = (
    (rb"\x93NUMPY", "arrays.read_npy"),
    (rb"MATLAB 5\.0", "arrays.read_mat"),
    (rb"PK\x03\x04", "archive.read_zip"),
    (rb"\xd0\xcf\x11\xe0", "workbook.read"),
)


def read_file(file: File, skim: bool = False) -> Content:
    """With `skim`, only the channels' names and times need be right."""
    with explained():
        reader = _reader(file)
        module, function = ("text_table.skim" if skim and reader == TEXT_TABLE else reader).split(".")
        content: Content = getattr(import_module(f"{__name__}.{module}"), function)(file)
    if not any(len(trace.values) for trace in content.traces):
        raise NotARecord("it holds no samples. Give a record of accelerations.")
    traces = (one if one.origin else replace(one, origin=file.path.stem) for one in content.traces if len(one.values))
    return replace(content, traces=tuple(traces))


@contextmanager
def explained() -> Iterator[None]:
    """Other people's parsers fail on a damaged file in every possible way."""
    try:
        yield
    except InputError:
        raise
    except (FileNotFoundError, PermissionError) as error:
        raise InputError(f"it cannot be opened ({error.strerror}). Check the path.") from error
    except Exception as error:
        cause = " ".join(str(error).split())[:160] or type(error).__name__
        raise InputError(f"it is damaged or cut short ({cause}). Download or export it again.") from error


def _reader(file: File) -> str:
    if not file.head:
        raise InputError("it is empty. Download or export it again.")
    for signature, reader in SIGNATURES:
        if re.match(signature, file.head, re.DOTALL):
            return reader
    return TEXT_TABLE
