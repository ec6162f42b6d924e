"""Every batch command of the first release, beside today's on the same job, in processor time."""

from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measure import Figure
from benchmarks.release import python, sources
from benchmarks.suites.commands_speed import QUICK_SECONDS, SIZES, every_job, released_store_jobs


def run():
    groups = {title: partial(every_job, storeys=s, channels=c, duration=d) for title, (s, c, d) in SIZES.items()}
    groups |= {"A small store": released_store_jobs, "No input": _without_input}
    with TemporaryDirectory() as name:
        both = sources(Path(name))
        for title, jobs in groups.items():
            now, before = (_seconds(source, jobs) for source in both)
            for verb in now:
                yield Figure(f"{title}: {verb}, s", now[verb])
                yield Figure("  over the release's", now[verb] / before[verb], at_most=2)


def _without_input(folder):
    return {"--help": (("--help",), None), "demo": (("demo", "--report", folder / "demo.html"), None)}


def _seconds(source, jobs):
    def best(arguments):
        first = python(source, "-m", "afterquake", *arguments)[1]
        return first if first > QUICK_SECONDS else min(first, python(source, "-m", "afterquake", *arguments)[1])

    with TemporaryDirectory() as name:
        return {verb: best(arguments) for verb, (arguments, _) in jobs(Path(name)).items()}
