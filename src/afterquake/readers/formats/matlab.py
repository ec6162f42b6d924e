"""MAT-files of versions 5 to 7. SciPy's reader is not used, since one wrong byte in a tag crashes the interpreter."""

import struct
import zlib
from collections.abc import Iterator
from math import prod
from typing import Any

import numpy as np

from afterquake.errors import InputError
from afterquake.readers.faults import damaged, declined, parsing
from afterquake.readers.file import File
from afterquake.readers.formats.arrays import named_content
from afterquake.readers.limits import most_expanded
from afterquake.readers.trace import Content

HEADER_BYTES = 128
MATRIX, COMPRESSED, UTF8 = 14, 15, 16
CELL, STRUCT, CHAR, NUMERIC, COMPLEX_OR_LOGICAL = 1, 2, 4, range(6, 16), 0xA00
_TYPES = {
    1: "i1", 2: "u1", 3: "i2", 4: "u2", 5: "i4", 6: "u4", 7: "f4", 9: "f8", 12: "i8", 13: "u8", 17: "u2", 18: "u4",
}  # fmt: skip


def read(file: File) -> Content:
    with parsing("a MAT-file", (zlib.error,)):
        variables = _all_variables(file)
    return named_content("MATLAB", variables)


def _all_variables(file: File) -> dict[str, Any]:
    data = memoryview(file.read())
    order, allowance = "<" if data[126:HEADER_BYTES] == b"IM" else ">", most_expanded(file.size)
    variables: dict[str, Any] = {}
    for kind, body in _elements(data[HEADER_BYTES:], order):
        if kind == COMPRESSED:
            expander = zlib.decompressobj()
            expanded = expander.decompress(body, allowance + 1)
            if (allowance := allowance - len(expanded)) < 0:
                raise InputError("it expands past the limit for a compressed file. Save a shorter record.")
            if not expander.eof:
                raise damaged("one of its variables has no end")
            ((kind, body),) = _elements(memoryview(expanded), order)
        if kind != MATRIX:
            raise declined("it holds something other than variables")
        variables |= {name: value for name, value in _variables(body, order, "") if name}
    return variables


def _elements(data: memoryview, order: str) -> Iterator[tuple[int, memoryview]]:
    position = 0
    while position < len(data):
        kind, size = struct.unpack_from(f"{order}II", data, position)
        if kind >> 16:  # up to four bytes share the tag
            yield kind & 0xFFFF, data[position + 4 : position + 4 + (kind >> 16)]
            size = 0
        elif position + 8 + size > len(data):
            raise damaged("one of its variables has no end")
        else:
            yield kind, data[position + 8 : position + 8 + size]
        position += 8 + size + (-size % 8 if kind != COMPRESSED else 0)


def _variables(matrix: memoryview, order: str, path: str) -> Iterator[tuple[str, Any]]:
    """Each array of numbers or text within, by its path. Tables, objects and sparse arrays are passed over."""
    parts = list(_elements(matrix, order))
    flags = struct.unpack_from(f"{order}I", parts[0][1])[0] if parts else 0
    if (kind := flags & 0xFF) not in (CELL, STRUCT, CHAR, *NUMERIC) or flags & COMPLEX_OR_LOGICAL:
        return
    shape, path = np.frombuffer(parts[1][1], f"{order}i4").tolist(), path or bytes(parts[2][1]).decode()
    if not prod(shape):
        return
    if kind == STRUCT:
        width, text = struct.unpack_from(f"{order}i", parts[3][1])[0], bytes(parts[4][1]).decode()
        fields = [text[begin : begin + width].strip("\0") for begin in range(0, len(text), width)]
        for index, (_, body) in enumerate(parts[5:]):
            number = f"/{index // len(fields) + 1}" if prod(shape) > 1 else ""
            yield from _variables(body, order, f"{path}{number}/{fields[index % len(fields)]}")
    elif kind == CELL:
        cells = [one for n, (_, body) in enumerate(parts[3:], 1) for one in _variables(body, order, f"{path}/{n}")]
        words = [value[0] for _, value in cells if isinstance(value, list)]
        yield from [(path, words)] if len(words) == len(cells) else cells
    else:
        stored, body = parts[3]
        if stored == UTF8:
            values = np.array([ord(letter) for letter in bytes(body).decode()])
        else:
            values = np.frombuffer(body, order + _TYPES[stored])
        values = values.reshape(shape, order="F")
        yield path, ["".join(map(chr, row)).strip() for row in values] if kind == CHAR else values
