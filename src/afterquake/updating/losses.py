"""Each member's and each storey's loss, averaged over the rival explanations."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.core.building import Sensor
from afterquake.core.evidence import MemberLoss, StoreyLoss
from afterquake.core.model import Model
from afterquake.updating.damage_inference import Explanation
from afterquake.updating.samples import Samples

SMALLEST_MEMBER_LOSS = 0.05  # where every member has lost something, this much counts as damage
ALIKE_DISTANCE = 3.0  # standard deviations between two members' effects, below which they cannot be told apart
TYPICAL_LOG_LOSS = 0.35


def storey_runs(storeys: int, sensors: Sequence[Sensor], direction: str) -> list[tuple[int, int]]:
    """The runs of storeys between floors with sensors; none if a single floor has them."""
    floors = {sensor.floor for sensor in sensors if sensor.axis == direction}
    if len(floors) < min(2, storeys):
        return []
    return [(low + 1, high) for low, high in pairwise(sorted(floors | {0, storeys}))]


def _summary(samples: Floats, ceilings: Floats) -> list[tuple[float, tuple[float, float]]]:
    low, high = np.quantile(np.maximum(samples, 0), [0.05, 0.95], axis=0)
    mean = np.maximum(samples.mean(0), 0)
    high = np.maximum(np.where(low == 0, np.maximum(high, ceilings), high), mean)
    return [(m, (min(a, m), b)) for m, a, b in zip(mean.tolist(), low.tolist(), high.tolist(), strict=True)]


def storey_losses(samples: Samples, sensors: Sequence[Sensor], widespread: bool) -> tuple[StoreyLoss, ...]:
    """A storey's stiffness is its columns' or lines' together; a run's is that of its storeys in series.

    `sensors` are the ones that were used.
    """
    own = np.array([part.storey for part in samples.elements])
    storeys, count = np.arange(1, own.max() + 1), len(samples.losses)
    trials = np.vstack([samples.losses, samples.ceilings])
    stiffness = np.vstack([samples.stiffness, np.tile(samples.stiffness[0], (len(samples.ceilings), 1))])
    found = []
    for direction in dict.fromkeys(part.direction for part in samples.elements):
        levels = (own[:, None] == storeys) * np.array(
            [[part.direction == direction] for part in samples.elements], float
        )
        if not (runs := storey_runs(len(storeys), sensors, direction)):
            continue
        # Isolators are no place of damage, so their storey has no stiffness here.
        within = np.array([(storeys >= first) & (storeys <= last) & levels.any(0) for first, last in runs]).T
        before, after = (
            1 / np.maximum(each @ levels, 1e-30) @ within for each in (stiffness, stiffness * (1 - trials))
        )
        losses = np.round(1 - (before + 1e-300) / (after + 1e-300), 9)
        summaries = _summary(losses[:count], losses[count:].max(0))
        likely = (losses[:count] > 0).mean(0) > (0.98 if widespread else 0.95)
        found += [
            StoreyLoss(first, last, direction, *summary, bool(damaged))
            for (first, last), summary, damaged in zip(runs, summaries, likely, strict=True)
        ]
    return tuple(found)


def member_losses(drawn: Samples, explanation: Explanation, model: Model) -> tuple[MemberLoss, ...]:
    """The most likely first. `explanation` and `model` are those of the most probable peak."""
    index = np.flatnonzero([part.span is not None for part in drawn.elements])
    parts, alone = [drawn.elements[n] for n in index], explanation.candidates.sizes == 1
    pieces = (explanation.candidates.parts * alone).argmax(1)[[part.span is not None for part in model.parts]]
    columns = explanation.regression.columns[pieces]
    gram = columns @ columns.T
    if not gram.any():
        return ()
    samples = drawn.losses[:, index]
    ceilings = (drawn.ceilings[(drawn.ceilings > 0).sum(1) == 1][:, index]).max(0, initial=0)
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
    alike |= (present.T @ present < 0.3 * len(samples) * np.outer(probabilities, probabilities)) & (
        np.minimum.outer(probabilities, probabilities) > 0.05
    )
    alike |= alike.T & (probabilities > 0.03)
    np.fill_diagonal(alike, False)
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
            parts, _summary(samples, ceilings), probabilities, alike, strict=True
        )
    ]
    return tuple(sorted(members, key=lambda member: (-round(member.probability or 0, 1), -member.loss)))
