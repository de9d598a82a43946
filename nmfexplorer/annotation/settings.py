"""How an annotation method is declared and trained, and how its response becomes keywords."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from typing import TYPE_CHECKING, Annotated, Any, Literal, Self

from pydantic import model_validator

from nmfexplorer.annotation.model import MAX_NEIGHBOURS, Annotator, Examples, Explainer
from nmfexplorer.factorisation.methods import Method, MethodSettings
from nmfexplorer.factorisation.settings import RANK
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.runtime.registry import Part, Registry
from nmfexplorer.runtime.settings import Parameter, SettingsModel


@dataclass(frozen=True, eq=False)
class AnnotationMethod(Method):
    """A way of predicting keywords. It takes the arguments of every part, and these.

    Parameters
    ----------
    train
        Takes the examples, the settings and a `Progress`, and returns an `Annotator`. Every word
        of the labels is on some photo, unless the lexicon is open. Counts arrive weighted, here
        and in `respond`, if `weighting` is among the parameters.
    explain
        Takes the `Annotator`, the examples that `train` got and a `Progress`, and returns an
        `Explainer`. Without it, the window says that the method gives no reason.
    generates
        Whether its responses hold `word_counts`, which then choose the keywords by default.
    needs_summaries
        Whether it reads `Observations.summaries`.
    takes_background
        Whether it also learns "none of these" from photos unlike all the tagged ones. The
        papers' methods do not, so that they stay as printed.
    reads_text
        Whether it uses `Examples.lexicon`. It must then also work with no training photo.
    """

    _: KW_ONLY
    train: Callable[[Examples, "AnnotationSettings", Progress], Annotator]
    explain: Callable[[Any, Examples, Progress], Explainer] | None = None
    generates: bool = False
    needs_summaries: bool = False
    takes_background: bool = False
    reads_text: bool = False


ANNOTATORS = Registry(
    "annotation method",
    AnnotationMethod,
    "nmfexplorer.annotation.methods",
    "nmfexplorer.annotators",
)

NEIGHBOURS: Parameter[int | None] = Parameter(
    "neighbours",
    None,
    "Copy the keywords of the M most similar photos.",
    title="Neighbours M",
    kind=int,
    minimum=1,
    maximum=MAX_NEIGHBOURS,
    unset="1; auto generates",
    start=1,
)
WORDS: Parameter[int | str | None] = Parameter(
    "words",
    None,
    "Generate this many keywords for every photo.",
    kind=int,
    minimum=1,
    choices={"truth": Part("truth", "True number", "As many as the photo truly has")},
    unset="auto chooses for each photo",
)
THRESHOLD: Parameter[float | None] = Parameter(
    "threshold",
    None,
    "Generate the keywords whose confidence or score is above T.",
    title="Threshold T",
    kind=float,
    start=0.3,
)
MIN_COUNT = Parameter(
    "min_count", 1, "Ignore keywords that fewer photos have.", title="Least count", minimum=1
)


class AnnotationSettings(MethodSettings):
    """How an annotator is trained. `settings[parameter]` gives a parameter's value."""

    methods = ANNOTATORS

    if TYPE_CHECKING:  # or checkers would allow only the fields

        def __init__(self, method: str = "auto", **values: Any) -> None: ...

    @property
    def part(self) -> AnnotationMethod:
        return ANNOTATORS.named(self.method)

    @property
    def title(self) -> str:
        """Such as "Sparse NMF, r = 100, S_w = 0.8", for resolved settings."""
        parts = [self.part.title]
        parts += [f"r = {self.rank}"] if self.rank else []
        parts += [f"S_w = {self.sparseness:g}"] if self.sparseness is not None else []
        return ", ".join(parts)

    @property
    def filled_in(self) -> dict[str, object]:
        """Of resolved settings, the options whose defaults depend on the method."""
        own = {"variant": None, **(self.model_extra or {})}
        return {"rank": self.rank, "sparseness": self.sparseness, **own}

    def resolve(self, terms: int, photos: int) -> Self:
        """Return the effective settings for `photos` training photos, with the rank filled in."""
        self.check()
        settings, limit = self.effective(), min(terms, photos)
        if settings.rank is None and self.part.reads(RANK):
            return settings.using(rank=min(self.part.default_rank or limit, limit))
        if settings.rank and settings.rank > limit:
            raise InputError(
                f"A rank of {settings.rank} is too high for {photos} training photos and "
                f"{terms} terms. Choose {limit} or less."
            )
        return settings


class Decision(SettingsModel):
    """How a response becomes keywords. With nothing set, the method's own way."""

    neighbours: Annotated[int | None, NEIGHBOURS] = None
    words: Annotated[int | Literal["truth"] | None, WORDS] = None
    threshold: Annotated[float | None, THRESHOLD] = None  # with `words`, no more than that many

    @model_validator(mode="after")
    def _one_way(self) -> Self:
        if self.neighbours is not None and self.generates:
            raise InputError(
                "Keywords come either from neighbours or by generation. "
                "Give the neighbours, or a word count or threshold, but not both."
            )
        return self

    @property
    def generates(self) -> bool:
        return self.words is not None or self.threshold is not None

    def spelled_out(self, settings: AnnotationSettings) -> Self:
        """Make the default explicit: M = 1, unless the method chooses its word count."""
        unset = self.neighbours is None and not self.generates
        return self.using(neighbours=1) if unset and not settings.part.generates else self

    def __str__(self) -> str:
        if self.neighbours is not None:
            return f"M = {self.neighbours}"
        parts = []
        if self.words is not None:
            parts.append("true word count" if self.words == "truth" else f"top {self.words}")
        if self.threshold is not None:
            parts.append(f"T = {self.threshold:g}")
        return ", ".join(parts) or "own word count"


class LabelSettings(SettingsModel):
    """Which keywords are learnt and scored."""

    min_count: Annotated[int, MIN_COUNT] = MIN_COUNT.default
