"""Frozen values to and from JSON's types, guided by their annotations alone, so that a new field needs no code here."""

from base64 import b64decode, b64encode
from collections.abc import Callable, Mapping
from dataclasses import fields, is_dataclass
from datetime import datetime
from functools import cache
from math import isfinite
from types import NoneType, UnionType
from typing import Any, Literal, TypeVar, Union, get_args, get_origin, get_type_hints

import numpy as np
from numpy.typing import NDArray

Value = TypeVar("Value")
TRANSIENT = {"transient": True}  # the metadata of a field that is too large to keep, and comes back as its default


def _packed(array: NDArray[Any]) -> Any:
    return {"dtype": array.dtype.str, "shape": list(array.shape), "base64": b64encode(array.tobytes()).decode()}


def _unpacked(plain: Any) -> NDArray[Any]:
    if isinstance(plain, list):
        return np.array(plain, float)
    return np.frombuffer(b64decode(plain["base64"]), plain["dtype"]).reshape(plain["shape"]).copy()


def to_plain(value: Any, pack: Callable[[NDArray[Any]], Any] = _packed) -> Any:
    """Turn a value into what `json.dumps` takes, with nothing lost.

    Parameters
    ----------
    value
        A dataclass, such as an `Assessment` or a `Building`. It may hold other dataclasses, tuples, dictionaries
        with string keys, arrays, times, numbers and strings.
    pack
        Gives what stands for each array. By default that is its bytes in base64.

    Returns
    -------
    Any
        Dictionaries, lists, numbers, strings and None. A number that is not finite becomes "nan", "inf" or "-inf".
    """
    if isinstance(value, np.ndarray):
        return pack(value)
    if isinstance(value, np.generic):
        value = value.item()
    if is_dataclass(value):
        kept = (field.name for field in fields(value) if field.init and field.metadata != TRANSIENT)
        value = {name: getattr(value, name) for name in kept}
    if isinstance(value, Mapping):
        return {name: to_plain(each, pack) for name, each in value.items()}
    if isinstance(value, tuple | list):
        return [to_plain(each, pack) for each in value]
    if isinstance(value, datetime):
        return value.isoformat().replace("+00:00", "Z")
    return str(value) if isinstance(value, float) and not isfinite(value) else value


def from_plain(kind: type[Value], plain: Any, unpack: Callable[[Any], NDArray[Any]] = _unpacked) -> Value:
    """The inverse of `to_plain`.

    Parameters
    ----------
    kind
        The dataclass to make.
    plain
        As `to_plain` gave it, now or in an earlier version: a field that it lacks takes its default, and one that
        `kind` no longer has is ignored.
    unpack
        The inverse of `to_plain`'s `pack`.
    """
    value: Value = _decoded(kind, plain, unpack)
    return value


def _decoded(kind: Any, plain: Any, unpack: Callable[[Any], NDArray[Any]]) -> Any:
    if plain is None:
        return None
    if get_origin(kind) in (Union, UnionType):
        members = [member for member in get_args(kind) if member is not NoneType]
        kind = next((member for member in members if _is_written_as(member, plain)), members[0])
    origin, arguments = _class_of(kind), get_args(kind)
    if origin is np.ndarray:
        return unpack(plain)
    if origin is datetime:
        return datetime.fromisoformat(plain)
    if is_dataclass(origin):
        known = {name: hint for name, hint in _hints(kind).items() if name in plain}
        return kind(**{name: _decoded(hint, plain[name], unpack) for name, hint in known.items()})
    if isinstance(plain, dict) and arguments:
        return {name: _decoded(arguments[1], each, unpack) for name, each in plain.items()}
    if isinstance(plain, list) and arguments:
        kinds = arguments if origin is tuple and ... not in arguments else arguments[:1] * len(plain)
        return tuple(_decoded(hint, each, unpack) for hint, each in zip(kinds, plain, strict=True))
    return float(plain) if origin is float else plain


def _class_of(kind: Any) -> Any:
    origin = get_origin(kind) or kind
    return _class_of(origin.__value__) if hasattr(origin, "__value__") else origin  # NumPy's `type` aliases


def _is_written_as(kind: Any, plain: Any) -> bool:
    """Tells the members of a union apart."""
    origin = _class_of(kind)
    if isinstance(plain, dict):
        return bool(is_dataclass(origin) or origin in (dict, Mapping, np.ndarray))
    return bool(
        origin is {list: tuple}.get(type(plain), type(plain)) or (origin is Literal and plain in get_args(kind))
    )


@cache
def _hints(kind: Any) -> dict[str, Any]:
    hints = get_type_hints(kind)
    return {field.name: hints[field.name] for field in fields(kind) if field.init}
