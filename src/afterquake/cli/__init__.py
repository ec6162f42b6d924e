"""The commands: each a thin layer over the Python interface, importing it only when it runs."""

import atexit
import gc
import logging
import sys
from importlib import import_module

from click import Context, Group, version_option

from afterquake.errors import InputError

# Each is a module here with a command of the same name.
COMMANDS = (
    "demo", "info", "init", "modes", "learn", "assess", "simulate", "plan", "study",
    "watch", "clear", "retire", "prune", "replay", "history", "serve",
)  # fmt: skip


class _Commands(Group):
    def list_commands(self, ctx: Context) -> list[str]:
        return list(COMMANDS)

    def invoke(self, ctx: Context) -> None:
        try:
            super().invoke(ctx)
        except InputError as error:
            print(f"error: {error}", file=sys.stderr)
            sys.exit(2)
        except KeyboardInterrupt:
            sys.exit(130)


app = _Commands(
    "afterquake",
    help="Is the building damaged, where, how much, and how sure are we?",
    context_settings={"show_default": True},
)
version_option(package_name="afterquake", message="%(prog)s %(version)s")(app)
for _name in COMMANDS:
    _command = getattr(import_module(f"afterquake.cli.{_name}"), _name)
    _command.short_help = _command.help  # wrapped, not cut
    app.add_command(_command)


def main() -> None:
    logging.basicConfig(format="warning: %(message)s")
    sys.stdout.reconfigure(encoding="utf-8", errors="backslashreplace")  # type: ignore[union-attr]
    # Else Python searches every library's objects for cycles as it exits, which takes as long as an assessment.
    atexit.register(gc.freeze)
    app(prog_name="afterquake")
