"""The frame of Kim & Song (2022), with a sensor at every joint."""

from afterquake.core.building import Building, Frame, Section, Sensor

# The paper states no masses. These, and the beams' inertia, are our calibration to its frequencies.
FIVE_STOREY_FRAME = Building(
    "Five-storey steel frame",
    storeys=5,
    sensors=tuple(Sensor(f"F{floor}-{line}", floor, line=line) for floor in range(1, 6) for line in range(1, 7)),
    storey_heights=(4.2672,) * 5,
    floor_masses=(107400,) * 4 + (105300,),
    units="m/s2",
    sample_rate=50,
    frame=Frame((7.3152,) * 5, 2.0e11, (Section(0.021613, 1.7024e-3),) * 5, (Section(0.017871, 4.945e-4),) * 5),
)
