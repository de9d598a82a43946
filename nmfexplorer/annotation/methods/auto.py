"""The default: kernel ridge regression and neighbours' votes, tuned on the training photos."""

from nmfexplorer.annotation.model import Annotator, Examples, Explainer
from nmfexplorer.annotation.settings import AnnotationMethod, AnnotationSettings
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.runtime.settings import Parameter

RARITY: Parameter[float | None] = Parameter(
    "rarity",
    None,
    "From 0, which favours common words, to 1, which favours rare ones.",
    title="Rare words",
    kind=float,
    minimum=0,
    maximum=1,
    unset="tuned on the training photos",
    start=0.5,
)


def _train(examples: Examples, settings: AnnotationSettings, progress: Progress) -> Annotator:
    from nmfexplorer.annotation.auto.annotator import train_auto

    return train_auto(examples, settings[RARITY], progress)


def _explain(annotator: Annotator, examples: Examples, progress: Progress) -> Explainer:
    from nmfexplorer.annotation.auto.explanation import explain_auto

    return explain_auto(annotator)


METHOD = AnnotationMethod(
    "auto",
    "Automatic",
    "The most accurate. Tunes itself, gives each keyword a probability, "
    "and chooses how many a photo gets.",
    position=0,
    train=_train,
    explain=_explain,
    parameters=(RARITY,),
    generates=True,
    needs_summaries=True,
    takes_background=True,
    reads_text=True,
)
