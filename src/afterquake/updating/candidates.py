"""The kinds of damage that the solver weighs: sets of parts that lose the same share of their stiffness."""

from collections import Counter, defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from scipy.special import exprel

from afterquake.core.arrays import Booleans, Floats, Integers, Strings
from afterquake.core.model import Model, Part
from afterquake.structure.line_kinds import hidden_beams
from afterquake.structure.priors import FRAME_MECHANISMS, MECHANISMS, THROUGH, groups
from afterquake.updating.sensitivity import Solution

# Prior weights of a storey's members together, its lines together, and a side's lines, against theirs one by one.
MEMBERS_TOGETHER, LINES_TOGETHER, SIDE_TOGETHER = 0.15, 0.6, 0.5
WHOLE_SHARE, FOUNDATION_SHARE = 0.05, 0.05
# Where damage is everywhere: the standard deviations of the log loss of a member or line, a storey and a direction.
OWN_SD, STOREY_SD, WHOLE_SD = 0.12, 0.2, 0.4
LARGEST_LOG_LOSS = 4.0


@dataclass(frozen=True, eq=False)
class Candidates:
    """The modes follow a loss more linearly in some measure between its share and the flexibility that it adds.

    So a candidate's unknown is (exp(bend * x) - 1) / bend of its log loss x, which is -ln(1 - loss).
    """

    parts: Floats  # parts by candidates: 1 where the candidate includes the part
    shares: Floats  # the prior probability that a given piece of damage is this one
    spread_sds: Floats  # where damage is everywhere; zero for those that then play no part
    whole: Booleans  # which run through all the storeys
    directions: Strings  # empty for the foundation
    storeys: Integers  # the lowest of its parts'
    bends: Floats
    frames: Floats  # two rows: the share of its strain in springs that surely, and that perhaps, hide a frame's beams

    @cached_property
    def sizes(self) -> Floats:
        """How many parts each has."""
        return self.parts.sum(0)

    @cached_property
    def _by_size(self) -> list[tuple[Booleans, Integers]]:
        """The candidates that have each number of parts, and those parts."""
        alike = (self.sizes == size for size in np.unique(self.sizes))
        return [(which, self.parts.T[which].nonzero()[1].reshape(which.sum(), -1)) for which in alike]

    def summed(self, values: Floats) -> Floats:
        """Values whose first axis runs over the parts, summed within each candidate."""
        sums = np.empty((len(self.shares), *values.shape[1:]), values.dtype)
        for which, parts in self._by_size:
            sums[which] = values[parts].sum(1)
        return sums

    @cached_property
    def limits(self) -> Floats:
        """The largest unknowns. Parts whose load passes freely to others change the modes little, even when gone."""
        return np.where(self.bends < 0, self.unknowns(np.full(len(self.bends), LARGEST_LOG_LOSS)), np.inf)

    def unknowns(self, log_losses: Floats) -> Floats:
        return log_losses * exprel(self.bends * log_losses)

    def log_losses(self, unknowns: Floats, pieces: Integers | slice = slice(None)) -> Floats:
        bends = np.where(self.bends[pieces] == 0, 1e-9, self.bends[pieces])
        return np.clip(np.log1p(np.maximum(bends * unknowns, -0.9)) / bends, -1, LARGEST_LOG_LOSS)


def candidates_of(model: Model) -> Candidates:
    """With no bends and no frames, which `refined` adds."""
    weights: dict[tuple[int, ...], float] = defaultdict(float)
    spread: dict[tuple[int, ...], float] = {}
    for indices, weight, sd in _local(model.parts):
        weights[indices] += weight
        spread[indices] = max(spread.get(indices, 0), sd)
    total, local = sum(weights.values()) or 1, len(weights)
    exposed = [(n, part) for n, part in enumerate(model.parts) if part.exposure]
    wholes = list(_whole([(n, part) for n, part in exposed if part.storey]))
    for indices, sd in wholes:
        weights[indices] += WHOLE_SHARE * total / len(wholes)
        spread[indices] = max(spread.get(indices, 0), sd)
    whole = len(weights)
    if footing := tuple(n for n, part in exposed if part.storey == 0):
        # The lowest columns tilt the floors just as the footing does, so the model may hold its rocking in either.
        tilting = (n for n, part in enumerate(model.parts) if (part.storey, part.action) == (1, "overturning"))
        for indices, sd in (((*footing, *tilting), 0.0), (footing, STOREY_SD)):
            weights[indices] += FOUNDATION_SHARE * total / 2
            spread[indices] = sd
    parts = np.zeros((len(model.parts), len(weights)))
    for column, indices in enumerate(weights):
        parts[indices, column] = 1
    shares, order = np.array(list(weights.values())), np.arange(len(weights))
    sds = np.array([spread[indices] for indices in weights])
    along = np.array([model.parts[first].direction * bool(model.parts[first].storey) for first, *_ in weights])
    everywhere = (order >= local) & (order < whole)
    storeys = np.array([model.parts[first].storey for first, *_ in weights])
    return Candidates(parts, shares / shares.sum(), sds, everywhere, along, storeys, 0 * sds, np.zeros((2, len(sds))))


def _local(parts: tuple[Part, ...]) -> Iterator[tuple[tuple[int, ...], float, float]]:
    """Each mechanism in each member or line, side and storey: its parts, prior weight and spread."""
    storeys = defaultdict(list)
    for n, part in enumerate(parts):
        if part.exposure and part.storey:
            storeys[part.storey, part.direction, part.span and part.kind].append(n)
    for (_, _, members), within in storeys.items():
        scopes: dict[tuple[int, ...], float] = defaultdict(float)
        for key, weight in ((lambda part: (part.line, part.span), 1), (lambda part: part.side, SIDE_TOGETHER)):
            for value in dict.fromkeys(key(parts[n]) for n in within if key(parts[n])):
                scope = tuple(n for n in within if key(parts[n]) == value)
                scopes[scope] = scopes.get(scope, 0) or weight
        scopes[tuple(within)] += MEMBERS_TOGETHER if members else LINES_TOGETHER
        for scope, weight in scopes.items():
            elements = {(parts[n].line, parts[n].span): parts[n].exposure for n in scope}
            kind = Counter(parts[n].kind for n in scope).most_common(1)[0][0]
            for actions, share in (FRAME_MECHANISMS if kind == "frame" else MECHANISMS).items():
                if indices := tuple(n for n in scope if parts[n].action in actions):
                    sd = (STOREY_SD if len(elements) > 1 else OWN_SD) * (
                        actions == THROUGH or (actions == ("shear",) and scope == tuple(within))
                    )
                    yield indices, weight * share * sum(elements.values()), sd


def _whole(parts: list[tuple[int, Part]]) -> Iterator[tuple[tuple[int, ...], float]]:
    """All the storeys of each direction and of both, with their beams and without: those parts, and their spread."""
    directions = list(dict.fromkeys(part.direction for _, part in parts))
    for scope in [[each] for each in directions] + [directions] * (len(directions) > 1):
        within, alone = [(n, part) for n, part in parts if part.direction in scope], len(scope) == 1
        yield tuple(n for n, _ in within), WHOLE_SD * alone
        yield tuple(n for n, part in within if part.action in THROUGH), STOREY_SD * alone


def refined(candidates: Candidates, intact: Solution, modes: Integers) -> Candidates:
    """A bend is near 1 for parts that nothing can relieve, and -1 for those whose load passes freely to others."""
    model, eigenvalues, parts = intact.model, intact.eigenvalues[modes, None], candidates.parts
    forces = model.spring_stiffness * intact.strains[modes] / np.sqrt(eigenvalues)
    flexibility = model.deformations(model.deformations(np.linalg.inv(model.stiffness())).T)
    relieved = model.by_part(model.by_part(forces.T @ forces * flexibility).T)
    by_part = model.by_part(forces**2 / model.spring_stiffness)
    energies = by_part @ parts + 1e-30
    determinacy = (parts * (relieved @ parts)).sum(0) / energies.sum(0)
    bends = np.clip(2 * determinacy - 1 - (energies**2).sum(0) / energies.sum(0), -0.5, 1)
    frames = hidden_beams(model, by_part.sum(0)) * by_part.sum(0) @ parts / energies.sum(0)
    return replace(candidates, bends=bends, frames=frames * ~candidates.whole)


def storey_groups(model: Model) -> Floats:
    """Parts by storeys (in each direction): every part of that storey."""
    return groups([f"{part.direction}{part.storey:04}" for part in model.parts])
