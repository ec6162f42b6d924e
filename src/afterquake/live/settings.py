"""What an operator chooses."""

import math
import re
from dataclasses import dataclass, field
from datetime import UTC, date, datetime
from functools import cached_property
from pathlib import Path

from afterquake.errors import InputError
from afterquake.live.policy import FALSE_ALARMS_PER_YEAR
from afterquake.store.database import SIDE_FILES

WAIT_SECONDS = 30.0
SETTLE_SECONDS = 3.0
STALE_STREAM_SECONDS = 120.0
STALE_FOLDER_SECONDS = 86400.0
LONGEST_WINDOW_SECONDS = 7200


@dataclass(frozen=True)
class Settings:
    store: Path
    folder: Path | None = None
    seedlink: tuple[str, ...] = ()
    stations: tuple[Path, ...] = ()  # StationXML
    alerts: tuple[str, ...] = field(default=(), repr=False)  # Apprise URLs
    window: int | None = None  # seconds; by default, the length that the baseline's method learns from
    step: int | None = None  # seconds; by default, windows overlap only when there is cause
    wait: float = WAIT_SECONDS  # of data, for a late packet
    settle: float = SETTLE_SECONDS  # for which a file must stay unchanged
    stale: float | None = None
    false_alarms_per_year: float = FALSE_ALARMS_PER_YEAR
    workers: int | None = None
    neighbours: bool = False  # whether the buildings feel the same earthquakes, and so can vouch for each other's gaps
    public_url: str | None = None  # of the dashboard, for the links in alerts

    def __post_init__(self) -> None:
        if (self.folder is None) == (not self.seedlink):
            raise InputError("Give one source of data: --folder DIR or --seedlink HOST:PORT.")
        if self.public_url is not None and not re.fullmatch(r"https?://[^\s/@?#]+(/[^\s?#]*)?", self.public_url):
            raise InputError("--public-url is not a web address with no password. Give one like https://HOST:PORT.")
        ranges = {
            "window": (10, LONGEST_WINDOW_SECONDS), "step": (1, LONGEST_WINDOW_SECONDS), "wait": (1, 600),
            "settle": (0, 86400), "stale": (1, 1e9), "false_alarms_per_year": (1e-6, 1e6), "workers": (1, 256),
        }  # fmt: skip
        for name, (lowest, highest) in ranges.items():
            value = getattr(self, name)
            whole = name in ("window", "step", "workers")
            if value is not None and not (lowest <= value <= highest and (not whole or isinstance(value, int))):
                kind = "whole number" if whole else "number"
                option = name.replace("_", "-")
                raise InputError(f"--{option} cannot be {value:g}. Give a {kind} from {lowest:g} to {highest:g}.")

    @property
    def stale_after(self) -> float:
        return self.stale or (STALE_STREAM_SECONDS if self.seedlink else STALE_FOLDER_SECONDS)

    @property
    def link(self) -> str | None:
        return self.public_url and self.public_url.rstrip("/")

    @cached_property
    def own_files(self) -> set[Path]:
        return {Path(f"{self.store}{suffix}") for suffix in ("", *SIDE_FILES)}

    def processes(self, buildings: int, cores: int) -> int:
        """One process keeps up with dozens of buildings, and each further one costs memory."""
        return min(buildings, self.workers or min(cores, math.ceil(buildings / 25)))


def posix_time(given: datetime | date | str) -> float:
    """Text is ISO 8601. A time with no zone is in UTC."""
    try:
        time = given if isinstance(given, datetime) else datetime.fromisoformat(str(given))
    except ValueError as error:
        raise InputError(f"{given!r} is not a time. Give one like 2024-01-31 or 2024-01-31T12:00:00Z.") from error
    return time.replace(tzinfo=time.tzinfo or UTC).timestamp()
