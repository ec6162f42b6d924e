"""`afterquake watch` in a process of its own. It is forked from one that has done the importing, which takes longer
than most tests do."""

import multiprocessing
import os
import sys
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

import apprise  # noqa: F401

import afterquake
import afterquake.live.watching
import afterquake.methods.modal
from afterquake import cli
from afterquake.live import faults, oversight, seedlink_client, shard
from tests.live.webhook import until

PROCESSES = multiprocessing.get_context("spawn" if sys.platform == "win32" else "forkserver")
PROCESSES.set_forkserver_preload([__name__])


def _watch(arguments, log, impatient, idle):
    """Its rounds are quicker, and the `impatient` kinds of fault raise their alerts at once."""
    shard.BEAT_SECONDS = oversight.ROUND_SECONDS = seedlink_client.RETRY_SECONDS = 0.1
    seedlink_client.IDLE_SECONDS = idle
    for kind in impatient:
        faults.KINDS[kind] = faults.KINDS[kind]._replace(patience=0)
    with log.open("a") as stream:
        os.dup2(stream.fileno(), 1)
        os.dup2(stream.fileno(), 2)
    sys.argv = ["afterquake", "watch", *map(str, arguments)]
    cli.main()


class Watcher:
    def __init__(self, process, log):
        self.process, self.log = process, log

    def __call__(self, condition):
        """Wait until it holds."""
        until(lambda: not self.process.is_alive() or condition())
        assert self.process.is_alive(), self.log.read_text()

    def warnings(self):
        return [line for line in self.log.read_text().splitlines() if line.startswith("warning")]


@contextmanager
def watch_command(baselines, impatient=(), idle=seedlink_client.IDLE_SECONDS, **options):
    """`options` are the command's. A list repeats one, and True is a flag. It is stopped as a system would stop it."""
    with TemporaryDirectory() as name:
        arguments, log = [], Path(name, "log")
        for number, baseline in enumerate(baselines if isinstance(baselines, list) else [baselines]):
            if not isinstance(path := baseline, Path):
                afterquake.save_baseline(baseline, path := Path(name, f"{number}.aq"))
            arguments.append(path)
        for option, values in options.items():
            for value in values if isinstance(values, list) else [values]:
                arguments += [f"--{option.replace('_', '-')}", *([] if value is True else [value])]
        log.touch()
        watcher = Watcher(PROCESSES.Process(target=_watch, args=(arguments, log, impatient, idle), daemon=True), log)
        watcher.process.start()
        try:
            watcher(lambda: "Watching" in log.read_text())
            yield watcher
        finally:
            watcher.process.terminate()
            watcher.process.join()
        assert "Traceback" not in log.read_text()
