"""Buildings drawn at random, of the kinds and with the irregularities that real ones have."""

from dataclasses import replace

import numpy as np

from tests.kit import lines as members
from tests.kit.structure import Structure

KINDS = ("walls", "core", "braces", "frames", "dual")
FEATURES = ("podium", "setback", "basement", "outrigger", "soft-storey", "stopped-wall", "isolation")
PERIODS = {"walls": 0.05, "core": 0.055, "braces": 0.065, "frames": 0.085, "dual": 0.06}  # s, over height^0.75
MEMBER_SCATTER = 0.07


def draw(seed, kind=None, storeys=None, *, soil=None, feature=None, lines=None, beams=None):
    """A `Structure`. What is left as None is drawn, but for `feature`, one of `FEATURES`.

    The kind goes round `KINDS` with the seed. There are 4 to 30 storeys, half stand on soil, and a third have 3 to 5
    `lines` each way rather than 2. `beams` is a frame's I / L of a beam over that of a column. An outrigger needs
    walls and a wall that stops needs frames, so those features make the default kinds "core" and "dual".
    """
    rng = np.random.default_rng([seed, 0])
    drawn = round(4 * 7.5 ** rng.random()), rng.random() < 0.5, int(rng.choice([2] * 6 + [3, 4, 5]))
    kind = kind or {"outrigger": "core", "stopped-wall": "dual"}.get(feature, KINDS[seed % len(KINDS)])
    storeys = storeys or (min(drawn[0], 10) if feature == "isolation" else drawn[0])
    design = _Design(rng, kind, storeys, feature, lines or drawn[2], beams)
    structure = design.structure(f"{kind}-{storeys}{f'-{feature}' if feature else ''}-{seed}")
    return design.on_soil(structure) if (drawn[1] if soil is None else soil) else structure


class _Design:
    def __init__(self, rng, kind, storeys, feature, lines, beams):
        if kind not in KINDS or feature not in (None, *FEATURES):
            raise ValueError(f"the kinds are {KINDS}, and the features {FEATURES}")
        self.rng, self.kind, self.storeys, self.feature, self.count = rng, kind, storeys, feature, lines
        self.beams = beams or np.exp(rng.uniform(np.log(0.2), np.log(1.5)))
        self.half = rng.uniform([14, 9], [26, 14])
        self.first = 2 if feature == "isolation" else 1
        low, high = {"podium": (0.15, 0.35), "basement": (0.03, 0.1), "soft-storey": (0, 0.3)}.get(feature, (0.45, 0.7))
        self.change = max(1, round(storeys * rng.uniform(low, high)))  # the floor or storey at which the feature is
        self.heights = np.round(rng.uniform(3.1, 4) * rng.choice([1, 1.15], storeys, p=[0.9, 0.1]), 2)
        self.heights[0] = 1.2 if feature == "isolation" else round(self.heights[0] * rng.uniform(1, 1.4), 2)
        self.levels = tuple(np.cumsum([0.0, *self.heights]).tolist())
        self.plans = np.tile([*-self.half, *self.half], (storeys + 1, 1))
        if feature == "podium":
            self.plans[: self.change + 1] *= rng.uniform(1.2, 1.6, 4)
        if feature == "setback":
            self.plans[self.change + 1 :, 2] *= 0.35

    def structure(self, name):
        rng, sizes = self.rng, self.plans[:, 2:] - self.plans[:, :2]
        masses = sizes.prod(axis=1) * rng.uniform(600, 1000) * rng.lognormal(0, 0.06, len(sizes))
        masses[[0, -1]] *= rng.uniform([1.2, 0.6], [2, 1.3])
        shift = rng.normal(0, 0.015, 2) + rng.normal(0, 0.01, sizes.shape)
        centres = (self.plans[:, 2:] + self.plans[:, :2]) / 2 + shift * sizes
        lines, period = [], PERIODS[self.kind] * self.levels[-1] ** 0.75 * rng.uniform(0.85, 1.2)
        isolated = (2 * np.pi / max(rng.uniform(2, 3), 3 * period)) ** 2 * masses[1:].sum()
        for direction in "xy":
            lines += self._tuned(self._lines(direction), masses, period * rng.uniform(0.85, 1.15))
            if self.feature == "isolation":
                pairs = self._edge_walls(direction, 1e3, [1e-3], "isolator")
                lines += [replace(line, modulus=line.flexibility(1) * isolated / 2) for line in pairs]
        damping, site = rng.uniform(0.012, 0.04), rng.uniform(1.5, 6)
        return Structure(
            name, self.kind, self.feature, self.heights, self.plans, masses, centres, tuple(lines), damping, site
        )

    def on_soil(self, structure):
        """Springs that add 3 to 12% to the first mode's flexibility by sway, and up to 35% by rocking."""
        rng, masses = self.rng, structure.masses
        fixed = (2 * np.pi / (PERIODS[self.kind] * self.levels[-1] ** 0.75)) ** 2 * 0.7 * masses[1:].sum()
        sway = fixed / rng.uniform(0.03, 0.12) * rng.lognormal(0, 0.1, 2)
        rocking = fixed * (0.7 * self.levels[-1]) ** 2 / rng.uniform(0.04, 0.12 if self.kind == "frames" else 0.35)
        twist = 1.5 * sway.mean() * structure.inertias[0] / masses[0]
        oblong = np.sqrt(self.half[0] / self.half[1])
        return replace(structure, soil=np.array([*sway, twist, rocking * oblong, rocking / oblong]))

    def _lines(self, direction):
        """Each line, with its stiffness at its own top over that of the first line at the same floor."""
        rng, across = self.rng, self.half[int(direction == "x")]
        offsets = across * np.linspace(-1, 1, self.count) * rng.uniform(0.8, 1, self.count)
        main = {"walls": self._wall, "braces": self._braced}.get(self.kind, self._frame)
        tops = np.full(self.count, self.storeys)
        if self.feature == "setback" and direction == "y":
            edge = self.plans[-1, 2]
            tops[offsets > edge] = self.change
            offsets, tops = np.append(offsets, edge), np.append(tops, self.storeys)
        lines = [(main(top), offset, rng.lognormal(0, 0.15)) for offset, top in zip(offsets, tops, strict=True)]
        if self.kind in ("core", "dual"):
            top = self.change if self.feature == "stopped-wall" else self.storeys
            weight = self.count / 2 * (rng.uniform(1.5, 3.5) if self.kind == "core" else rng.uniform(1, 3))
            for offset in self._wall_offsets(direction, across):
                lines.append((self._wall(top), offset, weight * rng.lognormal(0, 0.1)))
        placed = [(replace(line, direction=direction, offset=float(at)), weight) for line, at, weight in lines]
        if self.feature in ("podium", "basement"):
            weight = sum(w * self._low_sway(placed[0][0]) / self._low_sway(line) for line, w in placed)
            weight *= rng.uniform(0.5, 1.5) if self.feature == "podium" else rng.uniform(5, 10)
            placed += [(line, weight) for line in self._edge_walls(direction, 20.0, [0.3] * self.change)]
        return placed

    def _low_sway(self, line):
        """The line's flexibility at the feature's floor, over that at its top."""
        return line.flexibility(self.change) / line.flexibility(line.storeys[-1])

    def _wall_offsets(self, direction, across):
        if self.kind == "dual":
            return np.array([-1, 1]) * across * self.rng.uniform(0.3, 0.9, 2)
        middle = self.rng.uniform(0.3, 0.5) * (-1 if self.feature == "setback" else self.rng.choice([-1, 1]))
        return across * middle * (1 if direction == "y" else 0.2) + np.array([-3.5, 3.5])

    def _edge_walls(self, direction, length, thicknesses, kind="wall"):
        line = members.wall(self.levels, length, thicknesses, kind=kind)
        return [replace(line, direction=direction, offset=at) for at in self.plans[0, int(direction == "x") :: 2]]

    def _tuned(self, weighted, masses, period):
        """The lines of one direction with their weights, their members scattered, and this period of sway."""
        reference, lines = weighted[0][0], []
        for line, weight in weighted:
            top = line.storeys[-1]
            line = replace(line, modulus=weight * line.flexibility(top) / reference.flexibility(top))
            if self.feature == "outrigger" and line.kind == "wall":
                line = members.with_outrigger(line, self.change, 10.0, self.rng.uniform(3, 8))
            line = line.scaled(self.rng.lognormal(0, MEMBER_SCATTER, len(line.members)))
            lines.append(line.weakened(self.change, 0.6) if self.feature == "soft-storey" else line)
        stiffness = sum(line.stiffness for line in lines)[self.first - 1 :, self.first - 1 :]
        lowest = np.linalg.eigvalsh(stiffness / np.sqrt(np.outer(*[masses[self.first :]] * 2)))[0]
        return [replace(line, modulus=line.modulus * (2 * np.pi / period) ** 2 / lowest) for line in lines]

    def _taper(self, top):
        """Sizes that step down every few storeys."""
        step, least = self.rng.integers(2, 6), self.rng.uniform(0.4, 0.85)
        return (1 - (1 - least) * (np.arange(self.storeys) // step * step) / self.storeys)[self.first - 1 : top]

    def _wall(self, top):
        length = np.clip(self.levels[-1] / self.rng.uniform(3, 6), 4, 14)
        return members.wall(self.levels, length, 0.35 * self._taper(top), self.first)

    def _braced(self, top):
        areas = 0.01 * self.rng.uniform(2, 4) * max(1, self.storeys / 8) * self._taper(top) ** 1.5
        columns = [(area, area * 0.12**2) for area in areas]
        return members.braced_bay(self.levels, self.rng.uniform(6, 9), columns, 0.01 * self._taper(top), self.first)

    def _frame(self, top):
        bays, gyration = self.rng.uniform(5.5, 8.5, self.rng.integers(3, 5)), self.rng.uniform(0.17, 0.25)
        columns = [(size / gyration**2, size) for size in self._taper(top) ** 1.5]
        beams = [(10.0, size * self.beams * bays.mean() / self.heights[-1]) for size in self._taper(top)]
        return members.frame(self.levels, bays, columns, beams, self.first)
