"""Frozen values survive JSON, and values that an earlier version stored still load."""

import json
from dataclasses import dataclass, fields, is_dataclass, replace
from datetime import UTC, datetime
from typing import Literal

import numpy as np
import pytest

import afterquake
from afterquake.core.arrays import Arrays, Floats, Integers
from afterquake.core.serialisation import TRANSIENT, from_plain, to_plain


@dataclass(frozen=True)
class Leaf:
    span: tuple[int, float]
    side: Literal["+x", "-x"] | None = None


@dataclass(frozen=True, eq=False)
class Tree:
    leaves: tuple[Leaf, ...]
    limit: float | tuple[float, ...] | dict[str, tuple[float, ...]] | None
    table: Floats | None
    rows: Integers
    named: Arrays
    bounds: tuple[float, float] = (np.nan, -np.inf)


def through_json(value):
    return from_plain(type(value), json.loads(json.dumps(to_plain(value), allow_nan=False)))


def assert_same(one, other):
    if is_dataclass(one):
        assert type(one) is type(other)
        kept = [field.name for field in fields(one) if field.metadata != TRANSIENT]
        one, other = ({name: getattr(each, name) for name in kept} for each in (one, other))
    if isinstance(one, dict):
        assert list(one) == list(other)
        one, other = tuple(one.values()), tuple(other.values())
    if isinstance(one, tuple):
        assert isinstance(other, tuple)
        for pair in zip(one, other, strict=True):
            assert_same(*pair)
    else:
        np.testing.assert_array_equal(one, other, strict=isinstance(one, np.ndarray))


@pytest.fixture(scope="module")
def assessment(site):
    rng = np.random.default_rng(3)
    record = site.earthquake(rng, rng.standard_normal(1500) * np.hanning(1500), 0.007, losses=[(67, {2: 0.4})])
    return afterquake.assess(site.baseline, replace(record, time=datetime(2020, 1, 2, 3, 4, 5, 6, UTC)))


@pytest.mark.parametrize("limit", [None, 0.5, (0.1, 0.2), {"x": (0.1,)}])
def test_every_kind_of_field_survives(limit):
    table = np.array([[np.nan, 1 / 3]], np.float32)
    tree = Tree((Leaf((1, 2.5), "+x"),), limit, table, np.empty((0, 3), int), {"names": np.array(["a", "bc"])})
    assert_same(tree, through_json(tree))


def test_a_missing_field_takes_its_default_and_an_unknown_one_is_ignored():
    assert from_plain(Leaf, {"span": [1, 2], "retired": True}) == Leaf((1, 2.0))


def test_an_assessment_and_its_building_survive_whole(assessment):
    assert assessment.verdict == "damaged"
    assert assessment.drifts
    assert_same(assessment, through_json(assessment))
    assert through_json(assessment.building) == assessment.building


def test_the_printed_json_reads_back(assessment):
    printed = json.loads(json.dumps(assessment.to_dict()))
    read = afterquake.Assessment.from_dict(printed, assessment.building)
    assert (read.storeys, read.drifts, read.time) == (assessment.storeys, assessment.drifts, assessment.time)
    assert read.to_dict() == printed
