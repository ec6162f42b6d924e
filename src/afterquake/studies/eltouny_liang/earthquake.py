"""One nonlinear run of the frame, kept on disk so that the study resumes."""

import hashlib
from dataclasses import dataclass
from pathlib import Path
from types import ModuleType

import numpy as np

from afterquake.core.arrays import Floats
from afterquake.stages import load_stage, save_stage
from afterquake.studies.eltouny_liang.frame import (
    CENTRES,
    FLOOR_DOFS,
    STOREY_HEIGHT,
    FrameModes,
    build_frame,
    start_analysis,
    tangent_modes,
)

SAMPLE_RATE = 100.0
FREE_SECONDS = 3.0
RAYLEIGH = (1.991, 8.53e-4)  # on the mass and the initial stiffness: 5% in the first and fourth modes
RETRIES = (("Newton", 4), ("KrylovNewton", 16), ("NewtonLineSearch", 64))  # an algorithm, and its steps a sample
COLLAPSE_DRIFT = 0.1


@dataclass(frozen=True, eq=False)
class Earthquake:
    name: str
    ground: Floats  # x and y by samples, m/s2, at SAMPLE_RATE
    temperature: float


@dataclass(frozen=True, eq=False)
class Response:
    acceleration: Floats  # base and floors by x and y by samples; absolute, m/s2
    drifts: Floats  # storeys by x and y: the peak ratio
    modes: FrameModes  # tangent, afterwards
    last_motion: Floats  # velocity and acceleration by floors by x, y and twist, where the run stopped
    retried_steps: int
    finished: bool  # False if the frame collapsed, or a step failed even when it was cut up


def cached_response(earthquake: Earthquake, folder: Path) -> Response:
    """The run is named by its input, so another record or temperature never finds an old result."""
    digest = hashlib.sha256(np.append(earthquake.ground, earthquake.temperature).astype(np.float32).tobytes())
    path = folder / f"{digest.hexdigest()[:20]}.npz"
    if (saved := load_stage(path)) is None:
        response = respond(earthquake)
        saved = vars(response) | vars(response.modes)
        del saved["modes"]
        save_stage(path, saved)
    return Response(
        saved["acceleration"],
        saved["drifts"],
        FrameModes(saved["frequencies"], saved["shapes"]),
        saved["last_motion"],
        int(saved["retried_steps"]),
        bool(saved["finished"]),
    )


def respond(earthquake: Earthquake) -> Response:
    ground = np.pad(earthquake.ground, ((0, 0), (1, round(FREE_SECONDS * SAMPLE_RATE))))
    ops = build_frame(earthquake.temperature)
    for dof, component in enumerate(ground, 1):
        ops.timeSeries("Path", 1 + dof, "-dt", 1 / SAMPLE_RATE, "-values", *component)
        ops.pattern("UniformExcitation", 1 + dof, dof, "-accel", 1 + dof)
    ops.rayleigh(RAYLEIGH[0], 0.0, RAYLEIGH[1], 0.0)
    # Holding the floors rigid by penalties saves a pass over every fibre in each step.
    start_analysis(ops, "Auto", 1e-5)
    ops.integrator("Newmark", 0.5, 0.25)
    ops.analysis("Transient")

    acceleration = np.repeat(ground[None], len(CENTRES) + 1, axis=0)
    drifts = np.zeros((len(CENTRES), 2))
    retried, done = 0, 1
    while done < ground.shape[1] and drifts.max() < COLLAPSE_DRIFT:
        if ops.analyze(1, 1 / SAMPLE_RATE) != 0:
            retried += 1
            if not _retry(ops, done / SAMPLE_RATE):
                break
        # OpenSees gives accelerations relative to the ground.
        acceleration[1:, :, done] += [ops.nodeAccel(node)[:2] for node in CENTRES]
        sway = np.diff([ops.nodeDisp(node)[:2] for node in CENTRES], axis=0, prepend=0.0)
        drifts = np.maximum(drifts, np.abs(sway) / STOREY_HEIGHT)
        done += 1

    last_motion = np.array(
        [[[read(node, dof) for dof in FLOOR_DOFS] for node in CENTRES] for read in (ops.nodeVel, ops.nodeAccel)]
    )
    modes = tangent_modes(ops)
    finished = done == ground.shape[1] and bool(np.isfinite(modes.frequencies).all())
    return Response(acceleration[..., :done], drifts, modes, last_motion, retried, finished)


def _retry(ops: ModuleType, until: float) -> bool:
    """Reach the time `until` in ever smaller steps, each attempt starting where the last one stuck."""
    for algorithm, steps in RETRIES:
        ops.algorithm(algorithm)
        if ops.analyze(steps, (until - ops.getTime()) / steps) == 0:
            ops.algorithm("Newton")
            return True
    return False
