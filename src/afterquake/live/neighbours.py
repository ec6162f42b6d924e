"""What the other buildings in the store tell of a time from which one sent nothing."""

from typing import NamedTuple

from afterquake.live.faults import Wanted, cleared_at
from afterquake.live.gaps import HIDING, vouch
from afterquake.live.messages import moment
from afterquake.store.database import Row, Store

SEVERAL = 2
STRONG = 0.2  # m/s2, anywhere in a building: less might not start a neighbour's triggered recorder
UNMISSABLE = 1.0  # likewise: no working building in the same town stays under its trigger
TOGETHER = 120.0  # seconds between the onsets of one earthquake in different buildings
SHAKING = 30.0  # seconds after the onset in which a gap would hide it
GAPS_AT_ONCE = 10  # each is held against every building

# It was sending in the day before the gap, its sensors have been checked all through it, and none of its data wait.
WITNESSES = f"""
SELECT name FROM buildings WHERE watched AND json_extract(position, '$.checked') >= ?2
AND NOT EXISTS (SELECT 1 FROM gaps WHERE building = buildings.id AND {HIDING}
    AND min(began, ended) < ?2 AND max(began, ended) > ?1)
AND NOT EXISTS (SELECT 1 FROM faults WHERE building = buildings.id AND NOT cleared AND kind != 'gap')
AND EXISTS (SELECT 1 FROM assessments WHERE building = buildings.id AND ended BETWEEN ?1 - 86400 AND ?2 AND began <= ?1)
LIMIT {SEVERAL}
"""


class Earthquake(NamedTuple):
    onset: float
    known_at: float  # by the wall clock: when it had been stored for several buildings
    peak: float  # that several buildings reached


class Neighbours:
    def __init__(self, store: Store, in_one_town: bool) -> None:
        self._store, self._in_one_town = store, in_one_town
        self._events: object = None
        self._earthquakes: list[Earthquake] = []
        self._accounted: dict[Earthquake, set[int]] = {}  # the buildings that need not be asked again

    def faults(self) -> Wanted:
        store = self._store
        if (events := tuple(store.row("SELECT count(*), total(peak) FROM events"))) != self._events:
            self._events, self._earthquakes = events, _earthquakes(store)
            self._accounted = {one: self._accounted.get(one, set()) for one in self._earthquakes}
        wanted: dict[tuple[int, str], str | None] = {}
        buildings = store.rows(
            "SELECT id, added_at, position IS NOT NULL AS streamed, heard_through FROM buildings "
            "JOIN heartbeats ON building = id WHERE watched"
        )
        unsettled = [one for one in reversed(self._earthquakes) if len(self._accounted[one]) < len(buildings)]
        for building in buildings:
            missed = next((one for one in unsettled if self._missed(building, one)), None)
            wanted[building["id"], "neighbours"] = missed and (
                f"Other buildings were shaken at about {moment(missed.onset)}, and this one has sent nothing of that "
                "shaking. It may have lost its power, link or sensors: have it checked, and run `afterquake clear`."
            )
        return wanted

    def _missed(self, building: Row, earthquake: Earthquake) -> bool:
        number, accounted = building["id"], self._accounted[earthquake]
        if number in accounted:
            return False
        expected = earthquake.known_at > max(building["added_at"], cleared_at(self._store, number))
        must_feel = self._in_one_town and building["streamed"] and earthquake.peak >= UNMISSABLE
        if expected and not _has_data(self._store, building, earthquake.onset, must_feel):
            return True
        # A stream that has only just reached that time may yet show a gap there.
        if not (expected and building["streamed"] and (building["heard_through"] or 0) < earthquake.onset + TOGETHER):
            accounted.add(number)
        return False


def vouch_for_gaps(store: Store) -> None:
    """Close gaps through which others recorded, and none was shaken. The caller holds the transaction."""
    sql = "SELECT building, began, ended FROM gaps WHERE vouched IS NULL AND began < ended ORDER BY random() LIMIT ?"
    felt = "SELECT 1 FROM events WHERE onset BETWEEN ? AND ?"
    for building, began, ended in store.rows(sql, GAPS_AT_ONCE):
        if not store.row(felt, began - TOGETHER, ended + SHAKING):
            names = [name for (name,) in store.rows(WITNESSES, began, ended + SHAKING)]
            if len(names) == SEVERAL:
                vouch(store, building, f"{' and '.join(names)} recorded no earthquake.", began)


def _earthquakes(store: Store) -> list[Earthquake]:
    groups: list[list[Row]] = []
    sql = "SELECT building, onset, stored_at, peak FROM events WHERE peak >= ? ORDER BY onset"
    for event in store.rows(sql, STRONG):
        if not groups or event["onset"] - groups[-1][0]["onset"] > TOGETHER:
            groups.append([])
        groups[-1].append(event)
    found = []
    for group in groups:
        stored = sorted({event["building"]: event["stored_at"] for event in reversed(group)}.values())
        if len(stored) >= SEVERAL:
            peaks = sorted(event["peak"] for event in group)
            found.append(Earthquake(group[0]["onset"], stored[SEVERAL - 1], peaks[-SEVERAL]))
    return found


def _has_data(store: Store, building: Row, onset: float, must_feel: bool) -> bool:
    """Whether it has been heard from for that time, or only after it. If it `must_feel`, quiet data do not count."""

    def exists(sql: str, *values: float) -> bool:
        return store.row(f"SELECT 1 FROM {sql}", building["id"], *values) is not None

    if exists("events WHERE building = ? AND onset BETWEEN ? AND ?", onset - TOGETHER, onset + 2 * TOGETHER):
        return True
    if (must_feel and onset > building["added_at"]) or exists(
        "gaps WHERE building = ? AND began < ? AND ended > ?", onset + SHAKING, onset
    ):
        return False
    if building["streamed"]:
        return (building["heard_through"] or 0) >= onset + SHAKING
    first = store.row("SELECT min(ended) FROM assessments WHERE building = ?", building["id"])[0]
    # A file with no date has only the time at which it was written.
    return (
        (first is not None and first > onset + SHAKING and onset < building["added_at"])
        or exists(
            "assessments WHERE building = ? AND ended > ? AND began < ended AND began <= ?", onset, onset + SHAKING
        )
        or exists("assessments WHERE building = ? AND ended >= ? AND began = ended AND event IS NOT NULL", onset)
    )
