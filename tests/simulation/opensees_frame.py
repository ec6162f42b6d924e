"""The same frame in OpenSeesPy, built from the building alone: the oracle for tests and the peer in benchmarks."""

import numpy as np


def build_frame(ops, building, losses=None):
    """Returns the node of each sensor."""
    frame, losses = building.frame, losses or {}
    xs, ys = np.cumsum([0, *frame.bay_widths]), np.cumsum([0, *building.storey_heights])
    edges = np.concatenate([[0], (xs[1:] + xs[:-1]) / 2, xs[-1:]])
    ops.wipe()
    ops.model("basic", "-ndm", 2, "-ndf", 3)
    ops.geomTransf("Linear", 1)
    for floor, y in enumerate(ys):
        for line, x in enumerate(xs, 1):
            ops.node(100 * floor + line, float(x), float(y))
            if floor:
                share = (edges[line] - edges[line - 1]) / xs[-1]
                ops.mass(100 * floor + line, building.floor_masses[floor - 1] * share, 0.0, 0.0)
            else:
                ops.fix(line, 1, 1, 1)
    members = []
    for floor in range(1, len(ys)):
        for line in range(1, len(xs) + 1):
            node = 100 * floor + line
            members.append((f"C{line}-{floor}", node - 100, node, frame.columns[floor - 1]))
            if line < len(xs):
                members.append((f"B{line}-{floor}", node, node + 1, frame.beams[floor - 1]))
    for tag, (name, first, second, section) in enumerate(members, 1):
        modulus = frame.elastic_modulus * (1 - losses.get(name, 0))
        ops.element("elasticBeamColumn", tag, first, second, section.area, modulus, section.inertia, 1)
    return [100 * sensor.floor + sensor.line for sensor in building.sensors]


def frequencies(ops, count):
    return np.sqrt(ops.eigen("-fullGenLapack", count)) / (2 * np.pi)


def time_history(ops, nodes, step, ground, substeps, system="FullGeneral"):
    """Absolute accelerations with 5% damping in every mode."""
    frequencies(ops, len(nodes))
    ops.modalDamping(0.05)
    ops.timeSeries("Path", 100, "-dt", step, "-values", *map(float, ground), 0.0)
    ops.pattern("UniformExcitation", 100, 1, "-accel", 100)
    ops.wipeAnalysis()
    ops.constraints("Plain")
    ops.numberer("RCM")
    ops.system(system)
    ops.algorithm("Linear", "-factorOnce")
    ops.integrator("Newmark", 0.5, 0.25)
    ops.analysis("Transient")
    history = np.zeros((len(ground), len(nodes)))
    for sample in range(1, len(ground)):
        ops.analyze(substeps, step / substeps)
        history[sample] = [ops.nodeAccel(node, 1) for node in nodes]
    return history.T + ground
