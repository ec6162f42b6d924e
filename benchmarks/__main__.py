"""`python -m benchmarks [NAME...]` runs each module of `suites` (or those named) and prints its figures."""

import pkgutil
import sys
from importlib import import_module

from afterquake.parallel import one_blas_thread
from benchmarks import suites

short = 0
for name in sys.argv[1:] or [module.name for module in pkgutil.iter_modules(suites.__path__) if not module.ispkg]:
    print(f"\n## {name}", flush=True)
    with one_blas_thread():
        for figure in import_module(f"benchmarks.suites.{name}").run():
            print(figure, flush=True)
            short += not figure.holds
sys.exit(1 if short else 0)
