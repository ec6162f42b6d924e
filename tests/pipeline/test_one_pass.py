"""A record goes through each step once, at however many false-alarm rates it is judged."""

from collections import Counter

from afterquake.methods import modal
from afterquake.pipeline import respond, screen
from afterquake.pipeline.assess import examine
from tests.pipeline.test_all_clear import shaken


def test_a_second_rate_repeats_no_step(site, monkeypatch):
    calls = Counter()

    def count(module, name):
        step = getattr(module, name)
        monkeypatch.setattr(module, name, lambda *given, **named: calls.update([name]) or step(*given, **named))

    steps = (
        (screen, "check_signals"),
        (screen, "split"),
        (modal, "observe"),
        (modal, "score"),
        (respond, "measure_shaking"),
    )
    for step in steps:
        count(*step)
    examination = examine(shaken(site, losses=[(65, {2: 0.3})])[0], site.baseline)
    loose, strict = examination.at(0.01), examination.at(1e-6)
    assert calls == {name: 1 for _, name in steps}
    assert (loose.verdict, loose.score) == ("damaged", strict.score)
    assert loose.threshold < strict.threshold
