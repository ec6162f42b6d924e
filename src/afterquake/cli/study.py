"""afterquake study"""

from enum import StrEnum
from json import dumps
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from afterquake.errors import InputError


class Paper(StrEnum):
    KIM_SONG = "kim-song"
    ELTOUNY_LIANG = "eltouny-liang"


def study(
    paper: Annotated[Paper, Argument(help="Whose case study to rerun.")],
    quick: Annotated[bool, Option("--quick", help="A small version, of about a minute.")] = False,
    json: Annotated[bool, Option("--json", help="Print the results as one JSON object.")] = False,
    out: Annotated[
        Path | None, Option(metavar="DIR", help="For the page and the saved stages. [default: study-PAPER]")
    ] = None,
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="A Dask scheduler to run the work on.")] = None,
    el_centro: Annotated[Path | None, Option(help="kim-song: El Centro 1940 NS; in g unless it says.")] = None,
    kobe: Annotated[Path | None, Option(help="kim-song: Kobe 1995; in g unless it says.")] = None,
    records: Annotated[Path | None, Option(help="eltouny-liang: a folder of ground motions.")] = None,
    temperatures: Annotated[Path | None, Option(help="eltouny-liang: a table of daily temperatures.")] = None,
) -> None:
    """Rerun a paper's case study, and set our tables beside the paper's."""
    from afterquake import parallel

    own = {
        Paper.KIM_SONG: {"--el-centro": el_centro, "--kobe": kobe},
        Paper.ELTOUNY_LIANG: {"--records": records, "--temperatures": temperatures},
    }
    for other, options in own.items():
        for name, value in options.items():
            if other != paper and value is not None:
                raise InputError(f"{name} belongs to the {other} study, not to {paper}. Leave it out.")
    folder = out or Path(f"study-{paper}")
    result: Any
    with parallel.scheduler(scheduler):
        if paper == Paper.KIM_SONG:
            from afterquake.studies import kim_song

            result = kim_song.run(folder, quick, el_centro, kobe)
        else:
            from afterquake.studies import eltouny_liang

            result = eltouny_liang.run(folder, quick, records, temperatures)
    print(dumps(result.to_dict()) if json else result.text())
