"""Which members of a frame are worth a visit."""

from collections.abc import Sequence

from afterquake.core.building import Building
from afterquake.core.evidence import LIKELY, POSSIBLE, MemberLoss

LEAST_EXPECTED_LOSS = 0.03  # of a group that is only possibly damaged


def suspect_groups(members: Sequence[MemberLoss]) -> list[tuple[MemberLoss, ...]]:
    """Each member that is likely to be damaged, or may well have lost much, with those that it cannot be told from.

    Parameters
    ----------
    members : sequence of MemberLoss
        The most likely first, as the groups will be.
    """
    unlisted = {member.name: member for member in members}
    groups = []
    for member in members:
        if member.name not in unlisted:
            continue
        group = [member, *(unlisted[name] for name in member.alike if name in unlisted and name != member.name)]
        if member.probability is None:
            listed = member.likely
        else:
            chance, expected = sum(one.probability or 0 for one in group), sum(one.loss for one in group)
            listed = chance >= LIKELY or (chance >= POSSIBLE and expected >= LEAST_EXPECTED_LOSS)
        if listed:
            groups.append(tuple(unlisted.pop(one.name) for one in group))
    return groups


def member_place(member: MemberLoss, building: Building) -> str:
    """Such as "Line 3, storey 2" or "Bay 1, Floor 4"."""
    first, last = sorted(member.span)
    if not first:
        return f"Storey {member.storey}" if member.storey else ""
    across = f"Line {first}" if first == last else f"Bay {first}" if last == first + 1 else f"Lines {first} to {last}"
    return f"{across}, {building.floor_name(member.storey) if member.kind == 'beam' else f'storey {member.storey}'}"
