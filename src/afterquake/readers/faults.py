"""Why a file was not read. The file is blamed only where it is known to be at fault."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from afterquake.errors import InputError

Failures = tuple[type[BaseException], ...]
_BUGS = (AttributeError, NameError, TypeError)


class NotARecord(InputError):
    """A sound file of another kind. Beside records, in a folder or an archive, it is passed over."""


class NoAcceleration(NotARecord):
    """A record of something else."""


class Declined(InputError):
    """A file that begins like a reader's format but does not go on like it. The next reader may try."""


class UnknownFormat(Declined, NotARecord):
    """A file in which no reader knows anything."""


def damaged(evidence: str) -> InputError:
    """For a file that contradicts its own counts or checksums."""
    return InputError(f"{evidence}. It is damaged or cut short: download it again.")


def other_product(held: str, wanted: str) -> NoAcceleration:
    """For an agency's velocities, displacements or spectra."""
    return NoAcceleration(f"it holds no acceleration, but {held}. Give {wanted}.")


def declined(evidence: str) -> Declined:
    return Declined(f"{evidence}. Unless it is incomplete, this format is not read: export it as CSV or miniSEED.")


@contextmanager
def parsing(format: str, damage: Failures = (), bugs: Failures = _BUGS) -> Iterator[None]:
    """Around a library's parser, which refuses a file in many ways. Only those in `damage` prove it damaged."""
    try:
        yield
    except (InputError, KeyboardInterrupt, SystemExit, GeneratorExit, MemoryError, ImportError):
        raise
    except bugs:
        raise
    except damage as error:
        raise damaged(f"it is not whole as {format} ({_cause(error)})") from error
    except BaseException as error:  # a panic in a Rust library is no Exception
        if isinstance(error, OSError) and error.errno not in (None, errno.EINVAL):  # EINVAL is a seek astray
            raise
        raise declined(f"it cannot be parsed as {format} ({_cause(error)})") from error


@contextmanager
def named(name: object) -> Iterator[None]:
    """Any failure as an error of this file or record alone, which it names, so that a batch goes on."""
    try:
        yield
    except (KeyboardInterrupt, SystemExit, GeneratorExit):
        raise
    except BaseException as error:
        raise InputError(f"{name}: {_explanation(error)}") from error


def _explanation(error: BaseException) -> str:
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError) or (isinstance(error, OSError) and error.errno == errno.ENOMEM):
        return "it does not fit in memory. Split it into shorter files."
    if isinstance(error, PermissionError):
        return f"it cannot be opened ({error.strerror}). Check its permissions, and that no other program has it open."
    if isinstance(error, OSError) and error.errno:
        return f"it cannot be opened ({error.strerror}). Check the path."
    if isinstance(error, ImportError):
        return f"a library that reads it cannot be loaded ({_cause(error)}). Install Afterquake again."
    return (
        f"Afterquake failed while reading it ({type(error).__name__}: {_cause(error)}). This is a fault in Afterquake "
        "or in a library that it uses, and the file may be sound. Please report it."
    )


def _cause(error: BaseException) -> str:
    return " ".join(str(error).split())[:160] or type(error).__name__
