"""Training the `auto` annotator, and asking it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nmfexplorer.annotation.auto.calibration import calibrate, cues, probabilities
from nmfexplorer.annotation.auto.choice import favour_rare, tune_rarity, word_counts
from nmfexplorer.annotation.auto.districts import Border, district_of, divide
from nmfexplorer.annotation.auto.expert import Evidence, Expert, train_expert
from nmfexplorer.annotation.auto.ridge import tune
from nmfexplorer.annotation.model import MAX_NEIGHBOURS, Examples, Observations, Response
from nmfexplorer.features.summaries import summarise_counts
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.linalg import row_blocks
from nmfexplorer.runtime.pool import parallel_map
from nmfexplorer.runtime.progress import Progress

_MOST_IN_DISTRICT = 5000
_DISTRICTS_AT_ONCE = 4  # each takes 300 MB while it learns
_ANSWERS_TO_CALIBRATE = 600_000  # photos × words
_TRUST_IN_REJECTION = 2.0  # against 1 for a keyword that is merely missing


@dataclass(frozen=True, eq=False)
class AutoAnnotator:
    rows: Array  # the summaries of the training photos
    borders: Border | int
    districts: list[Array]  # the training photos of each
    experts: list[Expert]
    examples: Array  # how many training photos have each word
    weights: Array  # of the cues
    rarity: float

    def respond(self, queries: Observations, progress: Progress) -> Response:
        rows = _rows(queries)
        if rows.shape[1] != self.rows.shape[1]:
            raise InputError("This model was trained on other features. Train it again.")
        nearby = len(rows), min(MAX_NEIGHBOURS, *map(len, self.districts))
        neighbours, similarities = np.empty(nearby, np.int32), np.empty(nearby, np.float32)
        chances = np.empty((len(rows), len(self.examples)), np.float32)
        scores, counts = np.empty_like(chances), np.empty(len(rows), np.int32)
        homes = district_of(self.borders, rows)
        progress.begin("Predicting keywords", len(rows))
        for home in np.unique(homes):
            residents = np.flatnonzero(homes == home)
            for photos, evidence in self._consult(home, rows, residents, progress.quiet()):
                neighbours[photos] = self.districts[home][evidence.neighbours]
                similarities[photos] = evidence.similarities
                chances[photos] = probabilities(cues(evidence, self.examples), self.weights)
                scores[photos] = favour_rare(chances[photos], self.examples, self.rarity)
                counts[photos] = word_counts(chances[photos], scores[photos])
                progress.advance(len(photos))
        return Response(neighbours, similarities, scores, chances, counts)

    def _consult(
        self, district: int, queries: Array, chosen: Array, progress: Progress
    ) -> Iterator[tuple[Array, Evidence]]:
        """One district's evidence for the `chosen` queries, a block of them at a time."""
        rows, centre = _centred(self.rows, self.districts[district])
        widest = max(len(rows), len(self.examples) * len(self.weights))
        blocks = [chosen[block] for block in row_blocks(len(chosen), (widest, rows.shape[1]))]

        def consult(block: Array) -> tuple[Array, Evidence]:
            return block, self.experts[district].consult(queries[block] - centre, rows, progress)

        return parallel_map(consult, blocks, progress, "")


def train_auto(training: Examples, rarity: float | None, progress: Progress) -> AutoAnnotator:
    """Every choice rests on what the other training photos predict for each one."""
    rows, keywords = _rows(training.observations), training.labels.confirmed
    rejected = ~keywords & training.labels.rejected
    examples = keywords.sum(0)
    progress.begin("Learning keywords", len(rows))
    smoothing = tune(rows, keywords, progress)
    borders, districts = divide(rows, _MOST_IN_DISTRICT, progress)
    stride = -(-keywords.size // _ANSWERS_TO_CALIBRATE)

    def learn(members: Array) -> tuple[Expert, Array, Array]:
        trial = np.arange(0, len(members), stride)
        centred, _ = _centred(rows, members)
        expert, evidence = train_expert(
            centred, keywords[members], rejected[members], smoothing, trial, progress
        )
        progress.advance(len(members))
        return expert, members[trial], cues(evidence, examples - keywords[members[trial]])

    learnt: list[tuple[Expert, Array, Array]] = []
    for start in range(0, len(districts), _DISTRICTS_AT_ONCE):
        batch = districts[start : start + _DISTRICTS_AT_ONCE]
        learnt += parallel_map(learn, batch, progress.quiet(), "")
    experts, trials, trial_cues = zip(*learnt, strict=True)
    tried, held_out = np.concatenate(trials), np.concatenate(trial_cues)
    trust = _trust(keywords[tried], rejected[tried], examples)
    weights = calibrate(held_out, keywords[tried], trust, progress)
    if rarity is None:
        rarity = tune_rarity(probabilities(held_out, weights), keywords[tried], examples)
    return AutoAnnotator(rows, borders, districts, list(experts), examples, weights, rarity)


def _centred(rows: Array, members: Array) -> tuple[Array, Array]:
    """Some rows about their mean, and that mean. Small distances then survive float32."""
    chosen = rows[members]
    centre = chosen.mean(0)
    chosen -= centre
    return chosen, centre


def _rows(observations: Observations) -> Array:
    if observations.summaries is None:
        return summarise_counts(observations.counts)
    return np.asarray(observations.summaries, np.float32)


def _trust(keywords: Array, rejected: Array, examples: Array) -> Array:
    """How much each answer counts towards calibration."""
    trust = np.where(rejected, _TRUST_IN_REJECTION, keywords.any(1, keepdims=True))
    # With its only photo held out, a word could not have been predicted at all.
    return (trust * (examples > keywords)).astype(np.float32)
