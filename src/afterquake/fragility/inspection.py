"""One inspection list from stiffness, drift and components: where to go first, and what to look for there."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

from afterquake.core.building import Building
from afterquake.core.damage import Visit
from afterquake.core.evidence import Evidence
from afterquake.core.shaking import Shaking
from afterquake.core.words import capital
from afterquake.fragility.clues import Clue, contents_clues, drift_clues, stiffness_clues


def inspection_list(evidence: Evidence, shaking: Shaking | None, building: Building) -> tuple[Visit, ...]:
    """The places to inspect: losses and large drifts, then slight drifts, then contents; the most damage first.

    Clues to one storey make one visit, unless they point to different members, or to losses on different sides.

    Parameters
    ----------
    evidence : Evidence
    shaking : Shaking or None
        As `judged` returned it.
    building : Building
    """
    groups: list[list[Clue]] = []
    for clue in _by_weight(stiffness_clues(evidence, building)):
        _join(groups, clue, [group for group in groups if _same_place(group[0].visit, clue.visit)])
    if shaking:
        for clue in [*_by_weight(drift_clues(shaking, building)), *_by_weight(contents_clues(shaking, building))]:
            storey = clue.visit.storey
            there = [group for group in groups if group[0].visit.storey == group[0].visit.through == storey]
            _join(groups, clue, there)
    merged = sorted(map(_merged, groups), key=lambda clue: (not clue.visit.structural, clue.slight, -clue.weight))
    return tuple(clue.visit for clue in merged)


def _by_weight(clues: Iterable[Clue]) -> list[Clue]:
    return sorted(clues, key=lambda clue: (clue.doubtful, -clue.weight))


def _same_place(first: Visit, second: Visit) -> bool:
    alike = (first.storey, first.through, first.member) == (second.storey, second.through, second.member)
    return alike and first.side == second.side


def _join(groups: list[list[Clue]], clue: Clue, fitting: list[list[Clue]]) -> None:
    if not fitting:
        groups.append([clue])
    elif not clue.doubtful:
        fitting[0].append(clue)


def _merged(clues: Sequence[Clue]) -> Clue:
    """Contents add to what is looked for in a storey, but not to its rank or its chance of structural damage."""
    first = clues[0].visit
    leading = [clue for clue in clues if clue.visit.structural == first.structural]
    # A drift says nothing of which member was damaged, and a slight one nothing of a loss on another side.
    agreeing = [
        clue.visit
        for clue in leading
        if clue.visit.member == first.member and (first.side in (None, clue.visit.side) or not clue.slight)
    ]
    chances = [one.probability for one in agreeing if one.probability is not None]
    # The clues come with the worse direction first, so each thing is named once, in its worse state.
    things: dict[str, str] = {}
    for visit in (clue.visit for clue in clues):
        things.setdefault("structure" if visit.structural else visit.look_for.partition(":")[0], visit.look_for)
    whys = [clue.visit.why for clue in leading] if first.structural else [first.why]
    visit = replace(
        first,
        side=next((one.side for one in agreeing if one.side), None),
        look_for=". ".join([first.look_for, *sorted(list(things.values())[1:])]),
        probability=max(chances, default=None),
        why=capital("; ".join(dict.fromkeys(whys))),
    )
    weights = [clue.weight for clue in leading]
    return Clue(visit, sum(weights) if first.structural else weights[0], all(clue.slight for clue in leading))
