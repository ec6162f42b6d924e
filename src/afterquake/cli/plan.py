"""afterquake plan"""

import json
import textwrap
from pathlib import Path
from typing import TYPE_CHECKING

from click import argument, command, option

if TYPE_CHECKING:
    from afterquake.core.building import Building, Sensor

OUT_OF_REACH = 0.95


@command()
@argument("building", type=Path, help="The building file, or a baseline.")
@option("--sensors", type=int, metavar="N", help="Place this many. [default: judge the file's own]")
@option("--json", "as_json", is_flag=True, help="Print one JSON object.")
def plan(building: Path, sensors: int | None, as_json: bool) -> None:
    """Say where to put sensors, what a layout can see, and which to add next."""
    from afterquake.api import planning

    result = planning.plan(building, sensors)
    if as_json:
        print(json.dumps(result.to_dict()))
        return
    if sensors is not None:
        entries = "".join(f"    {_entry(sensor, result.building)},\n" for sensor in result.building.sensors)
        print(f"sensors = [\n{entries}]\n")
    print(textwrap.fill(f"The smallest loss of stiffness that would show. {result.assumptions}", 100), end="\n\n")
    sided = any(storey.smallest_side_loss for storey in result.storeys)
    if sided:
        print(f"{'':12}whole  one side")
    for storey in reversed(result.storeys):
        side = f"{_share(storey.smallest_side_loss):>10}" if storey.smallest_side_loss else ""
        print(f"Storey {storey.storey:<3}{storey.direction} {_share(storey.smallest_loss)}{side}")
    for kind, title in (("C", "Columns, by storey and line"), ("B", "Beams, by floor and bay")):
        rows: dict[str, list[str]] = {}
        for member in result.members:
            if member.name.startswith(kind):
                rows.setdefault(member.name.partition("-")[2], []).append(_share(member.smallest_loss))
        if rows:
            print(f"\n{title} from the left")
            print("\n".join(f"{level:>3} {' '.join(row)}" for level, row in reversed(rows.items())))
    if result.next_sensor:
        print(f"\nThe sensor to add next: {_entry(result.next_sensor, result.building)}")


def _entry(sensor: "Sensor", building: "Building") -> str:
    """As the building file takes it, in that file's units of length."""
    from afterquake.readers.units import METRES

    position = sensor.position and [round(each / METRES[building.length_units], 1) for each in sensor.position]
    keys: dict[str, object] = {"channel": sensor.channel, "floor": sensor.floor, "direction": sensor.axis}
    keys |= {"line": sensor.line, "position": position}
    return "{ " + ", ".join(f"{key} = {json.dumps(value)}" for key, value in keys.items() if value is not None) + " }"


def _share(loss: float) -> str:
    return f"{loss:5.0%}" if loss < OUT_OF_REACH else " none"
