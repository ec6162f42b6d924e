"""The one rule for every output: unless forced, it replaces only an earlier one of its own kind."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import BinaryIO

from afterquake.errors import InputError
from afterquake.files import replacing


@dataclass(frozen=True)
class Output:
    path: Path
    objection: Callable[[Path], str | None]  # why the file that is there must stay, as in "is not a baseline"
    force: bool

    def check(self) -> None:
        """Refuse what `writing` would, so that a caller can do it before long work."""
        try:
            size = self.path.stat().st_size
            if not self.path.is_file():
                raise InputError(f"{self.path}: cannot be written, as it is a folder or a device. Name a file.")
            objection = self.objection(self.path) if size and not self.force else None
        except FileNotFoundError:
            return
        except OSError as error:
            raise InputError(f"{self.path}: cannot be written ({error.strerror}). Choose another place.") from error
        if objection:
            raise InputError(
                f"{self.path}: {objection}, so it was left as it is. "
                "Write to another place, or replace it with --force (in Python, force=True)."
            )

    @contextmanager
    def writing(self) -> Iterator[BinaryIO]:
        self.check()
        # A link stays a link, and the file that was judged is the one replaced.
        with replacing(self.path.resolve() if self.path.is_symlink() else self.path) as stream:
            yield stream
