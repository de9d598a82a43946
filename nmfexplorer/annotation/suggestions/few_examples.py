"""Suggestions for words whose examples prove little.

An annotator takes the tagged photos for a fair sample, so a name on three photos, with no other
photo tagged, would be on all of them. Such a word is rare until shown otherwise: it goes only to
the photos most like its examples, and to those that its name alone would have found.
"""

from dataclasses import replace

import numpy as np

from nmfexplorer.annotation.auto.word_choice import LEAST_CHANCE, likely_counts
from nmfexplorer.annotation.background import UNFAMILIAR
from nmfexplorer.annotation.decide import decide
from nmfexplorer.annotation.model import Examples, Observations, Prediction, Response
from nmfexplorer.annotation.settings import Decision
from nmfexplorer.annotation.suggestions.facets import KEYWORDS_TO_DESCRIBE
from nmfexplorer.annotation.suggestions.prediction import Suggestions
from nmfexplorer.annotation.suggestions.zero_shot import LEAST_SCORE, after_rejections
from nmfexplorer.features.summaries import summarise_counts
from nmfexplorer.keywords.everyday import built_in
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.linalg import row_blocks, unit_rows

#: With fewer examples than this, a word's name still finds all that it found with none.
FEW = 5

_SMALLEST_SAMPLE, _LARGE_SAMPLE = 10, 30  # tagged photos
_LEAST_CONTRAST = 0.1  # tagged photos without the word, for each one with it
_SIGNIFICANCE = 0.01
_MOST_COMPARED = 1000
# Cosines between centred summaries: of photos of one scene, and of near-copies.
_ALIKE, _NEAR_COPY, _SOFTNESS = 0.4, 0.85, 0.03
_MORE_FOR_EACH_EXAMPLE, _RARE_SHARE = 2, 0.03
_DOUBT = 4  # as if so many photos like the examples had turned out not to have the word
_LEAST_FOR_OWN_NAME = 0.6
_NAME_FITS = 2.0  # in log odds above those of an average photo


def tempered(
    found: Suggestions, examples: Examples, lacking: Array, photos: Observations, decision: Decision
) -> Suggestions:
    """Return one facet's suggestions for the `photos`, corrected where examples prove little.

    `lacking` marks the examples that are described in another branch, and so lack all these words.
    """
    keywords = examples.labels.confirmed[:, : found.learnt]
    if not keywords.any():
        return found
    rows, known = _summaries(photos), _summaries(examples.observations)
    # Each photo counts once, so a saved model gives what the collection's own model gave.
    untagged, tagged = ~found.labels.tagged, keywords.any(axis=1)
    total = rows.sum(axis=0, where=untagged[:, None]) + known[tagged].sum(axis=0)
    centre = total / np.float32(untagged.sum() + tagged.sum() + 1)
    unproven = _unproven(examples, keywords, lacking, known - centre)
    by_name = np.flatnonzero(unproven | (keywords.sum(axis=0) < FEW))
    if not len(by_name):
        return found
    chosen, confidences = found.prediction.chosen.copy(), found.confidences.copy()
    for word in np.flatnonzero(unproven):
        others = ~found.labels.confirmed[:, word]
        likeness = _likeness(rows, _some(known[keywords[:, word]]), centre)
        kept, share = _rare(likeness, untagged, int(keywords[:, word].sum()))
        confidences[others, word] *= share[others]
        if not decision.generates:
            chosen[others, word] &= kept[others]
    if examples.lexicon:
        chances = _by_name(found, examples, by_name, unproven, photos)
        confidences[:, by_name] = np.maximum(confidences[:, by_name], chances)
        if not decision.generates:
            chosen[:, by_name] |= chances >= _least_by_name(examples, by_name)
    if examples.lexicon and found.unlearnt and unproven.all():  # they prove nothing of other words
        listed = np.arange(found.learnt, len(found.labels.words))
        chances = confidences[:, listed] = examples.lexicon.chances(photos, listed)
        if not decision.generates:
            by_names = Response(scores=chances, word_counts=likely_counts(chances, chances))
            chosen[:, listed] = decide(by_names, keywords, Decision()).chosen
    if decision.threshold is not None:
        if decision.words is None:
            chosen[:] = True
        chosen &= confidences > decision.threshold
    strengths = found.prediction.strengths.copy()
    strengths[:, : found.learnt][:, unproven] = confidences[:, : found.learnt][:, unproven]
    prediction = Prediction(chosen, strengths, confidences, found.prediction.neighbours)
    is_rare = np.isin(found.guesses, np.flatnonzero(unproven))
    guesses = np.where(chosen.any(axis=1) | is_rare, -1, found.guesses)
    return replace(found, prediction=prediction, guesses=guesses)


def _unproven(examples: Examples, keywords: Array, lacking: Array, centred: Array) -> Array:
    """Return for each word whether the tagged photos fail to show how common it is."""
    tagged, counts = keywords.any(axis=1), keywords.sum(axis=0)
    shown = np.count_nonzero(tagged | lacking)
    on_all = shown - counts < _LEAST_CONTRAST * counts
    described = (keywords[:, ~on_all].sum(axis=1) >= KEYWORDS_TO_DESCRIBE) | lacking
    is_corner = UNFAMILIAR in examples.labels.words
    if described.sum() >= _SMALLEST_SAMPLE:  # in a fair sample, a word on all photos is common
        return on_all & is_corner
    can_tell = shown >= _LARGE_SAMPLE or not is_corner
    classes = _some(keywords[tagged][:, ~on_all])
    return on_all | (not (can_tell and _sorts_by_look(classes, _some(centred[tagged]))))


def _sorts_by_look(keywords: Array, centred: Array) -> bool:
    """Return whether photos share a keyword with their nearest more often than by chance."""
    from scipy.stats import binom

    count = len(keywords)
    if count < 2:
        return False
    vectors, held = unit_rows(centred), keywords.astype(np.float32)
    cosines, sharing = vectors @ vectors.T, held @ held.T > 0
    np.fill_diagonal(cosines, -np.inf)
    np.fill_diagonal(sharing, False)
    hits = sharing[np.arange(count), cosines.argmax(axis=1)].sum()
    by_chance = sharing.sum() / (count * (count - 1))
    return bool(2 * hits > count and binom.sf(hits - 1, count, by_chance) < _SIGNIFICANCE)


def _likeness(rows: Array, examples: Array, centre: Array) -> Array:
    """Return each row's cosine with the nearest example, about the `centre`."""
    anchors = unit_rows(examples - centre)
    blocks = row_blocks(len(rows), (max(anchors.shape), anchors.shape[1]))
    return np.concatenate([(unit_rows(rows[b] - centre) @ anchors.T).max(axis=1) for b in blocks])


def _rare(likeness: Array, untagged: Array, examples: int) -> tuple[Array, Array]:
    """Return which photos may get a rare word, and the share of its confidence that each keeps."""
    from scipy.special import expit

    most = np.clip(int(_RARE_SHARE * untagged.sum()), examples, _MORE_FOR_EACH_EXAMPLE * examples)
    beyond = np.sort(likeness[untagged])[::-1][most:]
    bar = np.clip(beyond.max(initial=0), _ALIKE, _NEAR_COPY)
    return likeness > bar, expit((likeness - bar) / _SOFTNESS) * examples / (examples + _DOUBT)


def _by_name(
    found: Suggestions, examples: Examples, words: Array, unproven: Array, photos: Observations
) -> Array:
    """Return photos × `words`: each name's own chance, or 0 if the examples speak against it."""
    from scipy.special import expit

    lexicon, labels = examples.lexicon, examples.labels
    assert lexicon
    logits, has = lexicon.logits(examples.observations, words), labels.confirmed[:, words]
    fitting = (has & (logits - lexicon.usual(words) >= _NAME_FITS)).sum(axis=0)
    # One example that the name does not fit proves nothing: the thing may be small in it.
    trusted = (2 * fitting >= has.sum(axis=0)) | (has.sum(axis=0) == 1)
    described = labels.confirmed[:, : found.learnt].any(axis=1, keepdims=True) & ~unproven[words]
    left_out = (expit(logits) * (described & ~has)).sum(axis=0)
    chances = lexicon.chances(photos, words) * (trusted / (1 + left_out))
    for column in np.flatnonzero(found.labels.rejected[:, words].any(axis=0)):
        rejected = found.labels.rejected[:, words[column]]
        chances[:, column] = after_rejections(chances[:, column], rejected, photos, lexicon)
    return chances


def _least_by_name(examples: Examples, words: Array) -> Array | float:
    """Return the chance from which each word is suggested for its name alone.

    That is where it would be without examples. A word on no list would not be suggested at all,
    and is often a place, which every cherry tree and temple resembles a little.
    """
    if examples.lexicon and examples.lexicon.open:
        return LEAST_CHANCE
    is_plain = [built_in(examples.labels.words[word]) is not None for word in words]
    return np.where(is_plain, LEAST_SCORE, _LEAST_FOR_OWN_NAME)


def _summaries(photos: Observations) -> Array:
    return summarise_counts(photos.counts) if photos.summaries is None else photos.summaries


def _some(rows: Array) -> Array:
    return rows[:: len(rows) // _MOST_COMPARED + 1]
