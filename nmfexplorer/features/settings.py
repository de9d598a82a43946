"""The choices that decide a collection's visual terms."""

import pkgutil
from dataclasses import dataclass

from nmfexplorer.features import types
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.limits import MAX_TERMS

#: Found by name, without importing them, so that a new feature type is one file.
FEATURES = tuple(sorted(m.name.replace("_", "-") for m in pkgutil.iter_modules(types.__path__)))
WEIGHTINGS = ("none", "tfidf", "sqrt")


def parse_features(text: str) -> tuple[str, ...]:
    """The feature types in a text such as "sift+dinov2": once each, in a fixed order."""
    names = {name.strip().lower().replace("color", "colour") for name in text.split("+")}
    if unknown := sorted(names - set(FEATURES)):
        raise InputError(
            f"There is no feature type {unknown[0]!r}. "
            f"Choose from {', '.join(FEATURES)}, or join several with +."
        )
    return tuple(sorted(names))


@dataclass(frozen=True)
class FeatureSettings:
    features: str = "colour-texture"
    terms: int | None = None  # for each feature type; None takes the type's own default
    seed: int = 0

    def __post_init__(self) -> None:
        most = MAX_TERMS // len(parse_features(self.features))
        if self.terms is not None and not 1 <= self.terms <= most:
            raise InputError(
                f"The number of terms must be 1 to {most:,} for {self.features}, not {self.terms}."
            )
        if self.seed < 0:
            raise InputError(f"The seed must be 0 or more, not {self.seed}.")
