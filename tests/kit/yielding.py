"""A bank of buildings that yield in real earthquakes. Each run takes seconds, so it is kept on disk.

The folder is `AFTERQUAKE_KIT_CACHE`, or `afterquake-kit` among the user's caches. `python -m tests.kit.yielding FIRST
LAST` fills it for a range of seeds.
"""

import hashlib
import inspect
import os
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from platformdirs import user_cache_path
from scipy.constants import g
from scipy.signal import resample_poly

from tests.kit import sticks
from tests.kit.designs import draw
from tests.kit.motions import real_motion
from tests.kit.shaking import Response, earthquake, with_vertical
from tests.kit.sticks import BEAMS, BENDING, SHEAR, Springs, Sticks, elastic_springs
from tests.kit.structure import ground_rows
from tests.kit.vibration import RATE

TUNING, REPORTING = range(60), range(5000, 5300)
FORMS = ("frames", "braces", "base-hinge", "mid-hinge")
MATERIALS = ("steel", "concrete", "elastic", "concrete", "steel")
YIELD_DRIFTS = {"frames": (0.005, 0.009), "braces": (0.004, 0.006), "walls": (0.004, 0.006)}
DRIFTS = (0.005 / 3, 0.035)  # the range of the peak drifts that the motions would give, were nothing to yield
STRONGEST_MOTION, LONGEST_MOTION, AFTER = 1.5 * g, 46.0, 10.0


@dataclass(frozen=True, eq=False, kw_only=True)
class Yielded(Response):
    form: str  # one of `FORMS`
    material: str  # "steel" stays stiff, "concrete" loses stiffness for good, "elastic" softens and recovers
    springs: Springs
    lasting: np.ndarray  # the stiffness that the springs show as the building comes to rest

    @property
    def system(self):
        """Hazus's building type, without its class of height."""
        frames = "C1" if self.material == "concrete" else "S1"
        return {"frames": frames, "braces": "S2"}.get(self.form, "C2")

    def losses(self, direction, side=None):
        """Each storey's lasting loss, as a share: of its columns' or braces' shear stiffness, or its walls' bending."""
        lines = [line.direction == direction and side in (None, line.side) for line in self.structure.lines]
        spring = BENDING if self.structure.kind == "walls" else SHEAR
        before, after = (values[lines, :, spring].sum(axis=0) for values in (self.springs.stiffness, self.lasting))
        return 1 - after / before

    def frequency_fall(self, direction):
        """The lasting fall of the frequency of the mode that the ground drives most along "x" or "y", as a share."""
        before, after = (
            modes.frequencies[np.abs(modes.participation[:, "xy".index(direction)]).argmax()]
            for modes in (self.before, self.after)
        )
        return 1 - after / before


def yielded(seed, form=None, material=None, storeys=None, drift=None):
    """A `Response` on a fixed base. The form and the material go round with the seed, and the rest is drawn.

    There are 4 to 14 storeys. The motion is scaled so that the peak drift would be `drift` if nothing yielded.
    """
    rng = np.random.default_rng([seed, 1])
    form, material = form or FORMS[seed % len(FORMS)], material or MATERIALS[seed % len(MATERIALS)]
    drawn = round(4 * 3.5 ** rng.random()), np.exp(rng.uniform(*np.log(DRIFTS)))
    structure = draw(seed, "walls" if "hinge" in form else form, storeys or drawn[0], soil=False, lines=2)
    springs = _designed(structure, form, material, rng)
    motion = _motion(structure, drift or drawn[1], rng)
    before = structure.modes_with(Sticks(structure, Springs(springs.stiffness)).stiffness())
    circular = 2 * np.pi * before.frequencies
    rayleigh = 2 * max(structure.damping, 0.02) * np.array([5 * circular[0] ** 2, 1]) / (6 * circular[0])
    substeps = 2 if before.frequencies[0] > 1.5 else 1
    acceleration, displacement, turning, shown = _kept_run(structure, springs, motion, substeps, rayleigh)
    lasting = np.where((material == "concrete") & np.isfinite(springs.yields), shown, np.inf).clip(0, springs.stiffness)
    after = structure.modes_with(Sticks(structure, Springs(lasting)).stiffness())
    viscous = rayleigh[0] + rayleigh[1] * circular**2
    damped = (replace(m, damping=np.minimum(viscous / (4 * np.pi * m.frequencies), 0.5)) for m in (before, after))
    ground = (ground_rows(structure.storeys) @ with_vertical(motion)).astype(np.float32)
    histories = np.pad(acceleration, ((3, 3), (0, 0))) + ground, np.pad(displacement, ((3, 3), (0, 0)))
    # A sensor on the slab tilts less than the walls or joints that the slab spans between.
    tilts = np.stack([turning[:2].mean(axis=0), -turning[2:].mean(axis=0)], axis=1) * rng.uniform(0.3, 1)
    tilts = np.pad(tilts, ((1, 0), (0, 0), (0, 0)))
    return Yielded(
        structure, RATE, *histories, *damped, tilts, form=form, material=material, springs=springs, lasting=lasting
    )


def _designed(structure, form, material, rng):
    """Strengths in proportion to a code's lateral forces, with uneven margins and one weakest storey each way."""
    springs, storeys = elastic_springs(structure), structure.storeys
    forces = structure.masses[1:] * np.cumsum(structure.heights)
    forces[-1] += 0.15 * forces.sum()
    deformations, sways = Sticks(structure, springs).pushed(forces)
    drifts = (np.diff(sways, axis=0, prepend=0) / structure.heights[:, None]).max(axis=0)
    margins = np.full(deformations.shape, np.inf)
    for lines, drift in zip((margins[:2], margins[2:]), drifts, strict=True):
        if structure.kind == "walls":
            lines[:, 0 if form == "base-hinge" else round(storeys * rng.uniform(0.35, 0.6)), BENDING] = 1
        else:
            lines[..., SHEAR] = rng.uniform(1.1, 1.6, storeys) * np.linspace(1, 1.3, storeys)
            lines[:, int(0.8 * storeys * rng.random() ** 1.5), SHEAR] = 1
        if form == "frames" and material != "concrete":
            lines[..., BEAMS] = rng.uniform(0.8, 1.3) * rng.uniform(1, 1.2, storeys)
        lines *= rng.uniform(*YIELD_DRIFTS[structure.kind]) / drift * rng.lognormal(0, 0.07, lines.shape)
    margins *= 0.25 if material == "elastic" else 1
    hardening = rng.uniform(0.35, 0.65) if material == "elastic" else rng.uniform(0.005, 0.04)
    return Springs(springs.stiffness, margins * np.maximum(np.abs(deformations), 1e-30), material, hardening)


def _motion(structure, drift, rng):
    """Of the first three short records drawn, the one that needs the least acceleration to give this drift."""
    motions = (real_motion(int(number)) for number in rng.permutation(50))
    short = (motion for motion in motions if motion.shape[1] <= LONGEST_MOTION * RATE)
    scaled = [each * drift / earthquake(structure, each).peak_drift for each, _ in zip(short, range(3), strict=False)]
    motion = min(scaled, key=lambda each: np.abs(each).max())
    return np.pad(motion * min(1, STRONGEST_MOTION / np.abs(motion).max()), ((0, 0), (1, round(AFTER * RATE))))


def _kept_run(structure, springs, motion, substeps, rayleigh):
    """The file is named by what goes into the run, and by the code that makes it."""
    numbers = (*structure.masses, *springs.stiffness.flat, *springs.yields.flat, springs.hardening, *rayleigh)
    inputs = " ".join(f"{number:.3g}" for number in (*numbers, *motion.std(axis=1), substeps))
    key = hashlib.sha256(f"{inputs} {springs.material} {inspect.getsource(sticks)}".encode()).hexdigest()[:16]
    path = (
        Path(os.environ.get("AFTERQUAKE_KIT_CACHE", user_cache_path("afterquake-kit"))) / f"{structure.name}-{key}.npz"
    )
    if not path.exists():
        fine = resample_poly(motion, substeps, 1, axis=1)
        results = Sticks(structure, springs, rayleigh).shaken(fine, RATE, substeps, watched=round(3 * RATE))
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_suffix(f".{os.getpid()}.npz")
        np.savez(partial, *(result.astype(np.float32) for result in results))
        partial.replace(path)
    with np.load(path) as kept:
        return list(kept.values())


if __name__ == "__main__":
    for number in range(int(sys.argv[1]), int(sys.argv[2]) + 1):
        run = yielded(number)
        print(f"{run.structure.name} {run.form} {run.material}: peak drift {run.peak_drift:.2%}", flush=True)
