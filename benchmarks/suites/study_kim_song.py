"""Kim & Song's study at full size, with the real El Centro and Kobe.

Its campaign and networks are kept in build/, under a name from the code that makes them.
"""

from afterquake.stages import stage_folder
from afterquake.studies import kim_song
from benchmarks.measure import DATA, ROOT, Figure

CODE = ("methods/cvae", "oma", "signals", "simulation", "structure", "studies/kim_song", "updating/disassembly")
MOTIONS = DATA / "ground-motions" / "el-centro-kobe"
SETTINGS = False, MOTIONS / "elcentro_NS_full.dat", MOTIONS / "RSN1107_KOBE_KAK090.csv"


def run():
    code = sorted(path for package in CODE for path in (ROOT / "src" / "afterquake" / package).rglob("*.py"))
    folder = stage_folder(ROOT / "build", "study-kim-song", *(path.read_bytes() for path in code))
    results = kim_song.run(folder, *SETTINGS)
    print(results.text())
    for result in results.cases:
        errors = {name: 100 * table["mean_absolute_error"] for name, table in result.tables.items()}
        for name in ("like-latent/joint", "default/ordinary"):
            yield Figure(f"Table {result.case.table}, {name}: error, points", errors[name], at_most=errors["paper"])
