"""The stages that suggest names for bases."""

import math
import os
from collections.abc import Iterable, Sequence
from contextlib import suppress
from pathlib import Path

import numpy as np

from nmfexplorer.discovery.interpretation.naming import Looks, Words, best_bases, choose_names
from nmfexplorer.discovery.model import Segment, SuggestedName
from nmfexplorer.discovery.result import Discovery
from nmfexplorer.features.embeddings import embedder
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.features.steps import UnreadablePhoto
from nmfexplorer.features.words import word_vectors
from nmfexplorer.formats.word_list import read_word_list
from nmfexplorer.keywords.everyday import QUALITIES, everyday_words
from nmfexplorer.keywords.keyword import distinct, without
from nmfexplorer.project.edits import Labelling
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.limits import MAX_WORDS
from nmfexplorer.runtime.pool import parallel_map
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.keywords.keyword_tools import basis_keywords
from nmfexplorer.session.keywords.word_vectors import knows_words
from nmfexplorer.session.reading.portions import FIRST
from nmfexplorer.session.stages import stage
from nmfexplorer.session.workspace import Workspace

_SEGMENTS = 10
_SEGMENTS_KEPT = 2000
_MOST_KEYWORDS = 500  # each costs a pass of the network, once


def given_words(
    names: str | os.PathLike[str] | Iterable[str] | None, progress: Progress, encoding: str | None
) -> tuple[str, ...] | None:
    """Return the names to choose from, given as a file or as the words themselves."""
    if names is None:
        return None
    if isinstance(names, str | os.PathLike):
        return read_word_list(Path(names).expanduser(), progress, encoding)
    listed = list(names)
    words = distinct(listed) if all(isinstance(word, str) for word in listed) else ()
    if not 0 < len(words) <= MAX_WORDS:
        raise InputError(f"names must be a file, or a list of 1 to {MAX_WORDS:,} words.")
    return words


def check_words(
    workspace: Workspace, features: FeatureSettings, words: tuple[str, ...] | None
) -> None:
    """Refuse names that could not be used, before the bases are found."""
    if words and not knows_words(workspace, features):
        raise InputError(
            "Choosing among names needs features that know words, taken from the photos. "
            "Choose the features dinov2+siglip2, or give no names."
        )


def suggested_names(
    workspace: Workspace,
    labelling: Labelling,
    found: Discovery,
    words: tuple[str, ...] | None,
    progress: Progress,
) -> list[SuggestedName]:
    keywords = basis_keywords(workspace, labelling, found, progress)
    if not knows_words(workspace, found.features):
        return [SuggestedName(words=tuple(map(str, each))) for each in keywords]
    # The very first names do not wait for the network to read the keywords.
    first = found.read is not None and len(found.read) < 2 * FIRST
    own = () if first else _common_keywords(workspace, labelling, progress)
    texts = words or distinct([*own, *without(everyday_words(), labelling.never_suggested)])
    candidates, everyday, qualities = (
        _with_vectors(workspace, found.features, each, progress)
        for each in (texts, everyday_words(), QUALITIES)
    )
    looks = _looks(workspace, found, progress)
    return choose_names(looks, candidates, everyday.vectors, qualities, keywords)


def bases_showing(
    workspace: Workspace, found: Discovery, texts: tuple[str, ...], progress: Progress
) -> list[int] | None:
    """Return the bases whose segments fit all the texts. None if their features know no words."""
    if not knows_words(workspace, found.features):
        return None
    network = embedder(found.features)
    assert network
    wanted = word_vectors(network, texts, progress)
    everyday = _with_vectors(workspace, found.features, everyday_words(), progress).vectors
    return best_bases(_looks(workspace, found, progress), wanted, everyday)


@stage()
def _looks(workspace: Workspace, found: Discovery, progress: Progress) -> Looks:
    network = embedder(found.features)
    assert network

    def pool(means: list[Array]) -> Array:
        any_rows = any(map(len, means))
        return network.space.pool(np.concatenate(means)) if any_rows else np.zeros(network.width)

    def look(segments: Sequence[Segment]) -> list[Array]:
        means = []
        for segment in segments[:_SEGMENTS]:
            progress.check()
            mask = segment.mask.shape, np.packbits(segment.mask).tobytes()
            with suppress(UnreadablePhoto):
                means.append(_means(workspace, found.features, segment.photo, *mask, progress))
        return [pool([pair[side] for pair in means]) for side in (0, 1)]

    rows = np.array(list(parallel_map(look, found.ranking, progress, "Naming bases")), np.float32)
    return Looks(rows[:, 0], rows[:, 1], network.logit_scale)


@stage(keep=_SEGMENTS_KEPT)
def _means(
    workspace: Workspace,
    features: FeatureSettings,
    photo: int,
    shape: tuple[int, ...],
    bits: bytes,
    progress: Progress,
) -> tuple[Array, Array]:
    """Remembered by the mask's content, since most segments outlast a slider's step."""
    network = embedder(features)
    assert network
    mask = np.unpackbits(np.frombuffer(bits, np.uint8), count=math.prod(shape)).reshape(shape)
    return network.mean_descriptors(workspace.collection.photos[photo], mask.view(bool))


def _common_keywords(workspace: Workspace, labelling: Labelling, progress: Progress) -> list[str]:
    labels = workspace.labels(labelling, 1, progress).without_branches(labelling.never_suggested)
    counts = labels.confirmed.sum(axis=0)
    common = np.argsort(-counts, kind="stable")[: min(_MOST_KEYWORDS, np.count_nonzero(counts))]
    return [labels.words[word] for word in sorted(common)]


@stage(keep=4)
def _with_vectors(
    workspace: Workspace, features: FeatureSettings, words: tuple[str, ...], progress: Progress
) -> Words:
    network = embedder(features)
    assert network
    return Words(tuple(map(str, words)), word_vectors(network, words, progress))
