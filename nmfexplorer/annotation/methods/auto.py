"""The default: kernel ridge regression and neighbours' votes, tuned on the training photos."""

from nmfexplorer.annotation.model import Annotator, Examples, Method
from nmfexplorer.annotation.settings import AnnotationSettings
from nmfexplorer.runtime.progress import Progress


def _train(examples: Examples, settings: AnnotationSettings, progress: Progress) -> Annotator:
    from nmfexplorer.annotation.auto.annotator import train_auto

    return train_auto(examples, settings.rarity, progress)


METHOD = Method(
    "auto",
    "Automatic",
    "The most accurate. Tunes itself, gives each keyword a probability, "
    "and chooses how many a photo gets.",
    position=0,
    train=_train,
    parameters=("rarity",),
    generates=True,
    needs_summaries=True,
)
