"""Whether the region that an explanation outlines matters more than another of its shape.

python -m tests.benchmarks.explanations [FEATURES]
"""

import os
import sys
import time
from pathlib import Path

import numpy as np

from nmfexplorer.annotation.explanations.occlusion import Occlusions, removal_map
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.photo.inspection import index_alone
from nmfexplorer.session.session import Session

METHODS = {
    "auto": {},
    **{name: {"neighbours": 3} for name in ("nmf", "nmfsc", "vsm", "lsi")},
    **{name: {"words": 5} for name in ("kcca", "mmr")},
}
PHOTOS, SHIFTS = 20, 8


def main(features="colour-texture"):
    progress, random = Progress(), np.random.default_rng(0)
    session = Session.open(Path(os.environ["NMFEXPLORER_DATA"]) / "washington", progress)
    for method, decision in METHODS.items():
        options = {"features": features, "method": method, **decision}
        results = session.results.using(session.settings.with_options(options, "annotation"))
        (found,) = results.experiments.split_predictions(0)(progress)
        vocabulary, falls, seconds = results.index()(progress).vocabulary, [], []
        for row in np.linspace(0, len(found.photos) - 1, PHOTOS).astype(int):
            photo, began = int(found.photos[row]), time.process_time()
            words = [word for word, _, _ in found.marked(row)]
            if not words:
                continue
            measure = results.keywords.explanation(photo, random.choice(words), split=0)(
                progress
            ).measure
            alone = index_alone(vocabulary, session.photos[photo], progress)
            whole = found.tried.study.observations.take(np.array([photo]))
            versions = Occlusions(alone, whole, progress)
            named = removal_map(versions, measure, progress)
            seconds.append(time.process_time() - began)
            shifts = random.integers(1, versions.shape, (SHIFTS, 2))
            others = np.array([np.roll(named.region, shift, (0, 1)) for shift in shifts])
            elsewhere = measure.of(versions.without(others, progress), progress).mean()
            falls.append((named.before - named.after, named.before - elsewhere))
        ours, theirs = np.transpose(falls)
        print(
            f"{method}: {measure.name} falls by {ours.mean():.3f}, elsewhere {theirs.mean():.3f}; "
            f"more in {(ours > theirs).sum()} of {len(falls)}; {np.median(seconds):.2f} CPU s"
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
