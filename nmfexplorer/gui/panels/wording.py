"""What the parameters are called, and what they mean, in plain words."""

from collections.abc import Mapping

from nmfexplorer.annotation.model import Method
from nmfexplorer.annotation.registry import METHODS
from nmfexplorer.annotation.settings import KERNELS, PROJECTIONS
from nmfexplorer.discovery import settings as discovery
from nmfexplorer.factorisation.settings import SOLVERS

TIPS = {
    "features": "How small patches of a photo are described. DINOv2 is by far the best, and "
    "slower; it needs one download.",
    "rank": "How many bases to find. Few give broad themes; more split them into finer ones.",
    "sparseness": "Make each basis use only a few visual terms: 0 is all alike, 1 is a single one. "
    "Unticked, it is left free.",
    "sparseness_h": "Make each basis appear in only a few photos. Unticked, it is left free.",
    "discovery": "How the bases are found and their segments ranked.",
    "solver": "The algorithm that fits the bases. The first is much the fastest.",
    "segmentations": "Choose among the segments of many cuts of each photo, or of just one.",
    "weighting": "How counts of visual terms are scaled. A square root stops large plain areas "
    "from drowning out the rest.",
    "terms": "How many typical patches, or visual terms, each feature type distinguishes.",
    "seed": "Starts the random choices. The same seed always gives the same result.",
    "method": "How keywords are predicted. Automatic is the strongest; the rest are the papers'.",
    "neighbours": "Copy the keywords of the M most similar photos. Unticked, the method picks "
    "words one by one.",
    "rarity": "From common words on the left to rare words on the right. Unticked, the method "
    "tunes this on the training photos.",
    "words": "Give every photo this many keywords.",
    "threshold": "Give a photo the keywords whose confidence or score is above this.",
    "variant": "The paper's rule as printed, or an improvement of it.",
    "projection": "How a new photo's weights over the bases are worked out.",
    "kernel": "How the likeness of two photos is measured.",
    "tau": "Regularisation: higher is more cautious about correlations seen in training.",
    "cost": "The penalty on training errors: higher fits the training photos more closely.",
    "min_count": "Ignore keywords that fewer photos than this have.",
}
#: Always on show, under the sliders that a new user meets first.
CAPTIONS = {
    "rank": "How many bases. Few give broad themes; more give finer ones.",
    "sparseness": "Higher makes each basis narrower: fewer kinds of patch.",
    "neighbours": "Copy the keywords of the M most similar photos.",
}

_TITLES = {
    "sift": "SIFT",
    "dinov2": "DINOv2",
    "auto": "Automatic",
    "nmf": "Classic NMF",
    "nmfsc": "Sparse NMF",
    "plsa": "pLSA",
    "lda": "LDA",
    "tfidf": "TF-IDF",
    "sqrt": "Square root",
    "pinv": "Pseudo-inverse",
    "nnls": "Non-negative",
    "rbf": "Gaussian",
}
_EXPLANATIONS: dict[str, Mapping[str, str]] = {
    "method": {name: method.description for name, method in METHODS.items()},
    "solver": {name: solver.description for name, solver in SOLVERS.items()},
    "discovery": discovery.METHODS,
    "segmentations": discovery.SEGMENTATIONS,
    "projection": PROJECTIONS,
    "kernel": KERNELS,
}


def title(value: str) -> str:
    return _TITLES.get(value, value.capitalize())


def explain(setting: str, value: object) -> str:
    return _EXPLANATIONS.get(setting, {}).get(str(value), "")


def hint(method: Method) -> str:
    """What it does, and why the sliders above may leave its keywords as they are."""
    unmoved = "" if "rank" in method.parameters else " Rank and sparseness do not affect it."
    return method.description + unmoved
