"""Times in a stream or a file at which an earthquake would not have been seen. The caller holds the transaction.

The data that follow show whether stiffness was lost, but not how far the building drifted. So such a gap withholds the
all-clear until a person, or the neighbours, vouch for that time. A gap that ends before it began is a clock set back.
"""

from itertools import accumulate

from afterquake.live.faults import reconcile
from afterquake.live.messages import moment
from afterquake.report.templating import duration
from afterquake.store.database import Row, Store

HARMLESS_SECONDS = 15  # damaging shaking lasts longer, so it would show at one of the gap's edges
EXCURSION_SECONDS = 3600.0  # of data, within which a clock that jumped may come right again
BRIEF = "It was brief."
HIDING = f"ended - began NOT BETWEEN 0 AND {HARMLESS_SECONDS}"


def note_gap(store: Store, building: int, began: float, ended: float) -> None:
    last = store.row("SELECT * FROM gaps WHERE building = ? ORDER BY rowid DESC", building)
    is_open = last and (last["vouched"] is None or last["vouched"] == BRIEF)
    if is_open and last["began"] <= began <= last["ended"] and began < ended:  # it goes on
        began, ended = last["began"], max(ended, last["ended"])
    harmless = 0 <= ended - began <= HARMLESS_SECONDS
    store.insert("gaps", building=building, began=began, ended=ended, vouched=BRIEF if harmless else None)
    if not harmless:
        for jump in _excursion(store, building):
            store.execute("DELETE FROM gaps WHERE rowid = ?", jump["rowid"])
        _settle(store, building)


def note_blind_time(store: Store, building: int, began: float, ended: float) -> None:
    """Of a stream, whose checks overlap: only what goes beyond a known gap is new."""
    known = store.row(
        f"SELECT max(ended) FROM gaps WHERE building = ?1 AND began <= ?2 + {HARMLESS_SECONDS} AND ended > ?2 "
        f"AND {HIDING} AND rowid > (SELECT coalesce(max(rowid), 0) FROM gaps WHERE building = ?1 AND ended < began)",
        *(building, began),
    )[0]
    if (began := known or began) < ended:
        note_gap(store, building, began, ended)


def note_holes(store: Store, building: int, began: float, ended: float, holes: list[tuple[float, float]]) -> None:
    """Of a file that is about to be stored. Any record of that time fills a hole, whichever of the two came first."""
    sql = "SELECT began, ended FROM gaps WHERE building = ? AND vouched IS NULL AND began >= ? AND ended <= ?"
    for first, last in store.rows(sql, building, began, ended):
        if first < last and not any(hole[0] < last and first < hole[1] for hole in holes):
            store.execute("DELETE FROM gaps WHERE building = ? AND began = ?", building, first)
            _settle(store, building)
    for first, last in holes:
        if not store.row(
            "SELECT 1 FROM assessments WHERE building = ? AND ended >= ? AND began <= ?", building, last, first
        ):
            note_gap(store, building, first, last)


def vouch(store: Store, building: int, words: str, began: float | None = None) -> None:
    """No earthquake lies in the gap that `began` then, or by default in any so far. `words` say how that is known."""
    sql = "UPDATE gaps SET vouched = ? WHERE building = ? AND vouched IS NULL AND began = coalesce(?, began)"
    store.execute(sql, words, building, began)
    _settle(store, building)


def _excursion(store: Store, building: int) -> list[Row]:
    """The latest jumps, if they add up to nothing: then every second came, though some under a wrong date."""
    sql = f"SELECT rowid, began, ended FROM gaps WHERE building = ? AND {HIDING} ORDER BY rowid DESC LIMIT 3"
    jumps = store.rows(sql, building)
    for count, net in enumerate(accumulate(jump["ended"] - jump["began"] for jump in jumps), 1):
        if count > 1 and abs(net) <= HARMLESS_SECONDS:
            return jumps[:count] if abs(jumps[0]["ended"] - jumps[count - 1]["began"]) < EXCURSION_SECONDS else []
    return []


def _settle(store: Store, building: int) -> None:
    gaps = store.rows("SELECT began, ended FROM gaps WHERE building = ? AND vouched IS NULL ORDER BY rowid", building)
    reconcile(store, {(building, "gap"): _reason(gaps) if gaps else None})


def _reason(gaps: list[Row]) -> str:
    (began, ended), others = gaps[0], len(gaps) - 1
    first = (
        f"No usable data came for {duration(ended - began)}, from {moment(began)} to {moment(ended)}."
        if began < ended
        else f"Its clock went back from {moment(began)} to {moment(ended)}, so it may have stopped for a time."
    )
    more = f" {others} more {'such break' if others == 1 else 'such breaks'} followed." if others else ""
    return (
        f"{first}{more} An earthquake then was not seen, and later data cannot show how far it swayed. "
        "If there was none, run `afterquake clear`. If there was, assess the logger's own record or have it inspected."
    )
