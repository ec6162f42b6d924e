"""The looks that a building's stream is waiting for. They are taken in order, as each stores its position."""

import math
import time
from collections import deque
from collections.abc import Iterable

from afterquake.core.shaking import Shaking
from afterquake.live.buffer import Buffer
from afterquake.live.jobs import Assessor, Job
from afterquake.live.site import demand_of

LONGEST_QUEUE = 900.0  # seconds of data that wait to be assessed; beyond these no more are read
OVERDUE_SECONDS = 60.0  # that a look at an earthquake may wait; a quiet window may wait until the next is due


class JobQueue:
    def __init__(self, assessor: Assessor) -> None:
        self.assessor = assessor
        self.jobs: deque[Job] = deque()
        self.urgent: deque[Job] = deque()  # peaks and drifts: quick, and harmless to repeat
        self._unanswered: dict[int | None, float] = {}  # earthquakes with no verdict yet, and how hard they shook it

    def add(self, jobs: Iterable[Job]) -> None:
        for job in jobs:
            (self.urgent if job.look.kind == "shaking" else self.jobs).append(job)
        self._drop_unwanted()

    @property
    def is_full(self) -> bool:
        return len(self.jobs) > 1 and abs(self.jobs[-1].look.last - self.jobs[0].look.last) > LONGEST_QUEUE

    @property
    def is_behind(self) -> bool:
        """Whether something waits that the building's verdict should have taken in by now."""
        patience = OVERDUE_SECONDS if self._follows_earthquake() else max(self.assessor.window, OVERDUE_SECONDS)
        overdue = self.jobs and time.time() - self.jobs[0].recognised_at > patience
        gap = any(job.look.kind in ("gap", "rewind") for job in self.jobs)
        return bool(self.urgent or self._unanswered or overdue or gap)

    def priority(self) -> tuple[int, float]:
        """First verdicts come first, from the hardest shaken down; then their follow-up; then quiet windows."""
        if self._unanswered:
            return 0, -max(self._unanswered.values())
        return 1 if self._follows_earthquake() else 2, self.jobs[0].recognised_at

    def needed_from(self, buffer: Buffer) -> float:
        """The oldest of that buffer's data that a job will use."""
        return min((job.look.first for job in (*self.jobs, *self.urgent) if job.buffer is buffer), default=math.inf)

    def measured(self, shaking: Shaking | None) -> None:
        """The first urgent job is done."""
        onset = self.urgent.popleft().look.onset
        if any(job.look.onset == onset for job in self.jobs):
            self._unanswered[onset] = demand_of(shaking)

    def work(self) -> None:
        """Do the next job. If the store cannot be written, the job stays."""
        while self._gives_way(self.jobs[0]):
            self.jobs.popleft()
        self.assessor.assess(self.jobs[0])
        self._unanswered.pop(self.jobs.popleft().look.onset, None)
        self._drop_unwanted()

    def _follows_earthquake(self) -> bool:
        return any(job.look.onset for job in self.jobs)

    def _gives_way(self, job: Job) -> bool:
        """When a city is shaken, an overdue look at an earthquake gives way to a later one that holds its data."""
        look, overdue = job.look, time.time() - job.recognised_at > OVERDUE_SECONDS
        spare = self.assessor.sparse and look.kind == "interim" and look.onset not in self._unanswered
        fuller = (one.look.onset == look.onset and one.look.kind != "cut" for one in self.jobs if one is not job)
        return spare and overdue and any(fuller)

    def _drop_unwanted(self) -> None:
        while self.jobs and not self.assessor.wants(self.jobs[0].look):
            self.jobs.popleft()
        gaps = (job.look.first for job in self.jobs if job.look.kind == "gap")
        self.assessor.site.unstored_gap = min(gaps, default=math.inf)
