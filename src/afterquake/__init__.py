"""Is the building damaged, where, how much, and how sure are we?"""

from importlib import import_module
from typing import Any

# Imported on first use, so that the command line starts at once.
_HOMES = {
    "read": "api.reading",
    "info": "api.reading",
    "init": "api.reading",
    "read_building": "readers.building_file",
    "read_model": "readers.model_file",
    "export_opensees": "api.opensees",
    "modes": "api.identifying",
    "simulate": "api.simulating",
    "learn": "api.learning",
    "assess": "api.assessing",
    "assess_all": "api.assessing",
    "plan": "api.planning",
    "write_report": "api.reporting",
    "write_export": "api.exporting",
    "watch": "live.watching",
    "replay": "live.replaying",
    "clear": "live.stored",
    "clear_gaps": "live.stored",
    "retire": "live.stored",
    "prune": "live.stored",
    "clearances": "live.stored",
    "history": "live.stored",
    "events": "live.stored",
    "status": "live.stored",
    "serve": "web.serving",
    "scheduler": "parallel",
    "load_baseline": "store.baseline_file",
    "save_baseline": "store.baseline_file",
    "Assessment": "core.assessment",
    "Baseline": "core.baseline",
    "Building": "core.building",
    "Record": "core.record",
    "KDME": "novelty.estimators",
    "RobustICA": "novelty.estimators",
    "InputError": "errors",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'afterquake' has no attribute {name!r}")
    return getattr(import_module(f"afterquake.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
