"""afterquake plan"""

import json
from pathlib import Path

from click import argument, command, option

OUT_OF_REACH = 0.95


@command()
@argument("building", type=Path, help="The building file.")
@option("--sensors", type=int, metavar="N", help="Place this many. [default: judge the file's own]")
@option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def plan(building: Path, sensors: int | None, as_json: bool) -> None:
    """Say where to put sensors, and what a layout can see."""
    from afterquake.api import planning

    result = planning.plan(building, sensors)
    if as_json:
        print(json.dumps(result.to_dict()))
        return
    if sensors is not None:
        print("sensors = [")
        for sensor in result.building.sensors:
            line = f", line = {sensor.line}" if sensor.line else ""
            print(f'    {{ channel = "{sensor.channel}", floor = {sensor.floor}, direction = "{sensor.axis}"{line} }},')
        print("]\n")
    print(f"The smallest loss of stiffness that would show. {result.assumptions}\n")
    for storey in reversed(result.storeys):
        print(f"Storey {storey.storey:<3}{storey.direction} {_share(storey.smallest_loss)}")
    for kind, title in (("C", "Columns, by storey and line"), ("B", "Beams, by floor and bay")):
        rows: dict[str, list[str]] = {}
        for member in result.members:
            if member.name.startswith(kind):
                rows.setdefault(member.name.partition("-")[2], []).append(_share(member.smallest_loss))
        if rows:
            print(f"\n{title} from the left")
            print("\n".join(f"{level:>3} {' '.join(row)}" for level, row in reversed(rows.items())))


def _share(loss: float) -> str:
    return f"{loss:5.0%}" if loss < OUT_OF_REACH else " none"
