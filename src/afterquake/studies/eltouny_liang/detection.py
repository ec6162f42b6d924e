"""The paper's detector on its exact features, and plainer detectors on the same principal components."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
from scipy.stats import gaussian_kde

from afterquake.core.arrays import Booleans, Floats
from afterquake.core.record import Record
from afterquake.methods.kdme.intensity import SEGMENT_SECONDS, cumulative_intensity
from afterquake.novelty.detector import fit_detector

COMPONENTS = range(1, 7)
PAPERS_BEST = 4
THRESHOLD_QUANTILE = 0.99


@dataclass(frozen=True)
class Metrics:
    """None where a figure is undefined, as precision is with no alarms."""

    missed: int
    false_alarms: int
    accuracy: float
    recall: float | None
    precision: float | None
    f1: float | None
    auc: float | None


@dataclass(frozen=True, eq=False)
class Outcome:
    detector: str
    components: int
    scores: Floats  # one a case
    threshold: float

    def metrics(self, damaged: Booleans) -> Metrics:
        alarms = self.scores > self.threshold
        margins = self.scores[damaged, None] - self.scores[~damaged]
        auc = float((np.sign(margins).mean() + 1) / 2) if margins.size else None
        missed, false_alarms = int((damaged & ~alarms).sum()), int((alarms & ~damaged).sum())
        return counted(int(damaged.sum()), len(damaged), missed, false_alarms, auc)


def counted(damaged: int, cases: int, missed: int, false_alarms: int, auc: float | None = None) -> Metrics:
    found = damaged - missed
    recall, precision, f1 = (
        found / whole if whole else None
        for whole in (damaged, found + false_alarms, found + (missed + false_alarms) / 2)
    )
    return Metrics(missed, false_alarms, 1 - (missed + false_alarms) / cases, recall, precision, f1, auc)


# The paper's Table 1: of 100 cases 78 are damaged, and it has no false alarms.
PAPER = {count: counted(78, 100, missed, 0) for count, missed in zip(COMPONENTS, (77, 78, 24, 6, 8, 10), strict=True)}


def paper_features(record: Record) -> Floats:
    """Segments by features: a hundred cumulative intensities of each channel in turn, just as it was recorded."""
    length = round(SEGMENT_SECONDS * record.sample_rate)
    count = record.values.shape[1] // length
    segments = record.values[:, : count * length].reshape(-1, count, length).swapaxes(0, 1)
    return cumulative_intensity(segments, 1 / record.sample_rate).reshape(count, -1)


def judge(name: str, components: int, score: Callable[[Floats], Floats], healthy: Floats, cases: Floats) -> Outcome:
    """One rule for all: a case's median score against the 99th percentile of single healthy segments."""
    scores = score(cases.reshape(-1, cases.shape[-1])).reshape(cases.shape[:2])
    return Outcome(name, components, np.median(scores, axis=1), float(np.quantile(score(healthy), THRESHOLD_QUANTILE)))


def compare(components: int, healthy: Floats, cases: Floats) -> list[Outcome]:
    """`healthy` is segments by features, and `cases` is cases by segments by features."""
    detector = fit_detector(healthy, components)
    outcomes = [judge("KDME", components, detector.score, healthy, cases)]
    if components == PAPERS_BEST:
        # The sources are the whitened components, rotated; neither of these detectors notices a rotation.
        sources = detector.sources(healthy), detector.sources(cases)
        kde = gaussian_kde(sources[0].T)
        outcomes.append(judge("Mahalanobis", components, lambda rows: (rows**2).sum(axis=1), *sources))
        outcomes.append(judge("KDE", components, lambda rows: -kde.logpdf(rows.T), *sources))
    return outcomes
