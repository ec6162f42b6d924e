"""afterquake demo"""

import sys
from pathlib import Path

from click import command, option

from afterquake.cli.options import FORCE

SIMULATIONS, EPOCHS = 200, 10
COLUMNS_SHOWN = 6


@command()
@option("--report", type=Path, default="afterquake-demo.html", metavar="FILE.html", help="The report to write.")
@option("--live", is_flag=True, help="Watch the earthquake happen, in the browser.")
@option("--port", default=0, help="With --live: the dashboard's port. 0 takes a free one.")
@FORCE
def demo(report: Path, live: bool, port: int, force: bool) -> None:
    """Simulate a building, damage it, learn, assess, and write the report."""
    from afterquake.api.assessing import assess
    from afterquake.api.demonstration import DAMAGE, demonstration
    from afterquake.api.learning import learn
    from afterquake.api.reporting import write_report
    from afterquake.cli.summary import summary
    from afterquake.report.page_file import page_output

    if not live:
        page_output(report, force).check()
    truth = ", ".join(f"{name} loses {loss:.0%}" for name, loss in DAMAGE.items())
    print(f"Simulating a five-storey steel frame, healthy and in an earthquake in which {truth} ...", file=sys.stderr)
    case = demonstration()
    baseline = learn(case.building, case.healthy)
    if live:
        from afterquake.web.demo import run_live_demo

        run_live_demo(baseline, case.earthquake, port=port)
        return
    ours = assess(baseline, case.earthquake)
    write_report(ours, report, force=force)
    print(f"{summary(ours)}\n\nThe report is in {report}\n", flush=True)

    print("Training a small network for Kim & Song's method, to compare ...", file=sys.stderr)
    published = learn(case.building, case.healthy, method="cvae", simulations=SIMULATIONS, epochs=EPOCHS)
    theirs = {member.name: member.loss for member in assess(published, case.earthquake).members}
    losses = {member.name: member.loss for member in ours.members}
    print("Stiffness lost    Truth  Default  Kim & Song")
    for name in sorted(sorted(theirs, key=lambda name: -theirs[name] - losses[name])[:COLUMNS_SHOWN]):
        print(f"Column {name:<9}{DAMAGE.get(name, 0):7.0%}{losses[name]:9.0%}{theirs[name]:12.0%}")
