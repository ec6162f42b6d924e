"""`python -m benchmarks [NAME...]` runs every suite, or those named, and ends with what is short or failed.

Each suite has its own process, and its output is kept in build/benchmarks. A suite that has finished on the same
source is not run again, so the same command carries on after an interruption or a failure.
"""

import argparse
import hashlib
import json
import os
import re
import resource
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

from benchmarks.measure import ROOT

SUITES, KEPT = ROOT / "benchmarks" / "suites", ROOT / "build" / "benchmarks"
LONGEST_SECONDS = 3 * 3600  # a suite that takes longer has hung
SUITE = """
import sys, importlib, afterquake.parallel
with afterquake.parallel.one_blas_thread():
    for figure in importlib.import_module(f"benchmarks.suites.{sys.argv[1]}").run():
        print(figure)
"""


def source_digest(name: str) -> str:
    """Of the code that the suite can run. A change to the docs, to a test or to another suite leaves it as it is."""
    suites = [name, *re.findall(r"benchmarks\.suites\.(\w+)", (SUITES / f"{name}.py").read_text())]
    paths = [*ROOT.glob("src/**/*.py"), *ROOT.glob("tests/**/*.py"), *ROOT.glob("benchmarks/[a-z]*.py")]
    paths = [path for path in paths if not path.name.startswith("test_")] + [SUITES / f"{one}.py" for one in suites]
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(paths))).hexdigest()


def processor_seconds() -> float:
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])


def measured(name: str, output: Path, errors: Path) -> dict:
    """Run one suite, and describe the run."""
    commit = subprocess.run(["git", "describe", "--always", "--dirty"], cwd=ROOT, capture_output=True, text=True)
    run = {"commit": commit.stdout.strip(), "source": source_digest(name), "failure": None}
    started, used = time.monotonic(), processor_seconds()
    with output.open("w") as out, errors.open("w") as err:
        command = [sys.executable, "-u", "-c", SUITE, name]
        process = subprocess.Popen(command, cwd=ROOT, stdout=out, stderr=err, start_new_session=True)
        try:
            if status := process.wait(LONGEST_SECONDS):
                run["failure"] = f"exit status {status}; see {errors}"
        except subprocess.TimeoutExpired:
            run["failure"] = f"stopped after {LONGEST_SECONDS} s"
        finally:
            with suppress(ProcessLookupError):  # its workers and servers must not slow the next suite
                os.killpg(process.pid, signal.SIGKILL)
            process.wait()
    if skipped := re.search("^skipped: .*", output.read_text(), re.MULTILINE):
        run["failure"] = skipped[0]
    return run | {"wall": time.monotonic() - started, "processor": processor_seconds() - used}


def outcome(name: str, again: bool) -> tuple[str, list[str]]:
    """Print the suite's figures. Gives its line of the summary, and a line for each thing that is wrong."""
    record, output, errors = (KEPT / f"{name}.{suffix}" for suffix in ("json", "txt", "log"))
    run = json.loads(record.read_text()) if record.exists() else None
    print(f"\n## {name}", flush=True)
    if again or not run or run["failure"] or run["source"] != source_digest(name):
        record.unlink(missing_ok=True)
        run = measured(name, output, errors)
        record.write_text(json.dumps(run))
    print(text := output.read_text(), end="", flush=True)
    wrong = [line.strip() for line in text.splitlines() if line.endswith("SHORT)")]
    wrong += [f"FAILED: {run['failure']}"] if run["failure"] else []
    return f"{name:24}{run['commit']:16}{run['processor'] / 60:9.1f}{run['wall'] / 60:6.1f}", wrong


def main(arguments: list[str] | None = None) -> int:
    known = sorted(path.stem for path in SUITES.glob("[a-z]*.py"))
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(known))
    parser.add_argument("--again", action="store_true", help="run even those that have finished on this source")
    asked = parser.parse_args(arguments)
    if unknown := set(asked.names) - set(known):
        parser.error(f"there is no suite {min(unknown)}")
    KEPT.mkdir(parents=True, exist_ok=True)
    outcomes = [outcome(name, asked.again) for name in asked.names or known]
    print(f"\n## Summary, with minutes\n{'Suite':24}{'Commit':16}Processor  Wall")
    for line, wrong in outcomes:
        print(line, *wrong, sep="\n    ")
    return int(any(wrong for _, wrong in outcomes))


if __name__ == "__main__":
    sys.exit(main())
