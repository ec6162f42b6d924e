"""A small twisting building's modes, and its tables as ETABS's versions write them."""

import csv

import numpy as np
from scipy.linalg import eigh

MASSES, INERTIAS = np.array([8e5, 6e5, 5e5]), np.array([1.1e8, 7e7, 6e7])
HEIGHTS, NAMES, CENTRE = np.array([4.5, 3.6, 3.6]), ("L2", "L3", "Roof"), np.array([14.0, 9.0])
CORNERS = np.array([[0.0, 0], [30, 0], [30, 20], [0, 20]])


def _modes():
    drift = np.eye(3) - np.eye(3, k=-1)
    arms = np.array([[1, 0, 9], [1, 0, -11], [0, 1, -14], [0, 1, 16]])
    stiffness = np.kron(drift.T @ np.diag([3e8, 2.5e8, 1.5e8]) @ drift, arms.T @ np.diag([1, 0.8, 1.5, 0.9]) @ arms)
    masses = np.column_stack([MASSES, MASSES, INERTIAS])
    squares, shapes = eigh(stiffness, np.diag(masses.ravel()))
    shapes = shapes.T.reshape(9, 3, 3)
    return 2 * np.pi / np.sqrt(squares), shapes, (shapes * masses).sum(1) ** 2 / masses.sum(0)


PERIODS, SHAPES, RATIOS = _modes()
# Of length, displacement, mass and inertia, each with its size in SI.
METRIC = ("m", 1), ("mm", 1e-3), ("kg", 1), ("ton-m²", 1e3)
AMERICAN = ("ft", 0.3048), ("in", 0.0254), ("lb-s²/ft", 14.593903), ("kip-ft-s²", 1355.8179)
TONNES_FORCE = ("m", 1), ("m", 1), ("tonf-s²/m", 9806.65), ("tonf-m-s²", 9806.65)
KIP_INCH = ("in", 0.0254), ("in", 0.0254), ("kip-s²/in", 175126.84), ("kip-in-s²", 112.98483)


def plain_table(shapes=SHAPES):
    rows = (
        f"{mode + 1},{PERIODS[mode]:.7g},{floor + 1},{MASSES[floor]:g},{INERTIAS[floor]:g},"
        + ",".join(f"{value:.7g}" for value in shapes[mode, floor])
        for mode, floor in np.ndindex(9, 3)
    )
    return "\n".join(["mode,period,floor,mass,inertia,x,y,rotation", *rows, ""])


def etabs_tables(units=METRIC, old=False):
    """By title: headings, units, then rows. `old` is ETABS 2016, in which each mode is a load case."""
    (length, metre), (move, small), (mass, kilogram), (inertia, turning) = units
    case = ["Load Case/Combo"] if old else ["Output Case", "Case Type", "Step Type", "Step Number"]
    blank, floors, levels = [""] * len(case), (2, 1, 0), np.cumsum(HEIGHTS) / metre

    def results(floor, at):
        static = ["Dead"] if old else ["Dead", "LinStatic", "", ""]
        yield *static, 0.3, 0.1, 0.01
        for mode, (x, y, twist) in enumerate(SHAPES[:, floor], 1):
            arm = at - CENTRE
            own = [f"Modal {mode}"] if old else ["Modal", "LinModEigen", "Mode", mode]
            yield *own, (x - twist * arm[1]) / small, (y + twist * arm[0]) / small, twist

    joints = [(floor, label, 10 * floor + label, at) for floor in floors for label, at in enumerate(CORNERS, 1)]
    return {
        "Modal Periods And Frequencies": [
            ["Case", "Mode", "Period"], ["", "", "sec"], *(["Modal", n, one] for n, one in enumerate(PERIODS, 1)),
        ],
        "Modal Participating Mass Ratios": [
            ["Case", "Mode", "Period", "UX", "UY", "Sum UX", "RZ"], ["", "", "sec", "", "", "", ""],
            *(["Modal", n + 1, PERIODS[n], *RATIOS[n, :2], RATIOS[: n + 1, 0].sum(), RATIOS[n, 2]] for n in range(9)),
        ],
        "Mass Summary by Diaphragm": [
            ["Story", "Diaphragm", "Mass X", "Mass Moment of Inertia", "X Mass Center", "Y Mass Center"],
            ["", "", mass, inertia, length, length],
            *([NAMES[n], "D1", MASSES[n] / kilogram, INERTIAS[n] / turning, *CENTRE / metre] for n in floors),
        ],
        "Diaphragm Center Of Mass Displacements": [
            ["Story", "Diaphragm", *case, "UX", "UY", "RZ", "Z"], ["", "", *blank, move, move, "rad", length],
            *([NAMES[n], "D1", *row, levels[n]] for n in floors for row in results(n, CENTRE)),
        ],
        "Joint Displacements": [
            ["Story", "Label", "Unique Name", *case, "Ux", "Uy", "Rz"], ["", "", "", *blank, move, move, "rad"],
            *([NAMES[n], label, name, *row] for n, label, name, at in joints for row in results(n, at)),
        ],
        "Point Object Connectivity": [
            ["UniqueName", "Story", "X", "Y", "Z"], ["", "", length, length, length],
            *([name, NAMES[n], *at / metre, levels[n]] for n, _, name, at in joints),
        ],
        "Story Definitions": [
            ["Name", "Height", "Master Story"], ["", length, ""],
            *([NAMES[n], HEIGHTS[n] / metre, "No"] for n in floors), *[["Base", 0, "No"]] * old,
        ],
    }  # fmt: skip


def workbook(path, tables):
    from openpyxl import Workbook

    book = Workbook()
    for title, rows in tables.items():
        sheet = book.create_sheet(title[:20])
        for row in ([f"TABLE:  {title}"], *rows):
            sheet.append(row)
    book.save(path)
    return path


def folder(path, tables):
    """As a script writes them through the API: no titles, no units, and no blanks in the headings."""
    path.mkdir(exist_ok=True)
    for number, (headings, _, *rows) in enumerate(tables.values()):
        with (path / f"{number}.csv").open("w", newline="") as stream:
            csv.writer(stream).writerows([[heading.replace(" ", "") for heading in headings], *rows])
    return path
