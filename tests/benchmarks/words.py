"""Keywords from their names: `python -m tests.benchmarks.words [confidences|names|memory]`."""

import os
import resource
import sys
import time
from dataclasses import replace
from pathlib import Path
from unittest import mock

import numpy as np
from scipy import sparse

from nmfexplorer.annotation.lexicon import Lexicon
from nmfexplorer.annotation.model import Examples, Observations
from nmfexplorer.annotation.settings import AnnotationSettings, Decision
from nmfexplorer.annotation.suggestions.facets import training_examples
from nmfexplorer.annotation.suggestions.prediction import Tagger, suggest
from nmfexplorer.evaluation.evaluation import evaluate, fit_split, run_trial
from nmfexplorer.keywords.everyday import everyday_words
from nmfexplorer.keywords.keyword import distinct
from nmfexplorer.keywords.matrix import LabelMatrix
from nmfexplorer.runtime.linalg import unit_rows
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.experiments import evaluation
from nmfexplorer.session.keywords import word_vectors
from nmfexplorer.session.keywords.annotation import AnnotationInputs
from nmfexplorer.session.session import Session

AUTO = AnnotationSettings()
BANDS = 0.1, 0.3, 0.5, 0.7, 0.9, 1.01
NONSENSE = [
    *("Gran", "Bob", "Aunt Mei", "Priya", "Tom", "Olga", "Ingrid", "Kofi", "Keep", "Todo"),
    *("Batch C", "Sample 12", "QX-4", "2019", "blorp", "zantik", "wug", "fep", "dax", "toma"),
    *(f"plot {number}" for number in range(1, 11)),
]


def study_of(name, splits=3):
    """The splits after the first, whose training half chose the constants."""
    session = Session.open(Path(os.environ["NMFEXPLORER_DATA"], name), Progress())
    settings = session.settings.with_options({"features": "dinov2+siglip2", "repeats": splits + 1})
    inputs, workspace = AnnotationInputs.of(settings, session.labelling), session.results.workspace
    study = evaluation.study(workspace, inputs, settings.splits, Progress())
    words = word_vectors.wording(workspace, settings.features, Progress())
    return replace(study, splits=study.splits[1:]), words


def confidences():
    for name, most in (("washington", 300), ("msrc", 290)):
        # Three draws of 20 photos give any error from 0.02 to 0.06, so many are pooled.
        for size, splits in ((0, 3), (20, 30), (most, 3)):
            whole, _ = study_of(name, splits)
            study = replace(whole.limited_to(size), lexicon=replace(whole.lexicon, open=True))
            said, true = [], []
            for split in study.splits:
                trial = run_trial(
                    study, split, fit_split(study, split, AUTO, Progress()), Progress()
                )
                shown = study.labels.confirmed[split.train].any(axis=0) | (size == 0)
                said.append(trial.response.confidences[:, shown].ravel())
                true.append(trial.truth[:, shown].ravel())
            said, true = np.concatenate(said), np.concatenate(true)
            bands = [np.digitize(said, BANDS) == band for band in range(1, len(BANDS))]
            bands = [band for band in bands if band.any()]
            error = sum(abs((said[b] - true[b]).sum()) for b in bands) / np.sum(bands)
            pairs = ", ".join(f"{said[b].mean():.2f}: {true[b].mean():.2f}" for b in bands)
            print(f"{name}, {size} tagged: error {error:.3f}; said: true {pairs}", flush=True)


def names():
    whole, words = study_of("washington")
    real = whole.lexicon
    order = np.random.default_rng(0).permutation(len(real.vectors))
    lexicons = {
        "none": None,
        "real": real,
        "nonsense": words.lexicon(distinct(NONSENSE), Progress()).take(order % len(NONSENSE)),
        "misleading": real.take(order),
    }
    for title, lexicon in lexicons.items():
        studies = (replace(whole.limited_to(size), lexicon=lexicon) for size in (5, 20, 300))
        found = (evaluate(each, AUTO, [Decision(words=5)], Progress())[0] for each in studies)
        print(title, *(f"{result.mean.e_ns:.3f}" for result in found), flush=True)


def memory(count=50_000, width=768):
    """Random vectors: 300 tagged photos, a list of 1,500 words and the built-in ones."""
    random, progress = np.random.default_rng(0), Progress()

    def vectors(rows):
        return unit_rows(random.standard_normal((rows, width), np.float32))

    photos, began = vectors(count), time.process_time()
    seen = Observations(sparse.csc_array(np.ones((1, count), np.float32)), photos)
    tags = [[f"tag {n % 40}"] * (n < 300) for n in range(count)]
    everything = Examples(seen, LabelMatrix.of(tags))
    empty = Lexicon.of(vectors(0), slice(0, width), photos, np.zeros(width, np.float32), 100.0)
    space = mock.Mock(unfamiliar=lambda *_: False)
    words, listed = word_vectors.Wording(space, empty, seen), distinct(map(str, range(1500)))
    with mock.patch.object(word_vectors, "word_vectors", lambda _, texts, __: vectors(len(texts))):
        examples, positions = training_examples(everything, AUTO)
        tagger = Tagger.fit(words.told(examples, listed, progress), AUTO, progress)
        found = suggest(everything, tagger, positions, Decision(), progress)
        found = words.completed(found, seen, everyday_words(), (), Decision(), progress)
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1e6
    print(f"{found.offered.shape}: {time.process_time() - began:.0f} CPU seconds, {peak:.2f} GB")


if __name__ == "__main__":
    for each in sys.argv[1:] or ("confidences", "names", "memory"):
        globals()[each]()
