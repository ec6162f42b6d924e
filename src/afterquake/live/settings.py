"""What an operator chooses."""

import math
from dataclasses import dataclass, field
from pathlib import Path

from afterquake.errors import InputError
from afterquake.live.policy import FALSE_ALARMS_PER_YEAR

STEP_SECONDS = 20
WAIT_SECONDS = 30.0
SETTLE_SECONDS = 3.0
STALE_STREAM_SECONDS = 120.0
STALE_FOLDER_SECONDS = 86400.0
LONGEST_WINDOW_SECONDS = 7200


@dataclass(frozen=True)
class Settings:
    store: Path
    folder: Path | None = None
    seedlink: str | None = None
    alerts: tuple[str, ...] = field(default=(), repr=False)  # Apprise URLs
    window: int | None = None  # seconds; by default, the length that the baseline's method learns from
    step: int = STEP_SECONDS
    wait: float = WAIT_SECONDS  # of data, for a late packet
    settle: float = SETTLE_SECONDS  # for which a file must stay unchanged
    stale: float | None = None
    false_alarms_per_year: float = FALSE_ALARMS_PER_YEAR
    workers: int | None = None

    def __post_init__(self) -> None:
        if (self.folder is None) == (self.seedlink is None):
            raise InputError("Give one source of data: --folder DIR or --seedlink HOST:PORT.")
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

    def processes(self, buildings: int, cores: int) -> int:
        """One process keeps up with dozens of buildings, and each further one costs memory."""
        return min(buildings, self.workers or min(cores, math.ceil(buildings / 25)))
