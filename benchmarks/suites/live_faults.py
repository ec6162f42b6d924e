"""A watcher that is killed 20 times, loses its server 4 times and its disk twice, on a link that disorders packets."""

from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import afterquake
from benchmarks.measure import Figure
from tests.live.ordeal import ask, in_peace, in_trouble
from tests.live.rehearsal import earthquake, essence, stored, town_hall
from tests.live.webhook import Webhook


def run():
    truth, baseline = town_hall()
    parts = (
        earthquake(1, quiet=150),
        earthquake(2, {1: 0.3}, quiet=150),
        earthquake(3, truth=truth.damaged({1: 0.3}), quiet=220),
    )
    record = replace(parts[0], values=np.hstack([part.values for part in parts]))
    moments = np.random.default_rng(0).uniform(120, record.duration - 100, 17)
    kills = (*moments[:14], 140, 150, 480, 490, 880, 900)  # the last six as an earthquake comes
    with TemporaryDirectory() as name, Webhook() as hook:
        undisturbed = in_peace(baseline, record, Path(name, "undisturbed.db"))
        troubled = in_trouble(baseline, record, Path(name), hook, kills, (*moments[14:], 485), (135, 700), speed=40)
        expected, found = essence(stored(undisturbed)), essence(stored(troubled))
        yield Figure("assessments of a watcher left in peace", len(expected))
        yield Figure("of them missing or different", sum(one not in found for one in expected), at_most=0)
        yield Figure("assessments repeated or extra", len(found) - sum(one in found for one in expected), at_most=0)
        yield Figure("events, of 3", len(afterquake.events(troubled)), 3, 3)
        yield Figure(
            "event alerts raised, of 3", ask(troubled, "SELECT count(*) FROM alerts WHERE kind = 'event'")[0][0], 3, 3
        )
        sent = [message["message"] for message in hook.received if "earthquake" in message["title"]]
        yield Figure("event alerts delivered, of 3", len(set(sent)), 3, 3)
        yield Figure("delivered twice, by a kill between sending and recording", len(sent) - len(set(sent)))
