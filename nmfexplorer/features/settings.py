"""The installed feature types, and the settings that decide a collection's visual terms."""

from typing import Annotated, Any, Self

from pydantic import field_validator, model_validator

from nmfexplorer.features.model import FeatureType
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.limits import MAX_TERMS
from nmfexplorer.runtime.registry import Part, Registry
from nmfexplorer.runtime.settings import SEED, Parameter, PartSettings

FEATURE_TYPES = Registry(
    "feature type", FeatureType, "nmfexplorer.features.types", "nmfexplorer.features"
)
DEFAULT_FEATURES = "colour-texture"
#: What a search by look uses when the chosen features know no words.
WORD_FEATURES = "siglip2"
_SPELLINGS = {"color-texture": "colour-texture"}

TERMS: Parameter[int | None] = Parameter(
    "terms",
    None,
    "How many typical patches, or visual terms, each feature type distinguishes. With a model, "
    "the automatic method finds bases over terms of its own, usually 300.",
    kind=int,
    minimum=1,
    maximum=MAX_TERMS,
    unset="each feature type's own; fewer for a small collection",
    start=500,
)
WEIGHTING = Parameter(
    "weighting",
    "sqrt",
    "How counts of visual terms are scaled. A square root stops large plain areas from drowning "
    "out the rest.",
    choices={
        scheme.name: scheme
        for scheme in (
            Part("none", "None", "The counts as they are."),
            Part("tfidf", "TF-IDF", "Terms that few photos have count for more."),
            Part("sqrt", "Square root", "Large plain areas count for less."),
        )
    },
)


def feature_type(name: str) -> FeatureType:
    """Return the installed feature type of that name. Raises `InputError`."""
    if name not in FEATURE_TYPES:
        refusal = (
            f"There is no feature type {name!r}. "
            f"Choose from {', '.join(FEATURE_TYPES)}, or join several with +."
        )
        if name.endswith(".npz"):
            refusal += " A file cannot be given here. Give it with --features, and call it own."
        raise InputError(" ".join([refusal, *FEATURE_TYPES.problems]))
    return FEATURE_TYPES[name]


class FeatureSettings(PartSettings):
    """Which feature types describe the photos, and how their vocabulary is learnt.

    Further keywords are the feature types' own parameters. The types need not be installed until
    `types` is asked for, so that a project which names a missing one still opens.
    """

    features: str = DEFAULT_FEATURES
    terms: Annotated[int | None, TERMS] = None
    seed: Annotated[int, SEED] = 0

    def __init__(
        self, /, features: str = DEFAULT_FEATURES, terms: int | None = None, **others: Any
    ) -> None:
        super().__init__(**{"features": features, "terms": terms, **others})

    @property
    def names(self) -> tuple[str, ...]:
        """The feature types' names: once each, in alphabetical order."""
        return tuple(self.features.split("+"))

    @property
    def types(self) -> tuple[FeatureType, ...]:
        """The feature types themselves. Raises `InputError` if one is not installed."""
        kinds = tuple(map(self.type_named, self.names))
        for kind in kinds:
            if kind.as_picture and len(kinds) > 1:
                raise InputError(
                    f"{kind.name} makes each basis a picture, so it cannot be joined with other "
                    "features. Choose it alone."
                )
        return kinds

    @property
    def title(self) -> str:
        """Such as "DINOv2 + SigLIP 2". A type that is not installed goes by its name."""
        return " + ".join(self.type_named(n).title if n in FEATURE_TYPES else n for n in self.names)

    @property
    def has_network(self) -> bool:
        """Whether a type's descriptors are a network's, run here or elsewhere."""
        return any(kind.is_backbone for kind in self.types)

    @property
    def as_picture(self) -> bool:
        """Whether the terms are pixels, so that a basis is a picture."""
        return any(FEATURE_TYPES[name].as_picture for name in self.names if name in FEATURE_TYPES)

    @property
    def word_type(self) -> FeatureType | None:
        """The first of the types that can be compared with text. It loads nothing."""
        return next((kind for kind in self.types if kind.text and kind.summary), None)

    @property
    def knows_words(self) -> bool:
        return self.word_type is not None

    def type_named(self, name: str) -> FeatureType:
        """Return a feature type as these settings make it. Raises `InputError`."""
        return feature_type(name).given(dict(self))

    def check_stores(self) -> None:
        """Raise `InputError` if features that were computed elsewhere have changed or gone."""
        for kind in self.types:
            if kind.store:
                kind.store.check()

    def for_words(self) -> "FeatureSettings":
        """Return just what comparing regions with words depends on; SigLIP 2 if none knows any."""
        if (text := self.word_type) is None:
            return FeatureSettings(WORD_FEATURES)
        kinds = [kind for kind in self.types if kind.is_backbone or kind.name == text.name]
        given = dict(self)
        values = {p.name: given.get(p.name, p.default) for kind in kinds for p in kind.parameters}
        return FeatureSettings("+".join(kind.name for kind in kinds), **values)

    @field_validator("features")
    @classmethod
    def _normalise(cls, text: str) -> str:
        names = (name.strip().lower() for name in text.split("+"))
        return "+".join(sorted({_SPELLINGS.get(name, name) for name in names}))

    @model_validator(mode="after")
    def _limit_terms(self) -> Self:
        most = MAX_TERMS // len(self.names)
        if self.terms is not None and self.terms > most:
            raise ValueError(
                f"The number of terms must be 1 to {most:,} for {self.features}, not {self.terms}."
            )
        return self
