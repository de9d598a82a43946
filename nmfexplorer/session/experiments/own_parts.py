"""A script's own classifier, and the methods that a script's own vectors suit."""

from collections.abc import Iterable
from typing import Any

from nmfexplorer.annotation.estimator import estimator_settings
from nmfexplorer.annotation.settings import ANNOTATORS
from nmfexplorer.factorisation.settings import SOLVER
from nmfexplorer.features.settings import WEIGHTING
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.session.reading.own_features import VectorWorkspace
from nmfexplorer.session.results import Results


def is_estimator(method: object) -> bool:
    return hasattr(method, "fit")


def with_estimator(results: Results, estimator: Any) -> Results:
    """Return the results from a script's own classifier.

    It is given the script's own features as they are, or else each photo's summary.
    """
    settings, own = results.settings, isinstance(results.workspace, VectorWorkspace)
    annotation = estimator_settings(estimator, settings.annotation.seed, needs_summaries=not own)
    return results.using(settings.using(annotation=annotation))


def check_methods(results: Results, names: Iterable[str]) -> None:
    """Refuse negative features for the annotation methods that factorise or weight them."""
    weighting = results.settings.annotation.weighting
    for method in map(ANNOTATORS.named, names):
        if method.reads(SOLVER):
            require_non_negative(results, method.title)
        if method.reads(WEIGHTING) and weighting != "none":
            require_non_negative(results, f"The weighting {weighting}")


def require_non_negative(results: Results, subject: str) -> None:
    if isinstance(results.workspace, VectorWorkspace) and results.workspace.negative:
        raise InputError(
            f"{subject} needs features without negative values. Split each value in two, as "
            "np.hstack([X.clip(min=0), (-X).clip(min=0)]) does."
        )
