"""Three methods, one contract."""

from collections.abc import Sequence
from importlib import import_module
from typing import Protocol, cast

from afterquake.core.arrays import Floats
from afterquake.core.baseline import Baseline, Fit
from afterquake.core.building import Building
from afterquake.core.evidence import Observation, Scores
from afterquake.core.model import UpdatedModel
from afterquake.core.window import Window
from afterquake.errors import InputError

METHODS = ("modal", "cvae", "kdme")


class Method(Protocol):
    """A package with these names. It neither reads files nor gives verdicts."""

    HEALTHY_WINDOW_SECONDS: float  # long healthy records are cut into windows of about this length

    def observe(self, window: Window) -> Observation:
        """The window's features. Raises `CannotSay`."""

    def frequencies(self, observation: Observation) -> Floats:
        """That of each of the baseline's modes, as the building was at the window's end; NaN if it was not kept."""

    def fit(
        self,
        building: Building,
        observations: Sequence[Observation],
        options: dict[str, int],
        models: tuple[UpdatedModel, ...] = (),
    ) -> Fit:
        """Summarise healthy observations, which come in order of time. Raises `InputError` if they are too few.

        `models` are the peaks of the model's posterior, where it has been updated already.
        """

    def score(self, observation: Observation, baseline: Baseline) -> Scores:
        """Score one observation, which may lack some of the baseline's channels. Raises `CannotSay`."""


def method_named(name: str) -> Method:
    """The package of one of `METHODS`, imported only now."""
    if name not in METHODS:
        raise InputError(f"There is no method {name!r}. Choose from {', '.join(METHODS)}.")
    return cast(Method, import_module(f"afterquake.methods.{name}"))
