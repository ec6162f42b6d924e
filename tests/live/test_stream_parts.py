"""The buffer, the trigger and the schedule, on signals whose answer is known."""

import math
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from afterquake.live import windows
from afterquake.live.buffer import Buffer, Samples
from afterquake.live.schedule import Schedule
from afterquake.live.seed_names import stream_of
from afterquake.live.trigger import Trigger
from afterquake.live.windows import traces

T0 = 1_700_000_000
FLOORS = [0, 1, 2, 3]
QUIET = 0.002


def packet(start, values, rate=10.0):
    return Samples(start, start + len(values) / rate, rate, values.dtype.char, values.tobytes())


def feed(buffer, channel, seconds, listened=0.0, shift=0):
    for second in seconds:
        buffer.add(channel, packet(T0 + second + shift, np.arange(10.0 * second, 10 * second + 10)), listened)
        buffer.settle(listened)


def runs(buffer, channel="a"):
    """Where each starts, in seconds, and its length in samples."""
    return [(one.clock.start - T0, len(one.values)) for one in traces(buffer, T0, T0 + 1e5) if one.name == channel]


@given(st.randoms(use_true_random=False), st.sampled_from([50.0, 51.2, 100.0]), st.sampled_from([0.0, 0.005, 0.01]))
def test_late_repeated_and_shuffled_packets_give_the_same_samples(random, rate, offset):
    values = np.arange(2 * 3000.0).reshape(2, -1)
    packets = [(row, first) for first in range(0, 3000, 60) for row in range(2)]
    packets += random.sample(packets, 30)
    packets.sort(key=lambda packet: packet[1] / rate + random.uniform(0, 20))
    buffer = Buffer(["0", "1"], 30, T0)
    for row, first in packets:
        buffer.add(str(row), packet(round(T0 + offset + first / rate, 6), values[row, first : first + 60], rate))
        assert len(list(traces(buffer, T0, buffer.settle()))) in (0, 2)
    assert np.array_equal([one.values for one in traces(buffer, T0, buffer.settle())], values)
    assert not buffer.jumped_back(0)


@pytest.mark.parametrize("rate", [51.2, 100.0])
def test_levels_are_each_second_s_deviation_however_the_packets_are_cut(rate):
    values, buffer = np.random.default_rng(0).integers(-99, 99, 700).astype(np.int32) + 2**30, Buffer("ab", 30, T0)
    for first, last in pairwise([0, 7, 230, 231, 400, 700]):
        buffer.add("a", packet(T0 + first / rate, values[first:last], rate))
    seconds = np.floor(np.arange(700) / rate + 1e-9)
    assert windows.levels(buffer, T0 + 1, T0 + 6)[:, 0] == pytest.approx(
        [values[seconds == n].std() for n in range(1, 6)]
    )
    assert np.isnan(windows.levels(buffer, T0 + 1, T0 + 6)[:, 1]).all()
    assert np.isnan(windows.levels(buffer, T0 + 13, T0 + 15)).all()


def test_a_lost_packet_is_awaited_and_then_left_as_a_gap():
    buffer = Buffer(["a"], 30, T0)
    feed(buffer, "a", [*range(10), *range(11, 40)])
    assert buffer.settle() == T0 + 10
    feed(buffer, "a", range(40, 45))
    assert (buffer.settle(), runs(buffer)) == (T0 + 45, [(0, 100), (11, 340)])


def test_a_dead_channel_delays_the_others_only_once_and_is_not_given_up_during_a_backlog():
    buffer = Buffer(["a", "dead"], 30, T0, patience=3)
    feed(buffer, "a", range(20), listened=9)
    assert buffer.settle(9) == T0
    feed(buffer, "a", range(20, 400))
    assert (buffer.settle(0), buffer.settle(3)) == (T0, T0 + 400)


def test_a_station_that_is_still_catching_up_is_awaited_however_far_behind():
    buffer = Buffer(["fast", "other", "slow"], 30, T0)
    for second in range(1000):
        for channel in ("fast", "other"):
            feed(buffer, channel, range(3 * second, 3 * second + 3), listened=second / 5)
        feed(buffer, "slow", [second], listened=second / 5)
        assert buffer.frontier == T0 + second + 1


def test_a_channel_whose_clock_is_an_hour_behind_does_not_hold_back_the_others():
    buffer = Buffer("abc", 30, T0)
    for second in range(200):
        for channel in "abc":
            feed(buffer, channel, [second], second, shift=3600 * (channel != "a"))
    assert (buffer.frontier, buffer.silent(30, 200), buffer.jumped_back(200)) == (T0 + 3800, ["a"], [])


@pytest.mark.parametrize("seconds", [1, 60])
def test_one_channel_that_jumps_ahead_for_a_while_is_awaited_again(seconds):
    buffer = Buffer(["a", "b"], 30, T0)
    for second in range(2300):
        feed(buffer, "a", [second], shift=2000 * (5 <= second < 5 + seconds))
        feed(buffer, "b", [second])
    assert (buffer.frontier, runs(buffer)) == (T0 + 2300, [(0, 50), (5 + seconds, 10 * (2295 - seconds))])
    assert np.array_equal(next(traces(buffer, T0 + 1000, T0 + 2300)).values, np.arange(10000, 23000))


def test_counts_of_32_bits_keep_every_digit():
    buffer = Buffer(["a"], 30, T0)
    buffer.add("a", packet(T0, np.array([2**31 - 1, -(2**31) + 1], np.int32), 2.0))
    assert next(traces(buffer, T0, T0 + 1)).values.tolist() == [2**31 - 1, -(2**31) + 1]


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


def test_with_no_step_the_time_between_looks_at_an_earthquake_doubles():
    schedule = fresh()
    looks = [look for row in shake(ambient(1200), 401).tolist() for look in schedule.take(row, FLOORS, 300, None)]
    ends = [look.last for look in looks if look.kind in ("interim", "final")]
    assert np.diff(ends)[1:3].tolist() == [40, 80]
    assert (len(ends), 330 <= ends[-1] - ends[0] < 350) == (5, True)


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
