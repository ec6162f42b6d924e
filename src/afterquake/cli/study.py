"""afterquake study"""

import json
from importlib import import_module
from pathlib import Path

from click import Choice, argument, command, option

from afterquake.cli.options import FORCE, SCHEDULER
from afterquake.errors import InputError

OWN_FILES = {"kim-song": ("el_centro", "kobe"), "eltouny-liang": ("records", "temperatures")}


@command()
@argument("paper", type=Choice(OWN_FILES), help="Whose case study to rerun.")
@option("--quick", is_flag=True, help="A small version, of about a minute.")
@option("--json", "as_json", is_flag=True, help="Print the results as one JSON object.")
@option("--out", type=Path, metavar="DIR", help="For the page and the saved stages. [default: study-PAPER]")
@FORCE
@SCHEDULER
@option("--el-centro", type=Path, help="kim-song: El Centro 1940 NS; in g unless it says.")
@option("--kobe", type=Path, help="kim-song: Kobe 1995; in g unless it says.")
@option("--records", type=Path, help="eltouny-liang: a folder of ground motions.")
@option("--temperatures", type=Path, help="eltouny-liang: a table of daily temperatures.")
def study(
    paper: str, quick: bool, as_json: bool, out: Path | None, force: bool, scheduler: str | None, **files: Path | None
) -> None:
    """Rerun a paper's case study, and set our tables beside the paper's."""
    from afterquake import parallel

    for other, names in OWN_FILES.items():
        for name in names:
            if other != paper and files[name] is not None:
                flag = name.replace("_", "-")
                raise InputError(f"--{flag} belongs to the {other} study, not to {paper}. Leave it out.")
    module = import_module(f"afterquake.studies.{paper.replace('-', '_')}")
    with parallel.scheduler(scheduler):
        result = module.run(
            out or Path(f"study-{paper}"), quick, *(files[name] for name in OWN_FILES[paper]), force=force
        )
    print(json.dumps(result.to_dict()) if as_json else result.text())
