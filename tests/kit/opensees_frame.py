"""A building file's `[frame]` in OpenSees: the oracle for tests and the peer in benchmarks."""

import numpy as np

from tests.kit.lines import build_plane, frame


def build_frame(ops, building, losses=None):
    """`losses` are by member's name. Returns the node of each sensor."""
    drawn, levels = building.frame, np.cumsum([0, *building.storey_heights])
    sections = ([(each.area, each.inertia) for each in members] for members in (drawn.columns, drawn.beams))
    line = frame(levels, drawn.bay_widths, *sections)
    line = line.scaled([drawn.elastic_modulus * (1 - (losses or {}).get(each.name, 0)) for each in line.members])
    nodes = np.reshape(list(build_plane(ops, line.members, levels).values()), (len(levels), -1))
    shares = (np.r_[0, drawn.bay_widths] + np.r_[drawn.bay_widths, 0]) / (2 * sum(drawn.bay_widths))
    for node, mass in zip(nodes[1:].flat, np.kron(building.floor_masses, shares), strict=True):
        ops.mass(int(node), mass, 0.0, 0.0)
    return [int(nodes[sensor.floor, sensor.line - 1]) for sensor in building.sensors]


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
