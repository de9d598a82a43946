"""What a hierarchy does to suggestions, on Washington: `python -m tests.benchmarks.branches`.

"As one" gives the same keywords without their paths, so that one annotator learns them all.
"""

import os
import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from nmfexplorer.keywords.keyword import Keyword
from nmfexplorer.keywords.tag_map import TagMap
from nmfexplorer.keywords.tags import Tags
from nmfexplorer.project.edits import Labelling
from nmfexplorer.project.settings import Settings
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.keywords import annotation
from nmfexplorer.session.workspace import Workspace
from tests.support.collections import read

SEEDS = range(3)
PLACE, BATCH = "Places|USA|Seattle", ("greenlake", "arborgreens", "campusinfall", "cherries")
#: Model-labelled. Every other keyword goes under Things.
BRANCHES = {
    "Sky": "sky, clouds, clear sky, cloudy sky, overcast sky, partially cloudy sky, sun, sunset",
    "Plants": "tree, trunk, grass, bush, flower, fern, leafless tree, cherry tree, palm tree, log",
    "Water": "water, lake, ocean, river, pond, beach, waterfall, waves, geyser",
    "Land": "mountain, hill, rock, ground, snow, island, cliff, sand, field",
    "Built": "building, house, street, sidewalk, stadium, window, temple, bridge, fence, pole",
    "People": "people, man, woman, child, band, players, cheerleaders, crowd",
}
ROOTS = {word: root for root, words in BRANCHES.items() for word in words.split(", ")}
BULK = ("tree", "grass, water, stadium")
ASIA_AND_EUROPE = {"geneva", "indonesia", "iran", "italy", "japan", "swissmountains"}


def offered(workspace, settings, keywords):
    """The leaves that are offered for each photo, given photo → keywords."""
    photos = workspace.collection.photos
    tags = TagMap(
        {photos[n].key: Tags(photos[n].keywords).answered(each) for n, each in keywords.items()}
    )
    inputs = annotation.AnnotationInputs.of(settings, Labelling(tags, everyday=False))
    found = annotation.suggestions(workspace, inputs, settings.decision, False, Progress())
    return [{found.labels.words[c].leaf for c in np.flatnonzero(row)} for row in found.offered]


def scores(suggested, truth, photos):
    """Precision and recall over all the keywords of these photos."""
    right = sum(len(suggested[n] & truth[n]) for n in photos)
    totals = (sum(len(each[n]) for n in photos) for each in (suggested, truth))
    return [right / max(total, 1) for total in totals]


def flat(keywords):
    return {photo: [Keyword(word).leaf for word in words] for photo, words in keywords.items()}


def with_a_place(workspace, settings, truth, order):
    photos, tagged = workspace.collection.photos, order[:60]
    batch = [n for n, photo in enumerate(photos) if photo.folder in BATCH]
    groups = [n for n in batch if n not in tagged], [n for n in order[60:] if n not in batch]
    subjects = {n: sorted(truth[n]) for n in tagged}
    placed = subjects | {n: [*subjects.get(n, ()), PLACE] for n in batch}
    for name, keywords in (("no place", subjects), ("as one", flat(placed)), ("apart", placed)):
        found = [words - {"Seattle"} for words in offered(workspace, settings, keywords)]
        yield f"place, {name} (batch, others)", [x for g in groups for x in scores(found, truth, g)]


def with_subject_branches(workspace, settings, truth, order):
    for count in (60, 300):
        paths = {n: [f"{ROOTS.get(w, 'Things')}|{w}" for w in truth[n]] for n in order[:count]}
        for name, keywords in (("as one", flat(paths)), ("apart", paths)):
            found = offered(workspace, settings, keywords)
            yield f"7 branches, {count} tagged, {name}", scores(found, truth, order[count:])


def with_exclusive_branches(workspace, settings, truth, order):
    folders = [photo.folder for photo in workspace.collection.photos]
    paths = {n: [f"{folders[n] in ASIA_AND_EUROPE}|{folders[n]}"] for n in order[:300]}
    for name, keywords in (("as one", flat(paths)), ("apart", paths)):
        found = offered(workspace, settings, keywords)
        yield f"folders in 2 branches, {name}", scores(found, [{f} for f in folders], order[300:])


def in_bulk(workspace, settings, truth, order):
    for words in BULK:
        known = [each & set(words.split(", ")) for each in truth]
        tagged = {n: sorted(known[n]) for n in order[: len(order) * 7 // 10] if known[n]}
        found = offered(workspace, settings, tagged)
        yield f"in bulk: {words}", scores(found, known, [n for n in order if n not in tagged])


def main(features="dinov2+siglip2"):
    data = Path(os.environ["NMFEXPLORER_DATA"])
    collection = read(data / "washington", aliases=data / "washington-aliases.csv")
    truth = [set(photo.keywords) for photo in collection.photos]
    bare = tuple(replace(photo, keywords=()) for photo in collection.photos)
    workspace, rows = Workspace(replace(collection, photos=bare)), {}
    settings = Settings().with_options({"features": features})
    for seed in SEEDS:
        order = np.random.default_rng(seed).permutation(len(bare)).tolist()
        for trial in (with_a_place, with_subject_branches, with_exclusive_branches, in_bulk):
            start = time.process_time()
            for name, values in trial(workspace, settings, truth, order):
                rows.setdefault(name, []).append([*values, time.process_time() - start])
                start = time.process_time()
    print("precision and recall of the suggestions, and CPU seconds")
    for name, values in rows.items():
        means = " ".join(f"{each:.3f}" for each in np.mean(values, axis=0)[:-1])
        print(f"{name:40} {means}  {np.median(values, axis=0)[-1]:.1f} s")


if __name__ == "__main__":
    main(*sys.argv[1:])
