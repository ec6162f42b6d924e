"""The fixture is a two-storey frame with sensors along y too. Commit 8754e16 learnt it, and gave these scores."""

from pathlib import Path

import pytest

import afterquake


@pytest.mark.parametrize(
    ("damage", "seed", "verdict", "score", "named"),
    [
        ("C2-1=0.5", 11, "damaged", 40.7, "Column C2-1"),
        ("C2-1=0.2", 13, "no-damage-found", 14.2, "No damage"),
        ("S2y=0.1", 14, "damaged", 31.6, "Storey 2 along y has lost about 10% of the stiffness"),
    ],
)
def test_both_directions_score_as_they_did(damage, seed, verdict, score, named):
    baseline = afterquake.load_baseline(Path(__file__).parents[1] / "fixtures" / "baseline-1-cvae-frame.aq")
    found = afterquake.assess(baseline, afterquake.simulate(baseline.building, damage=damage, seed=seed, noise=0.05))
    assert (found.verdict, found.score) == (verdict, pytest.approx(score, rel=0.1))
    assert named in found.reason
