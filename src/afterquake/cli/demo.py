"""afterquake demo"""

import sys
from pathlib import Path

from click import command, option

from afterquake.cli.options import FORCE

SIMULATIONS, EPOCHS = 50, 5


@command()
@option("--report", type=Path, default="afterquake-demo.html", metavar="FILE.html", help="The report to write.")
@option("--live", is_flag=True, help="Watch the earthquake happen, in the browser.")
@option("--port", default=0, help="With --live: the dashboard's port. 0 takes a free one.")
@FORCE
def demo(report: Path, live: bool, port: int, force: bool) -> None:
    """Simulate a building, damage it, learn, assess, and write the report."""
    from afterquake.api.assessing import assess
    from afterquake.api.demonstration import TRUTH, demonstration
    from afterquake.api.learning import learn
    from afterquake.api.reporting import write_report
    from afterquake.cli.columns import aligned
    from afterquake.cli.summary import summary
    from afterquake.core.words import along
    from afterquake.report.page_file import page_output

    if not live:
        page_output(report, force).check()
    print(f"Simulating a ten-storey building with 12 sensors, and an earthquake in which {TRUTH} ...", file=sys.stderr)
    case = demonstration()
    baseline = learn(case.building, case.healthy)
    if live:
        from afterquake.web.demo import run_live_demo

        run_live_demo(baseline, case.earthquake, port=port)
        return
    ours = assess(baseline, case.earthquake)
    write_report(ours, report, force=force)
    print(f"{summary(ours)}\n\nThe report is in {report}\n", flush=True)

    print("Training small networks for Kim & Song's method, to compare ...", file=sys.stderr)
    published = learn(case.building, case.healthy, method="cvae", simulations=SIMULATIONS, epochs=EPOCHS)
    theirs = assess(published, case.earthquake)
    print("Kim & Song's method names no storey or side. It gives one loss for each run of storeys between sensors:")
    runs = sorted(theirs.storeys, key=lambda run: (run.direction, -run.storey))
    rows = [
        (run.name, along(case.building, run.direction), f"{run.loss:4.0%}", "damaged" * run.damaged) for run in runs
    ]
    print(*aligned([("", "Direction", "Loss", ""), *rows]), f"\nIn truth, {TRUTH}.", sep="\n")
