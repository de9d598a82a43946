"""Simulate the review queue on Washington: `python -m tests.benchmarks.review`.

Half of the photos are the archive, of which 20 start out tagged; the other half is never
reviewed, and measures E_ns. The true keywords stand in for the user.
"""

import argparse
import os
from pathlib import Path

import numpy as np

from nmfexplorer.annotation.decide import decide
from nmfexplorer.annotation.model import Examples, Observations
from nmfexplorer.annotation.scores import photo_scores
from nmfexplorer.annotation.settings import AnnotationSettings, Decision
from nmfexplorer.annotation.suggestions.facets import training_examples
from nmfexplorer.annotation.suggestions.prediction import Tagger, suggest
from nmfexplorer.annotation.suggestions.review import NEIGHBOURS, informative_photos
from nmfexplorer.annotation.training import train
from nmfexplorer.features.graph import build_graph, centred
from nmfexplorer.features.index import index_photos
from nmfexplorer.features.settings import FeatureSettings
from nmfexplorer.features.summaries import summarise
from nmfexplorer.features.vocabulary import learn_vocabulary
from nmfexplorer.keywords.matrix import LabelMatrix
from nmfexplorer.runtime.progress import Progress
from tests.support.collections import read

TAGGED_AT_START = 20
REVIEWS_PER_UPDATE = 20
CHECKPOINTS = (0, 100, 200)
SETTINGS = AnnotationSettings()


def simulate(observations, table, seed, informative, types):
    """E_ns at each checkpoint. `types`: the user also adds the words that were not suggested."""
    random = np.random.default_rng(seed)
    archive, test = np.array_split(random.permutation(len(observations)), 2)
    seen, truth = observations.take(archive), table.confirmed[archive]
    graph = build_graph(centred(seen.summaries), NEIGHBOURS, Progress())
    confirmed, rejected = np.zeros_like(truth), np.zeros_like(truth)
    confirmed[:TAGGED_AT_START] = truth[:TAGGED_AT_START]
    scores = []
    for reviews in range(0, CHECKPOINTS[-1] + 1, REVIEWS_PER_UPDATE):
        known = Examples(seen, LabelMatrix(table.words, confirmed.copy(), rejected.copy()))
        if reviews in CHECKPOINTS:
            scores.append(e_ns(known, observations.take(test), table.confirmed[test]))
        if reviews == CHECKPOINTS[-1]:
            break
        training, positions = training_examples(known, SETTINGS)
        tagger = Tagger.fit(training, SETTINGS, Progress())
        found = suggest(known, tagger, positions, Decision(), Progress(), tagged_too=False)
        if informative:
            queue = informative_photos(found, graph)
        else:
            queue = random.permutation(np.flatnonzero(~known.labels.answered))
        for photo in queue[:REVIEWS_PER_UPDATE]:
            asked = found.plausible(photo)
            confirmed[photo, asked] = truth[photo, asked]
            rejected[photo, asked] = ~truth[photo, asked]
            confirmed[photo] |= truth[photo] & types
    return scores


def e_ns(known, queries, truth):
    model = train(known.take(np.flatnonzero(known.labels.answered)), SETTINGS, Progress())
    prediction = decide(model.respond(queries, Progress()), model.keywords, Decision(words=5))
    return photo_scores(prediction.chosen, truth).e_ns.mean()


def washington():
    data = Path(os.environ["NMFEXPLORER_DATA"])
    photos = read(data / "washington", aliases=data / "washington-aliases.csv").photos
    index = index_photos(
        photos, learn_vocabulary(photos, FeatureSettings(), Progress()), Progress()
    )
    tagged = np.flatnonzero([bool(photo.keywords) for photo in photos])
    observations = Observations(index.counts, summarise(index, Progress())).take(tagged)
    return observations, LabelMatrix.of([photos[position].keywords for position in tagged])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=10)
    seeds = range(parser.parse_args().seeds)
    observations, table = washington()
    for types, user in ((True, "adds missing words"), (False, "only accepts and rejects")):
        ours, chance = (
            np.array([simulate(observations, table, seed, informative, types) for seed in seeds])
            for informative in (True, False)
        )
        print(f"A user who {user}: E_ns at 5 words, mean ± deviation over {len(seeds)} seeds")
        for reviews, mine, other in zip(CHECKPOINTS, ours.T, chance.T, strict=True):
            print(
                f"  {reviews:3} reviews: default {mine.mean():.3f} ± {mine.std():.3f}, "
                f"random {other.mean():.3f} ± {other.std():.3f}, "
                f"default ahead in {(mine > other).sum()}"
            )


if __name__ == "__main__":
    main()
