"""The methods found in `methods/`, and the settings that each really uses."""

import importlib
import pkgutil
from dataclasses import replace

from nmfexplorer.annotation import methods
from nmfexplorer.annotation.model import Method
from nmfexplorer.annotation.settings import AnnotationSettings
from nmfexplorer.factorisation.settings import FitSettings
from nmfexplorer.runtime.errors import InputError


def _find_methods() -> dict[str, Method]:
    found = [
        importlib.import_module(f"{methods.__name__}.{module.name}").METHOD
        for module in pkgutil.iter_modules(methods.__path__)
    ]
    return {method.name: method for method in sorted(found, key=lambda method: method.position)}


METHODS = _find_methods()


def method_named(name: str) -> Method:
    if name not in METHODS:
        raise InputError(f"There is no annotation method {name!r}. Choose {', '.join(METHODS)}.")
    return METHODS[name]


def title_of(settings: AnnotationSettings) -> str:
    """Such as "Sparse NMF, r = 100, S_w = 0.8", for resolved settings."""
    parts = [method_named(settings.method).title]
    parts += [f"r = {settings.rank}"] if settings.rank else []
    parts += [f"S_w = {settings.sparseness_w:g}"] if settings.sparseness_w is not None else []
    return ", ".join(parts)


def resolve(settings: AnnotationSettings, terms: int, photos: int) -> AnnotationSettings:
    """The settings as used on `photos` training photos: defaults filled in, unread fields reset.

    Settings that resolve alike give the same model.
    """
    method = method_named(settings.method)
    used = AnnotationSettings(
        method.name, **{name: getattr(settings, name) for name in method.parameters}
    )
    if used.sparseness_w is None and used.sparseness_h is None:
        used = replace(used, sparseness_w=method.default_sparseness)
    if "solver" in method.parameters:
        FitSettings(1, used.sparseness_w, used.sparseness_h, used.solver)  # refuses a bad pairing
    return replace(
        used, rank=_rank(method, used.rank, terms, photos), variant=_variant(method, used.variant)
    )


def _rank(method: Method, asked: int | None, terms: int, photos: int) -> int | None:
    limit = min(terms, photos)
    if asked is None:
        return method.default_rank and min(method.default_rank, limit)
    if asked > limit:
        raise InputError(
            f"A rank of {asked} is too high for {photos} training photos and {terms} terms. "
            f"Choose {limit} or less."
        )
    return asked


def _variant(method: Method, asked: str | None) -> str | None:
    if asked is None:
        return next(iter(method.variants), None)
    if asked not in method.variants:
        raise InputError(
            f"{method.title} has no variant {asked!r}. Choose {', '.join(method.variants)}."
        )
    return asked
