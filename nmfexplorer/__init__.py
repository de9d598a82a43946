"""See what recurs in a folder of photos, and tag them in your own words.

The names in `__all__` are public. So are those in `nmfexplorer.plugins`, for
packages that add parts. Every other submodule is internal, and may change in any version.
"""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from nmfexplorer.api.photos import open_collection
    from nmfexplorer.api.tasks import annotate, audit, discover, evaluate, explain, sweep
    from nmfexplorer.factorisation.estimator import NMF
    from nmfexplorer.runtime.errors import InputError

__all__ = [
    "NMF",
    "InputError",
    "annotate",
    "audit",
    "discover",
    "evaluate",
    "explain",
    "open_collection",
    "sweep",
]

_HOMES = {
    "NMF": "factorisation.estimator",
    "InputError": "runtime.errors",
    "open_collection": "api.photos",
}


def __getattr__(name: str) -> Any:
    # On first use, so that the window need not wait for scikit-learn.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES.get(name, 'api.tasks')}"), name)


def __dir__() -> list[str]:
    return __all__
