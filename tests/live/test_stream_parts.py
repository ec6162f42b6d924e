"""The buffer, the trigger and the schedule, on signals whose answer is known."""

import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from afterquake.live.buffer import Buffer
from afterquake.live.schedule import Schedule
from afterquake.live.seed_names import stream_of
from afterquake.live.trigger import Trigger

T0 = 1_700_000_000
FLOORS = [0, 1, 2, 3]
QUIET = 0.002


def feed(buffer, channel, seconds, rate=10.0):
    for second in seconds:
        buffer.add(channel, T0 + second, rate, np.arange(second * rate, (second + 1) * rate))
        buffer.settle()


@given(st.randoms(use_true_random=False), st.sampled_from([50.0, 51.2, 100.0]), st.sampled_from([0.0, 0.005, 0.01]))
def test_late_repeated_and_shuffled_packets_give_the_same_samples(random, rate, offset):
    values = np.arange(2 * 3000.0).reshape(2, -1)
    packets = [(row, first) for first in range(0, 3000, 60) for row in range(2)]
    packets += random.sample(packets, 30)
    packets.sort(key=lambda packet: packet[1] / rate + random.uniform(0, 20))
    buffer = Buffer(["0", "1"], 30, T0)
    for row, first in packets:
        buffer.add(str(row), round(T0 + offset + first / rate, 6), rate, values[row, first : first + 60])
        settled = buffer.samples(["0", "1"], T0, buffer.settle()) if len(buffer.traces) == 2 else values[:, :0]
        assert not np.isnan(settled[:, 1:]).any()
    whole = buffer.samples(["0", "1"], T0, buffer.settle())
    assert np.array_equal(whole[:, -3000:], values)


def test_a_lost_packet_is_awaited_and_then_left_as_a_gap():
    buffer = Buffer(["a"], 30, T0)
    feed(buffer, "a", [*range(10), *range(11, 40)])
    assert buffer.settle() == T0 + 10
    feed(buffer, "a", range(40, 45))
    assert buffer.settle() == T0 + 45
    assert np.flatnonzero(np.isnan(buffer.samples(["a"], T0, T0 + 45))).tolist() == list(range(100, 110))


def test_a_dead_channel_delays_the_others_only_once():
    buffer = Buffer(["a", "dead"], 30, T0)
    feed(buffer, "a", range(20))
    assert buffer.settle() == T0
    feed(buffer, "a", range(20, 40))
    assert buffer.settle() == T0 + 40


def test_a_station_that_is_still_catching_up_is_awaited():
    buffer = Buffer(["fast", "slow"], 30, T0)
    for second in range(100):
        feed(buffer, "fast", range(3 * second, 3 * second + 3))
        feed(buffer, "slow", [second])
    assert buffer.settle() == T0 + 100


def test_one_misdated_packet_does_not_make_the_rest_late():
    buffer = Buffer(["a", "b"], 30, T0)
    for second in range(60):
        feed(buffer, "a", [second + 2000 * (second == 5), second])
        feed(buffer, "b", [second])
        assert buffer.settle() == T0 + second + 1


def test_counts_of_32_bits_keep_every_digit():
    buffer = Buffer(["a"], 30, T0)
    buffer.add("a", T0, 2.0, np.array([2**31 - 1, -(2**31) + 1], np.int32))
    assert buffer.samples(["a"], T0, T0 + 1).tolist() == [[2**31 - 1, -(2**31) + 1]]


def ambient(seconds, seed=0):
    return QUIET * np.random.default_rng(seed).rayleigh(0.8, (seconds, 1)) * np.ones(4) + QUIET / 5


def shake(levels, onset, peak=1.0):
    time = np.arange(len(levels) - onset) + 1
    levels[onset:] += (peak * (time / 4) * np.exp(1 - time / 4))[:, None]
    return levels


def fresh():
    return Schedule(Trigger([math.log(QUIET)] * 4), T0, T0, T0)


def looks_of(levels, schedule=None):
    schedule = schedule or fresh()
    return [look for row in levels.tolist() for look in schedule.take(row, FLOORS, 100, 20)]


def onsets(levels):
    return [look.onset - T0 for look in looks_of(levels) if look.kind == "shaking"]


def test_a_day_of_gusts_and_traffic_triggers_nothing():
    daily = 10 ** (0.7 * np.sin(2 * np.pi * np.arange(86400) / 86400))
    assert onsets(ambient(86400) * daily[:, None]) == []


@pytest.mark.parametrize(
    ("seconds", "channels"), [(2, slice(None)), (3, slice(None)), (200, slice(2, 3))], ids=["door", "doors", "drill"]
)
def test_what_is_brief_or_local_is_no_earthquake(seconds, channels):
    levels = ambient(400)
    levels[100 : 100 + seconds, channels] = 3.0
    assert onsets(levels) == []


@pytest.mark.parametrize("onset", [0, 3, 200])
def test_an_earthquake_is_found_even_in_the_first_seconds(onset):
    assert onsets(shake(ambient(500), onset)) == [onset]


def test_an_aftershock_is_its_own_event_and_the_coda_is_not():
    looks = looks_of(shake(shake(ambient(700), 200), 270, peak=0.2))
    assert [(look.kind, look.onset - T0) for look in looks if look.kind in ("shaking", "final")] == [
        ("shaking", 200), ("final", 200), ("shaking", 270), ("final", 270),
    ]  # fmt: skip
    first, second = (look for look in looks if look.kind == "final")
    assert first.last == T0 + 270 > second.first > T0 + 215


def test_windows_start_on_the_step_and_none_cuts_through_the_earthquake():
    looks = looks_of(shake(ambient(900), 301))
    sliding = [look for look in looks if look.kind == "sliding"]
    assert all(look.first % 20 == 0 and look.last - look.first == 100 for look in sliding)
    assert all(look.last <= T0 + 301 or look.first > T0 + 345 for look in sliding)
    assert sliding[0].first == T0
    assert sliding[-1].last == T0 + 880
    followed = [look for look in looks if look.onset]
    assert {look.first for look in followed[1:]} == {T0 + 241}
    assert [look.kind for look in followed] == ["shaking", *["interim"] * (len(followed) - 2), "final"]


def test_shaking_that_never_ends_does_not_stop_the_windows():
    levels = ambient(1500)
    levels[200:] *= 30
    kinds = [look.kind for look in looks_of(levels)]
    assert kinds.count("final") == 1
    assert kinds[-1] == "sliding"


@pytest.mark.parametrize("stop", [50, 302, 310, 330, 450])
def test_a_restored_schedule_goes_on_as_the_first_would_have(stop):
    levels, schedule = shake(ambient(700), 300), fresh()
    before = looks_of(levels[:stop], schedule)
    after = looks_of(levels[stop:], Schedule.restored(schedule.saved()))
    assert before + after == looks_of(levels)
    assert min(look.first for look in after) >= schedule.needed_from(100)


def test_seed_names_stay_and_others_get_distinct_streams():
    assert stream_of("CE.24386..HNZ").source_id == "FDSN:CE_24386__H_N_Z"
    assert stream_of("F1-1") == ("XX", "ILBQV", "KL", "HN1")  # from openssl and base32
    assert len({stream_of(f"F{floor}-{line}") for floor in range(100) for line in range(20)}) == 2000
