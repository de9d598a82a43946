"""Training the `auto` annotator, and predicting with it."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from nmfexplorer.annotation.auto.calibration import calibrate, calibration_features, probabilities
from nmfexplorer.annotation.auto.local_model import LocalModel, RawScores, fit_local_model
from nmfexplorer.annotation.auto.partitions import Node, build_tree, partition_of
from nmfexplorer.annotation.auto.ridge import tune
from nmfexplorer.annotation.auto.word_choice import favour_rare, tune_rarity, word_counts
from nmfexplorer.annotation.model import MAX_NEIGHBOURS, Examples, Observations, Response
from nmfexplorer.features.summaries import summarise_counts
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.linalg import row_blocks
from nmfexplorer.runtime.pool import parallel_map
from nmfexplorer.runtime.progress import Progress

_MAX_PARTITION_SIZE = 5000
_PARTITIONS_AT_ONCE = 4  # each takes 300 MB while it learns
_ANSWERS_TO_CALIBRATE = 600_000  # photos × words
_REJECTION_WEIGHT = 2.0  # against 1 for a keyword that is merely missing


@dataclass(frozen=True, eq=False)
class AutoAnnotator:
    """Kernel ridge and k-NN scores, calibrated into a probability for each keyword."""

    rows: Array  # the summaries of the training photos
    tree: Node | int
    partitions: list[Array]  # the training photos of each
    models: list[LocalModel]
    frequencies: Array  # how many training photos have each word
    weights: Array  # of the calibration features
    rarity: float

    def respond(self, queries: Observations, progress: Progress) -> Response:
        rows = _rows(queries)
        if rows.shape[1] != self.rows.shape[1]:
            raise InputError("This model was trained on other features. Train it again.")
        nearby = len(rows), min(MAX_NEIGHBOURS, *map(len, self.partitions))
        neighbours, similarities = np.empty(nearby, np.int32), np.empty(nearby, np.float32)
        confidences = np.empty((len(rows), len(self.frequencies)), np.float32)
        scores, counts = np.empty_like(confidences), np.empty(len(rows), np.int32)
        assigned = partition_of(self.tree, rows)
        progress.begin("Predicting keywords", len(rows))
        for partition in np.unique(assigned):
            members = np.flatnonzero(assigned == partition)
            for photos, raw in self._raw_scores(partition, rows, members, progress.quiet()):
                neighbours[photos] = self.partitions[partition][raw.neighbours]
                similarities[photos] = raw.similarities
                features = calibration_features(raw, self.frequencies)
                confidences[photos] = probabilities(features, self.weights)
                scores[photos] = favour_rare(confidences[photos], self.frequencies, self.rarity)
                counts[photos] = word_counts(confidences[photos], scores[photos])
                progress.advance(len(photos))
        return Response(neighbours, similarities, scores, confidences, counts)

    def _raw_scores(
        self, partition: int, queries: Array, chosen: Array, progress: Progress
    ) -> Iterator[tuple[Array, RawScores]]:
        """Raw scores of the `chosen` queries from one partition's model, in blocks."""
        rows, centre = _centred(self.rows, self.partitions[partition])
        widest = max(len(rows), len(self.frequencies) * len(self.weights))
        blocks = [chosen[block] for block in row_blocks(len(chosen), (widest, rows.shape[1]))]

        def predict(block: Array) -> tuple[Array, RawScores]:
            return block, self.models[partition].predict(queries[block] - centre, rows, progress)

        return parallel_map(predict, blocks, progress, "")


def train_auto(training: Examples, rarity: float | None, progress: Progress) -> AutoAnnotator:
    """Fit the annotator, tuning and calibrating it on leave-one-out predictions."""
    rows, keywords = _rows(training.observations), training.labels.confirmed
    rejected = ~keywords & training.labels.rejected
    frequencies = keywords.sum(0)
    progress.begin("Learning keywords", len(rows))
    hyperparameters = tune(rows, keywords, progress)
    tree, partitions = build_tree(rows, _MAX_PARTITION_SIZE, progress)
    stride = -(-keywords.size // _ANSWERS_TO_CALIBRATE)

    def fit_partition(members: Array) -> tuple[LocalModel, Array, Array]:
        sample = np.arange(0, len(members), stride)
        centred, _ = _centred(rows, members)
        model, raw = fit_local_model(
            centred, keywords[members], rejected[members], hyperparameters, sample, progress
        )
        progress.advance(len(members))
        photos = members[sample]
        return model, photos, calibration_features(raw, frequencies - keywords[photos])

    fitted: list[tuple[LocalModel, Array, Array]] = []
    for start in range(0, len(partitions), _PARTITIONS_AT_ONCE):
        batch = partitions[start : start + _PARTITIONS_AT_ONCE]
        fitted += parallel_map(fit_partition, batch, progress.quiet(), "")
    models, samples, features = zip(*fitted, strict=True)
    sampled, held_out = np.concatenate(samples), np.concatenate(features)
    sample_weights = _sample_weights(keywords[sampled], rejected[sampled], frequencies)
    weights = calibrate(held_out, keywords[sampled], sample_weights, progress)
    if rarity is None:
        rarity = tune_rarity(probabilities(held_out, weights), keywords[sampled], frequencies)
    return AutoAnnotator(rows, tree, partitions, list(models), frequencies, weights, rarity)


def _centred(rows: Array, members: Array) -> tuple[Array, Array]:
    """The centred rows of `members`, and their mean. Centring keeps float32 distances precise."""
    chosen = rows[members]
    centre = chosen.mean(0)
    chosen -= centre
    return chosen, centre


def _rows(observations: Observations) -> Array:
    if observations.summaries is None:
        return summarise_counts(observations.counts)
    return np.asarray(observations.summaries, np.float32)


def _sample_weights(keywords: Array, rejected: Array, frequencies: Array) -> Array:
    """The weight of each photo and word in calibration."""
    weights = np.where(rejected, _REJECTION_WEIGHT, keywords.any(1, keepdims=True))
    # With its only photo held out, a word could not have been predicted at all.
    return (weights * (frequencies > keywords)).astype(np.float32)
