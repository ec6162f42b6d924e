"""Checks that many keys share: a value's size, and the storeys that it covers."""

from collections.abc import Sequence
from typing import TypeVar

from afterquake.errors import InputError

Entry = TypeVar("Entry")


def check_range(key: str, values: Sequence[float] | None, most: float, units: str) -> None:
    if values and max(values) > most:
        raise InputError(f"{key} holds {max(values):g}, which is too large. Give it as {units}.")


def one_a_storey(key: str, values: list[Entry] | None, storeys: int, or_one: bool = False) -> tuple[Entry, ...] | None:
    if values is None:
        return None
    if or_one and len(values) == 1:
        return tuple(values * storeys)
    if len(values) != storeys:
        raise InputError(f"{key} has {len(values)} entries for {storeys} storeys. Give one a storey, from the ground.")
    return tuple(values)


def storey_run(where: str, run: list[int] | None, storeys: int) -> tuple[int, int]:
    first, last = run or (1, storeys)
    if not first <= last <= storeys:
        raise InputError(f"{where}: storeys is {run}. Give the first and then the last, from 1 to {storeys}.")
    return first, last
