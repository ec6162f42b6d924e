"""Earthquakes in a store of schema 1, whose Afterquake cleared shaking that it had not recorded in full."""

from collections.abc import Iterator

from afterquake.live.faults import cleared_at, reconcile
from afterquake.live.messages import moment
from afterquake.live.site import Site, is_earthquake
from afterquake.pipeline.assess import measure_record
from afterquake.store import queries
from afterquake.store.contents import unpack_record

UNSETTLED = """
SELECT events.id, onset FROM events JOIN assessments ON assessments.id = assessment
WHERE events.building = ? AND baseline = 'unknown' AND latched IS NULL AND events.stored_at > ? ORDER BY onset DESC
"""


def measure_again(site: Site) -> None:
    """Lift the fault that the upgrade left, or put in its place what today's rules find in the stored waveforms."""
    store, number = site.store, site.ledger.number
    if not store.row("SELECT 1 FROM faults WHERE building = ? AND kind = 'upgraded'", number):
        return
    doubt = next(_doubts(site), None)
    with store.transaction():
        reconcile(store, {(number, "upgraded"): None, (number, "remeasured"): doubt})


def _doubts(site: Site) -> Iterator[str]:
    store, number = site.store, site.ledger.number
    for event, onset in store.rows(UNSETTLED, number, cleared_at(store, number)):
        try:
            shaking = measure_record(
                unpack_record(queries.attachment(store, event, "waveforms") or b""), site.reference
            )
            found = [*shaking.exceeded, shaking.unmeasured] if shaking and is_earthquake(shaking) else []
        except Exception:  # the sensors may have been renamed since
            found = ["Its stored waveforms could not be measured again."]
        if any(found):
            yield (
                f"The earthquake at {moment(onset)} would not be cleared today. {' '.join(filter(None, found))} "
                "Once the building has been inspected, run `afterquake clear`."
            )
