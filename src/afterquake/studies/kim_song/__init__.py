"""The case study of Kim & Song (2022): a five-storey steel frame under El Centro and Kobe."""

from afterquake.studies.kim_song.running import run

__all__ = ["run"]
