"""What a word's name adds to its examples, as features for the calibration."""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from nmfexplorer.annotation.auto.calibration import calibration_features
from nmfexplorer.annotation.auto.local_model import RawScores
from nmfexplorer.annotation.auto.word_choice import likely_counts
from nmfexplorer.annotation.lexicon import Lexicon
from nmfexplorer.annotation.model import Observations, Response
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.linalg import row_blocks
from nmfexplorer.runtime.progress import Progress

#: The weights of `text_features` where photos are few. Those for a word with examples are 0.85 of
#: the best fit, which was too sure of itself.
TEXT_PRIOR = np.array(
    [
        *(-3.71, 4.06, 1.62, 0.03, -0.65, -0.18, 1.3, -1.12, 0.2),  # those of the examples alone
        *(0.16, 0.49, -0.93, 0.04, 0.21),  # of the name, for a word with examples
        *(-4.15, 0.97, -0.53, -1.32),  # for a word without: near its name's own log odds
    ]
)
#: They were fitted on three collections, and so are worth more than a few photos of one.
TEXT_PRIOR_STRENGTH = 30.0
_UNLIKELY = -4.0  # log odds about which the features are centred


def name_evidence(lifts: Array, logits: Array, keywords: Array, rejected: Array) -> Array:
    """Return photos × words: how far each answer shows that a word is used as its name suggests.

    `lifts` are the `logits` less those of an average photo. A word such as "Gran" is no likelier
    by its name on its own photos than on others, so each of them counts against the name.
    """
    return keywords * np.clip(lifts - 1, -3, 2) - rejected * expit(logits)


def text_features(
    raw: RawScores, frequencies: Array, logits: Array, lifts: Array, evidence: Array
) -> Array:
    """Return photos × words × features. Words with and without examples have separate weights."""
    assert raw.expected is not None
    # What similar photos would not have predicted is all that the name can add to their keywords.
    match, surprise, trust = logits - _UNLIKELY, lifts - raw.expected, expit(evidence)
    named = match, surprise, trust, trust * surprise, trust * match
    alone = np.float32(1), match, raw.expected, raw.similarities[:, :1]
    features = np.empty((*logits.shape, len(TEXT_PRIOR)), np.float32)
    features[..., : -len(named + alone)] = calibration_features(raw, frequencies)
    for place, values in enumerate(named + alone, -len(named + alone)):
        features[..., place] = values
    learnt = (frequencies > 0)[..., None]
    features[..., : -len(alone)] *= learnt
    features[..., -len(alone) :] *= ~learnt
    return features


@dataclass(frozen=True, eq=False)
class ZeroShotAnnotator:
    """Predicts from the words' names alone, for when no photo is tagged."""

    lexicon: Lexicon

    def respond(self, queries: Observations, progress: Progress) -> Response:
        chances = self.lexicon.chances(queries)
        counts = np.empty(len(chances), np.int32)
        for block in row_blocks(len(chances), (chances.shape[1], 1)):
            progress.check()
            counts[block] = likely_counts(chances[block], chances[block])
        nobody = np.zeros((len(chances), 0), np.int32)
        return Response(nobody, nobody.astype(np.float32), chances, chances, counts)
