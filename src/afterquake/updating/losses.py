"""Each member's and each storey's loss, averaged over the rival explanations."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy.special import expit, softmax

from afterquake.core.arrays import Floats
from afterquake.core.building import Sensor
from afterquake.core.evidence import MemberLoss, StoreyLoss
from afterquake.core.model import Model
from afterquake.updating.damage_inference import LARGEST_LOG_LOSS, Explanation
from afterquake.updating.hypotheses import LOG_LOSS_SD, Hypothesis

SAMPLES = 1000
ONE_SIDED_95 = 1.645
SMALLEST_MEMBER_LOSS = 0.05  # where every member has lost something, this much counts as damage
ALIKE_DISTANCE = 3.0  # standard deviations between two members' effects, below which they cannot be told apart
TYPICAL_LOG_LOSS = 0.35


def losses_of(
    explanation: Explanation, log_odds: float, model: Model, sensors: Sequence[Sensor]
) -> tuple[tuple[StoreyLoss, ...], tuple[MemberLoss, ...]]:
    """`log_odds` are those of any damage at all. `sensors` are the ones that were used."""
    samples = _sampled(explanation, log_odds)
    # A part that no likely explanation needs may still have lost a little: as much as the data allow.
    ceiling = _ceilings(explanation, log_odds)
    return _storeys(samples, ceiling, explanation, model, sensors), _members(samples, ceiling, explanation, model)


def storey_runs(storeys: int, sensors: Sequence[Sensor], direction: str) -> list[tuple[int, int]]:
    """The runs of storeys between floors with sensors; none if a single floor has them."""
    floors = {sensor.floor for sensor in sensors if sensor.axis == direction}
    if len(floors) < min(2, storeys):
        return []
    return [(low + 1, high) for low, high in pairwise(sorted(floors | {0, storeys}))]


def _sampled(explanation: Explanation, log_odds: float) -> Floats:
    """Samples by parts, of the loss."""
    odds = np.array([hypothesis.log_odds for hypothesis in explanation.hypotheses])
    shares = softmax(odds) * expit(log_odds)
    counts = np.diff(np.rint(SAMPLES * np.append(0, np.cumsum(shares)))).astype(int)
    rng = np.random.default_rng(0)
    blocks = [np.zeros((SAMPLES - counts.sum(), len(explanation.candidates.parts)))]
    for hypothesis, count in zip(explanation.hypotheses, counts, strict=True):
        if count:
            draws = hypothesis.mean + rng.standard_normal((count, len(hypothesis.mean))) @ _root(hypothesis).T
            draws = draws if hypothesis.widespread else abs(draws)
            blocks.append(draws @ explanation.candidates.parts[:, hypothesis.pieces].T)
    return -np.expm1(-np.minimum(np.vstack(blocks), LARGEST_LOG_LOSS))


def _root(hypothesis: Hypothesis) -> Floats:
    values, vectors = np.linalg.eigh(hypothesis.covariance)
    return vectors * np.sqrt(np.maximum(values, 0))


def _ceilings(explanation: Explanation, log_odds: float) -> Floats:
    """For each candidate outside the best explanation, the upper limit of its loss on top of that explanation."""
    best = explanation.hypotheses[0]
    if best.widespread and log_odds > 0:
        return np.zeros(len(explanation.gradient))
    rows = explanation.gram[best.pieces] * (log_odds > 0)
    precision = np.maximum(explanation.gram.diagonal() - (rows * (best.covariance @ rows)).sum(0), 0) + LOG_LOSS_SD**-2
    mean = (explanation.gradient - best.mean @ rows) / precision
    ceilings = -np.expm1(-(np.maximum(mean, 0) + ONE_SIDED_95 / np.sqrt(precision)))
    ceilings[best.pieces] *= log_odds <= 0
    return ceilings


def _summary(samples: Floats, ceilings: Floats) -> list[tuple[float, tuple[float, float]]]:
    low, high = np.quantile(np.maximum(samples, 0), [0.05, 0.95], axis=0)
    mean = np.maximum(samples.mean(0), 0)
    high = np.maximum(np.where(low == 0, np.maximum(high, ceilings), high), mean)
    return [(m, (min(a, m), b)) for m, a, b in zip(mean.tolist(), low.tolist(), high.tolist(), strict=True)]


def _storeys(
    samples: Floats, ceilings: Floats, explanation: Explanation, model: Model, sensors: Sequence[Sensor]
) -> tuple[StoreyLoss, ...]:
    """A storey's stiffness is its columns' together; a run's is that of its storeys in series."""
    storeys = int(model.floors.max())
    sway = model.sway_stiffness()
    levels = np.array([part.storey for part in model.parts])[:, None] == np.arange(1, storeys + 1)
    found = []
    for direction in dict.fromkeys(part.direction for part in model.parts):
        springs = levels * (sway * [part.direction == direction for part in model.parts])[:, None]
        runs = storey_runs(storeys, sensors, direction)
        if not runs or not explanation.gram.diagonal()[: len(sway)][springs.any(1)].any():
            continue
        within = np.array([(np.arange(storeys) >= first - 1) & (np.arange(storeys) < last) for first, last in runs]).T
        trials = np.vstack([samples, explanation.candidates.parts.T * ceilings[:, None]])
        losses = 1 - (1 / springs.sum(0)) @ within / ((1 / ((1 - trials) @ springs)) @ within)
        losses[abs(losses) < 1e-9] = 0
        summaries = _summary(losses[: len(samples)], losses[len(samples) :].max(0))
        likely = (losses[: len(samples)] > 0).mean(0) > (0.98 if explanation.hypotheses[0].widespread else 0.95)
        found += [
            StoreyLoss(first, last, direction, *summary, bool(damaged))
            for (first, last), summary, damaged in zip(runs, summaries, likely, strict=True)
        ]
    return tuple(found)


def _members(samples: Floats, ceilings: Floats, explanation: Explanation, model: Model) -> tuple[MemberLoss, ...]:
    index = np.flatnonzero([part.span is not None for part in model.parts])
    gram = explanation.gram[index[:, None], index]
    if not gram.any():
        return ()
    samples = samples[:, index]
    least = SMALLEST_MEMBER_LOSS if explanation.hypotheses[0].widespread else 0
    probabilities = (samples > least).mean(0)
    # How far each member's effect is from the nearest that another member could have.
    sizes = np.where(
        probabilities > 0.05,
        -np.log1p(-np.maximum(samples.mean(0), 0) / np.maximum(probabilities, 0.05).clip(samples.mean(0) + 0.01)),
        TYPICAL_LOG_LOSS,
    )
    strength = np.maximum(gram.diagonal(), 1e-12)
    shared = np.maximum(gram, 0) ** 2 / np.outer(strength, strength)
    alike = (sizes[:, None] ** 2 * strength[:, None] * (1 - shared) < ALIKE_DISTANCE**2) & (shared > 0.5)
    # Rivals share the probability of one piece of damage: each is likely only when the other is not.
    present = (samples > least).astype(np.float32)
    alike |= (present.T @ present < 0.3 * SAMPLES * np.outer(probabilities, probabilities)) & (
        np.minimum.outer(probabilities, probabilities) > 0.05
    )
    alike |= alike.T & (probabilities > 0.03)
    np.fill_diagonal(alike, False)
    parts = [model.parts[n] for n in index]
    members = [
        MemberLoss(
            part.name,
            *summary,
            float(probability),
            tuple(parts[n].name for n in np.flatnonzero(row)),
            part.kind,
            part.storey,
            part.span or (0, 0),
        )
        for part, summary, probability, row in zip(
            parts, _summary(samples, ceilings[index]), probabilities, alike, strict=True
        )
    ]
    return tuple(sorted(members, key=lambda member: (-round(member.probability or 0, 1), -member.loss)))
