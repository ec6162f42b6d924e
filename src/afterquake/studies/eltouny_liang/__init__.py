"""The case study of Eltouny & Liang (2020): a concrete frame, 48 healthy hours and 100 earthquakes."""

from afterquake.studies.eltouny_liang.running import run

__all__ = ["run"]
