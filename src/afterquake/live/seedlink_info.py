"""A replay's answers to SeedLink 3's INFO, in XML."""

from collections.abc import Callable, Iterable
from xml.etree.ElementTree import Element, SubElement, tostring

from afterquake.live.packets import Packet
from afterquake.live.seed_names import Stream
from afterquake.store.queries import dated

CAPABILITIES = ("multistation", "window-extraction", "info:id", "info:capabilities", "info:stations", "info:streams")
LISTED_SECONDS = 600.0  # of the data, in which a stream must start to be listed


def info(level: str, packets: Callable[[], Iterable[Packet]]) -> str:
    root = Element("seedlink", software="SeedLink v3.1", organization="Afterquake replay")
    for name in CAPABILITIES if level in ("CAPABILITIES", "ALL") else ():
        SubElement(root, "capability", name=name)
    stations: dict[tuple[str, str], Element] = {}
    for stream, span in sorted(_spans(packets()).items()) if level in ("STATIONS", "STREAMS", "ALL") else ():
        if stream[:2] not in stations:
            stations[stream[:2]] = SubElement(
                root, "station", name=stream.station, network=stream.network, description=""
            )
        if level != "STATIONS":
            begin, end = (f"{dated(time):%Y/%m/%d %H:%M:%S.%f}"[:-2] for time in span)
            codes = {"location": stream.location, "seedname": stream.channel, "type": "D"}
            SubElement(stations[stream[:2]], "stream", codes, begin_time=begin, end_time=end)
    return '<?xml version="1.0"?>' + tostring(root, "unicode")


def _spans(packets: Iterable[Packet]) -> dict[Stream, tuple[float, float]]:
    spans: dict[Stream, tuple[float, float]] = {}
    first = None
    for packet in packets:
        if packet.start > (first := first or packet.start) + LISTED_SECONDS:
            break
        spans[packet.stream] = spans.get(packet.stream, (packet.start,))[0], packet.end
    return spans
