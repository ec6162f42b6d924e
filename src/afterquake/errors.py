"""The failures that a user can act on."""

from importlib import import_module
from types import ModuleType


class InputError(ValueError):
    """Input that cannot be used. The message names the file, the cause and the remedy."""


class CannotSay(Exception):
    """Valid data from which a method can draw no conclusion. The message says what would settle it."""


def failure_of(doing: str, error: Exception) -> str:
    """The words for an error that nothing foresaw."""
    return f"A step failed while {doing} ({error!r:.200}). This is a fault in Afterquake: please report it."


def import_extra(module: str, extra: str) -> ModuleType:
    """Import an optional dependency, or say how to install it."""
    try:
        return import_module(module)
    except ModuleNotFoundError as error:
        raise InputError(
            f'This needs {module}, which is not installed. In a clone of Afterquake, run: pip install ".[{extra}]"'
        ) from error
