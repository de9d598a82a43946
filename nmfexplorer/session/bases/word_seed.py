"""The column from which a word seeds a basis. The kinds of steering are in `discovery.steering`."""

import numpy as np

from nmfexplorer.discovery.result import Discovery
from nmfexplorer.project.edits import Labelling
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.linalg import unit
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.bases.discovery import discoverer_for
from nmfexplorer.session.bases.word_regions import regions_showing
from nmfexplorer.session.keywords.word_vectors import knows_words
from nmfexplorer.session.workspace import Workspace

_SURROUNDINGS = 2


def word_column(
    workspace: Workspace, labelling: Labelling, found: Discovery, word: str, progress: Progress
) -> Array:
    """Return the terms that show a word. Unless the features know words, it must be a keyword."""
    from nmfexplorer.discovery.steering.proposals import distinctive  # loads Numba

    labels = workspace.labels(labelling, 1, progress)
    keyword = labels.column(word)
    has_it = keyword is not None and labels.confirmed[:, keyword].any()
    tagged = labels.confirmed[:, keyword] if has_it else None
    if tagged is None and not knows_words(workspace, found.features):
        raise InputError(
            f"No photo has the keyword “{word}”, and these features know no words. Choose a "
            "keyword, draw a region, or use the features dinov2+siglip2."
        )
    finder = discoverer_for(workspace, found, progress)
    if tagged is not None and workspace.collection.matrix is not None:
        return distinctive(finder.matrix(found.bases, progress), tagged)
    inside, around = np.zeros((2, len(found.bases.W)), np.float32)
    for photo, mask, surroundings in regions_showing(workspace, found, word, tagged, progress):
        inside += finder.region_column(found.bases, photo, mask, progress)
        around += finder.region_column(found.bases, photo, surroundings, progress)
    # A boat's terms hold some of its water, which a seed would otherwise take from other bases.
    own = (unit(inside) - _SURROUNDINGS * unit(around)).clip(min=0)
    return unit(own if own.any() else inside)
