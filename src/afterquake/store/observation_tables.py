"""A baseline's observations, with each kind of array joined end to end, so that a year of windows is a few files."""

import json
from collections.abc import Iterator, Sequence
from functools import cached_property
from math import prod
from typing import Any

import numpy as np

from afterquake.core.arrays import Arrays
from afterquake.core.evidence import Observation


def packed(observations: Sequence[Observation]) -> tuple[str, Arrays]:
    """JSON that lists each observation's fields and the shapes of its arrays; and the joined arrays."""
    tables = [{"features": each.features, **each.details} for each in observations]
    arrays = {
        f"observations/{name}": np.concatenate([np.ravel(table[name]) for table in tables if name in table])
        for name in dict.fromkeys(name for table in tables for name in table)
    }
    listing = [
        {name: value for name, value in vars(each).items() if name not in ("features", "details")}
        | {"arrays": {name: np.shape(value) for name, value in table.items()}}
        for each, table in zip(observations, tables, strict=True)
    ]
    return json.dumps(listing), arrays


class PackedObservations(Sequence[Observation]):
    """The inverse of `packed`. It unpacks them when they are first needed, which in an assessment is seldom."""

    def __init__(self, listing: bytes, arrays: Arrays) -> None:
        self._listing, self._arrays = listing, arrays

    def __len__(self) -> int:
        return len(self._unpacked)

    def __getitem__(self, index: Any) -> Any:
        return self._unpacked[index]

    @cached_property
    def _unpacked(self) -> list[Observation]:
        return list(self._each())

    def _each(self) -> Iterator[Observation]:
        offsets: dict[str, int] = {}
        for fields in json.loads(self._listing):
            table = {}
            for name, shape in fields.pop("arrays").items():
                first = offsets.get(name, 0)
                offsets[name] = first + prod(shape)
                table[name] = self._arrays[f"observations/{name}"][first : offsets[name]].reshape(shape)
            yield Observation(table.pop("features"), **fields | {"channels": tuple(fields["channels"])}, details=table)
