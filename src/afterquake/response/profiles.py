"""How drift may vary with height where no structural model tells: smoothly, but for one floor at which walls stop.

The figures were set on simulated walls, braced bays, frames and dual systems.
"""

from functools import lru_cache
from typing import NamedTuple, Self

import numpy as np

from afterquake.core.arrays import Booleans, Floats, Integers
from afterquake.core.building import Building
from afterquake.core.hazus import bare_type
from afterquake.structure.priors import SYSTEM_KINDS

# In each band, as shares of the height: over how much of it a shape changes, and drift feels the base or the roof.
CORRELATION_LENGTHS = np.array([1.2, 0.55, 0.2])
END_REACH = np.array([0.5, 0.25, 0.1])
ROCKING_SD = 0.1  # of the drift that soil adds to every storey, as a share of the rest
STEP_SPACING = 0.06  # between the floors that are tried, as a share of the storeys
STEP_REACH = 0.6  # as `END_REACH`, of the height below a step
LISTED_PROBABILITY = 0.7  # that drift steps where the building file says that walls or braces end
NEGLIGIBLE = 0.001  # a rival's probability
STEP_RATIO_SD = 0.2  # what a step does to the log ratio of the frequencies
STRAY_RATIO = 0.05  # the density of a log ratio of frequencies that twist, soil or yielding has misled
FRAME_ODDS, WALL_ODDS = 6.0, 0.3  # factors on the odds of a frame's profile, where that file names the one or the other


class Step(NamedTuple):
    """A floor at which the structure changes. The profile starts anew above it."""

    drift: float  # below it, as a share of that above
    sd: float  # of that share, relative to it
    base_restraint: float  # as a profile's, of the storeys below
    restraint: float  # that they give to the storeys above, as a share of a fixed base's


class Profile(NamedTuple):
    """Deviations are shares of the drift."""

    probability: float
    frequency_ratio: float  # of the second mode to the first: 3 in a shear beam, and 6.3 in one that bends
    ratio_sd: float  # logarithmic
    base_restraint: float  # the share of the drift that a fixed base holds back
    taper: float  # the share that is gone at the roof
    height_power: float  # a taller storey drifts more, by this power of its height
    smooth_sd: float
    ground_storey_sd: float
    storey_sd: float
    step: Step  # where stiff walls stop, as those of a basement or a podium do
    step_probability: float
    highest_step: float  # as a share of the storeys


UNDER_WALLS, UNDER_FRAMES = Step(0.25, 0.6, 0.85, 0.65), Step(0.52, 0.27, 0.85, 0.9)
OPEN_STOREYS = Step(2.5, 0.5, 0.0, 0.3)  # below walls that do not reach the ground
PROFILES = {
    "bending": Profile(0.28, 5.1, 0.17, 0.92, 0.22, 0.0, 0.12, 0.06, 0.007, UNDER_WALLS, 0.1, 0.4),
    "rocking": Profile(0.07, 5.0, 0.22, 0.45, 0.0, 0.0, 0.2, 0.05, 0.005, UNDER_WALLS, 0.0, 0.0),
    "mixed": Profile(0.28, 3.8, 0.15, 0.95, 0.35, 0.1, 0.13, 0.1, 0.02, UNDER_WALLS, 0.13, 0.4),
    "shear": Profile(0.29, 2.9, 0.1, 0.25, 0.82, 0.95, 0.3, 0.2, 0.027, UNDER_FRAMES, 0.45, 0.75),
    "irregular": Profile(0.08, 3.0, 0.2, 0.45, 0.67, 0.3, 1.0, 0.2, 0.13, UNDER_FRAMES, 0.0, 0.0),
}


class Listed(NamedTuple):
    """What the building file says of the structure along one direction."""

    frame_odds: float
    wall_tops: tuple[int, ...]  # the floors below the roof at which walls or braces stop
    wall_feet: tuple[int, ...]  # and those above the base on which they stand

    @classmethod
    def of(cls, building: Building, axis: str) -> Self:
        lines = [line for line in building.lateral if line.direction == axis]
        walls = [line.storeys for line in lines if line.kind != "frame"]
        firsts, lasts = {first for first, _ in walls}, {last for _, last in walls}
        # A wall may be listed in pieces, one on top of the other.
        tops = sorted(last for last in lasts if last < building.storeys and last + 1 not in firsts)
        feet = sorted(first - 1 for first in firsts if first > 1 and first - 1 not in lasts)
        kinds: set[str] = {line.kind for line in lines if line.storeys[1] == building.storeys}
        named = kinds or set(SYSTEM_KINDS.get(bare_type(building.system) if building.system else "", ()))
        odds = FRAME_ODDS if named == {"frame"} else WALL_ODDS if named and "frame" not in named else 1.0
        return cls(odds, tuple(tops), tuple(feet))


def profile_covariances(heights: Floats, listed: Listed, frequency_ratio: float | None) -> tuple[Floats, Floats]:
    """The covariances of the storeys' displacements, as rivals by bands by storeys by storeys; and their odds.

    The ratio of the second frequency to the first tells shear from bending, even from the base and the roof alone.
    """
    covariances, (odds, ratios, sds) = _every_profile(tuple(heights), listed)
    if frequency_ratio:
        odds = odds * (np.exp(-((np.log(frequency_ratio / ratios) / sds) ** 2) / 2) / sds + STRAY_RATIO)
    kept = odds > NEGLIGIBLE * odds.sum()
    return covariances[kept], odds[kept] / odds[kept].sum()


@lru_cache(maxsize=16)
def _every_profile(heights: tuple[float, ...], listed: Listed) -> tuple[Floats, Floats]:
    count, covariances, priors = len(heights), [], []
    for name, profile in PROFILES.items():
        probability = profile.probability * (listed.frame_odds if name == "shear" else 1)
        tried = np.ceil(count * np.arange(STEP_SPACING, profile.highest_step, STEP_SPACING))
        for step, floors, share in (
            (profile.step, (0,), 1 - profile.step_probability),
            (profile.step, np.unique(tried[tried < count]), profile.step_probability),
            (UNDER_WALLS, listed.wall_tops, LISTED_PROBABILITY / (1 - LISTED_PROBABILITY)),
            (OPEN_STOREYS, listed.wall_feet, LISTED_PROBABILITY / (1 - LISTED_PROBABILITY)),
        ):
            if len(floors):
                covariances.append(_covariances(profile, step, np.array(floors, int), np.array(heights)))
                ratio_sd = np.hypot(profile.ratio_sd, STEP_RATIO_SD * any(floors))
                priors += [(probability * share / len(floors), profile.frequency_ratio, ratio_sd)] * len(floors)
    return np.concatenate(covariances), np.transpose(priors)


def _covariances(profile: Profile, step: Step, floors: Integers, heights: Floats) -> Floats:
    """One for each of the floors at which the step may be. At floor 0 there is none."""
    storeys, levels, floors = np.arange(len(heights)), np.cumsum([0, *heights]), floors[:, None, None]
    middles, below = levels[1:] - heights / 2, storeys < floors
    places = abs(middles - levels[floors]) / (levels[-1] - levels[floors])
    base, roof = np.exp(-abs(np.array([places, 1 - places])) / END_REACH[:, None])
    upper = (1 - profile.base_restraint * np.where(floors, step.restraint, 1) * base) * (1 - profile.taper * roof)
    upper *= (heights / heights.mean()) ** profile.height_power
    lower = step.drift * (1 - step.base_restraint * np.exp(-middles / levels[np.maximum(floors, 1)] / STEP_REACH))

    own = np.eye(len(heights)) * profile.storey_sd**2 + profile.ground_storey_sd**2 * outer(storeys == floors)
    smooth = smooth_correlation(len(heights))
    trends = outer(2 * middles / levels[-1] - 1) + outer(np.where(below, 0, base)[:, 0])
    covariance = smooth + own / profile.smooth_sd**2
    covariance[:, 0] = 1 + own[:, 0] + profile.smooth_sd**2 * (smooth[0] + trends)
    covariance *= (1 + step.sd**2 * outer(below)) * outer(np.where(below, lower, upper))
    return (covariance + ROCKING_SD**2) * outer(heights)


def outer(values: Floats | Booleans) -> Floats:
    """Each row's products with itself."""
    return np.multiply(values[..., :, None], values[..., None, :], dtype=float)


@lru_cache(maxsize=64)
def smooth_correlation(count: int) -> Floats:
    """Bands by points by points: Matern's correlation, of order 5/2."""
    places = np.arange(count) / count
    distance = np.sqrt(5) * np.abs(places - places[:, None]) / CORRELATION_LENGTHS[:, None, None]
    return (1 + distance + distance**2 / 3) * np.exp(-distance)
