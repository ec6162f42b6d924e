"""The commands: each a thin layer over the Python interface, importing it only when it runs."""

import logging
import sys
from importlib import import_module

import typer

from afterquake.errors import InputError

# Each is a module here with a function of the same name.
COMMANDS = (
    "demo", "info", "init", "modes", "learn", "assess", "simulate", "plan", "study",
    "watch", "clear", "replay", "history", "serve",
)  # fmt: skip

app = typer.Typer(
    help="Is the building damaged, where, how much, and how sure are we?",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
)
for _name in COMMANDS:
    app.command()(getattr(import_module(f"afterquake.cli.{_name}"), _name))


def main() -> None:
    logging.basicConfig(format="warning: %(message)s")
    try:
        app(prog_name="afterquake")
    except InputError as error:
        print(f"error: {error}", file=sys.stderr)
        sys.exit(2)
