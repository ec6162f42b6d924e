"""HDF5, and MATLAB 7.3, which is HDF5 behind a header."""

import re
from contextlib import suppress
from typing import Any

import numpy as np

from afterquake.readers.faults import parsing
from afterquake.readers.file import File
from afterquake.readers.formats.arrays import check_values, named_content, stated_rate
from afterquake.readers.trace import Content


def read(file: File) -> Content:
    import h5py

    datasets: dict[str, Any] = {}

    def note(name: str, node: Any) -> None:
        # A dataset may point into other files, which are not the user's input.
        if isinstance(node, h5py.Dataset) and node.shape is not None and not (node.external or node.is_virtual):
            datasets[name] = node

    with file.open() as stream, parsing("HDF5"), h5py.File(stream) as root:
        root.visititems(note)
        datasets = {name: node for name, node in datasets.items() if not name.startswith("#")}
        check_values(sum(node.size for node in datasets.values()), file)
        variables: dict[str, Any] = {}
        units, rates = {}, {}
        for name, node in datasets.items():
            details = _attributes(root) | _attributes(node.parent) | _attributes(node)
            variables |= {key: value for key, value in details.items() if value.dtype.kind == "U"}
            if node.dtype.names:
                variables |= {f"{name}/{field}": node[field] for field in node.dtype.names}
                continue
            if details.get("MATLAB_class") == "char":
                variables[name] = ["".join(map(chr, row)).strip() for row in np.atleast_2d(node[()].T)]
            elif h5py.check_string_dtype(node.dtype):
                variables[name] = node.asstr(errors="replace")[()]
            elif node.dtype.kind in "fiu":
                variables[name] = node[()]
            words = [value for key, value in details.items() if re.fullmatch("units?", key, re.I) and value.size == 1]
            if words:
                units[name] = str(words[-1].item())
            if rate := stated_rate(details):
                rates[name] = rate
    return named_content("MATLAB 7.3" if file.head.startswith(b"MATLAB") else "HDF5", variables, units, rates)


def _attributes(node: Any) -> dict[str, Any]:
    values = {}
    for key in node.attrs:
        with suppress(OSError):  # of a type that h5py cannot convert
            value = np.asarray(node.attrs[key])
            values[key] = np.vectorize(_as_text, "O")(value).astype(str) if value.dtype.kind in "SO" else value
    return values


def _as_text(value: Any) -> str:
    return value.decode(errors="replace") if isinstance(value, bytes) else str(value)
