"""Write `release-1/`: drawn photos, projects saved by release 1, and what it answered about them.

This runs only on a checkout of a053d5b, whose internals it uses. Copy this folder into one, then:

    python -m tests.compatibility.make_release_1_projects

The files stand for projects that people already have. When a test of them fails, correct the app.
"""

import json
import os
import shutil
import tempfile
from dataclasses import replace
from pathlib import Path

import numpy as np
from nmfexplorer.workspace import advising, annotating, comparing, discovering
from nmfexplorer.workspace.opening import open_workspace
from nmfexplorer.workspace.project import Project
from nmfexplorer.workspace.project_format import write_project
from nmfexplorer.workspace.roster import follow
from nmfexplorer.workspace.settings import Settings
from PIL import Image, ImageDraw

from nmfexplorer.collection.model import ReadOptions
from nmfexplorer.runtime.cache import fingerprint
from nmfexplorer.runtime.progress import Progress
from tests.compatibility.hierarchies import write_photos
from tests.compatibility.support import RELEASE_1, keywords_of, rows_of, run_json

PHOTOS = RELEASE_1 / "photos"
NOWHERE = Path("/no-such-drive/pictures")
DELETED = "forest/gone.png"
WIDTH, HEIGHT = 64, 48

#: Folder → the number of photos, and the keyword and colour of the top, the bottom and a thing.
SCENES = {
    "beach": (8, ("sky", (120, 180, 240)), ("sea", (20, 70, 170)), ("boat", (240, 240, 230))),
    "forest": (11, ("trees", (20, 90, 30)), ("grass", (120, 190, 60)), ("deer", (140, 80, 30))),
    "street": (11, ("brick wall", (170, 60, 50)), ("road", (70, 70, 75)), ("car", (240, 210, 30))),
}
EXTRA_KEYWORDS = {"beach/01.png": "ocean", "beach/02.png": "untitled", "street/01.png": "rare"}
UNLABELLED = (7, 8)


def draw(file, scene, number, random):
    """Returns the keyword and box of each part. Every other photo has the thing."""
    _, top, bottom, thing = SCENES[scene]
    horizon, left = int(random.integers(16, 30)), int(random.integers(4, 36))
    parts = [(*top, (0, 0, WIDTH, horizon)), (*bottom, (0, horizon, WIDTH, HEIGHT - horizon))]
    parts += [(*thing, (left, horizon - 4, 22, 16))] * (number % 2)
    image = Image.new("RGB", (WIDTH, HEIGHT))
    for _, colour, (x, y, width, height) in parts:
        shade = tuple(int(each) for each in colour + random.integers(-8, 9, 3))
        ImageDraw.Draw(image).rectangle((x, y, x + width - 1, y + height - 1), shade)
    grain = random.integers(-2, 3, (HEIGHT // 2, WIDTH // 2, 1)).repeat(2, 0).repeat(2, 1) * 6
    file.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray((np.asarray(image) + grain).clip(0, 255).astype(np.uint8)).save(file)
    return [(word, box) for word, _, box in parts]


def draw_photos():
    random = np.random.default_rng(1)
    lines, images, boxes = ["image,keywords,split"], [], []
    classes = [word for _, *parts in SCENES.values() for word, _ in parts]
    for scene, (count, *_) in SCENES.items():
        for number in range(1, count + 1):
            path = f"{scene}/{number:02}.{'jpg' if number == 4 else 'png'}"
            parts = draw(PHOTOS / path, scene, number, random)
            words = [word for word, _ in parts] + EXTRA_KEYWORDS.get(path, "").split()
            written = "" if number in UNLABELLED else ";".join(words)
            lines.append(f"{path},{written},{'train' if number <= 4 else 'test'}")
            image = len(images) + 1
            images.append({"id": image, "file_name": path, "width": WIDTH, "height": HEIGHT})
            boxes += [
                {"image_id": image, "category_id": classes.index(word) + 1, "bbox": box}
                for word, box in parts
            ]
        for number in (1, 2):
            draw(RELEASE_1 / "new" / f"{scene}-{number}.png", scene, number, random)
    draw(PHOTOS / DELETED, "forest", 1, random)
    (PHOTOS / "labels.csv").write_text("\n".join(lines) + "\n")
    outlines = {
        "images": images,
        "categories": [{"id": number, "name": name} for number, name in enumerate(classes, 1)],
        "annotations": [{"id": number, **box} for number, box in enumerate(boxes, 1)],
    }
    (PHOTOS / "outlines.json").write_text(json.dumps(outlines) + "\n")


def answering(workspace, edits, paths, confirmed=(), rejected=()):
    photos = [photo for photo in workspace.collection.photos if photo.path in paths]
    assert len(photos) == len(paths)
    return edits.with_tags(edits.labelling.tags.record(photos, confirmed, rejected))


def finished(workspace, project, edits, previous=None):
    """With the bases and the annotator, as the window leaves a project."""
    settings = project.settings
    found = discovering.discover(workspace, settings, Progress())
    return replace(
        project,
        edits=edits,
        roster=follow(previous, found, edits.cherished),
        training=annotating.training_set(workspace, settings, edits.labelling, Progress()),
    ).recording(settings, discovering.scores(workspace, found, Progress()))


def archive():
    """Something in every part. One photo is deleted after it was tagged and the bases fitted."""
    settings = Settings(terms=24, rank=3, repeats=2)
    workspace, project = open_workspace(Project(PHOTOS, settings=settings), Progress())
    edits = project.edits.renaming(
        {"trees": ("Tree",), "ocean": ("sea",), "brick wall": ("brick", "wall"), "untitled": ()}
    )
    for paths, confirmed, rejected in (
        (["street/01.png", "street/02.png", "street/07.png"], ["Places|Japan", "東京"], []),
        (["beach/01.png", "beach/03.png"], ["Côte d'Azur", "McDonald's"], []),
        (["forest/02.png"], ["Paris, Texas", "=1+1", "a;b"], []),
        (["beach/05.png"], [], ["boat"]),
        (["forest/08.png"], [], ["grass"]),
        ([DELETED], ["Größe", "deer"], ["Tree"]),
    ):
        edits = answering(workspace, edits, paths, confirmed, rejected)

    wide = follow(None, discovering.discover(workspace, replace(settings, rank=6), Progress()), ())
    narrow = follow(wide, discovering.discover(workspace, settings, Progress()), ())
    edits = edits.naming(narrow.identities[0], "Forêt <b>&").naming(
        narrow.identities[1], "Out of sight"
    )
    edits = edits.hiding(narrow.identities[1], True).naming(narrow.vanished[0], "Absent")
    project = finished(workspace, project, edits, wide)
    assert project.roster.absent

    (RELEASE_1 / "deleted").mkdir()
    (PHOTOS / DELETED).rename(RELEASE_1 / "deleted" / Path(DELETED).name)
    workspace, project = open_workspace(project, Progress())
    project, cells = finished(workspace, replace(project, runs=()), edits, project.roster), {}
    for changes in (
        {"method": "nmfsc", "discovery": "nmfsc", "rank": 4, "sparseness": 0.6, "neighbours": 2}
        | {"sparseness_h": 0.4, "solver": "hoyer", "projection": "nnls", "weighting": "tfidf"},
        {"method": "kcca", "variant": "printed", "tau": 0.5, "kernel": "rbf", "words": "truth"}
        | {"discovery": "plsa", "segmentations": "single", "split": "folder", "min_count": 2},
        {"method": "mmr", "cost": 2.0, "threshold": 0.3, "rarity": 0.5, "seed": 7, "terms": 16},
    ):
        tried = replace(settings, **changes)
        result, fresh = comparing.score_run(workspace, tried, edits.labelling, {}, Progress())
        project, cells = project.recording(tried, {"e_ns": result.mean.e_ns}), cells | fresh
    found = project.roster.discovery
    asked = fingerprint(fingerprint(workspace.digests), advising.advice_inputs(settings))
    findings = {
        "rank advice": {asked: advising.rank_advice(workspace, settings, Progress()).to_json()},
        "stability": {
            "bases": fingerprint(found.bases.W),
            "values": advising.stability(workspace, settings, found, Progress()).tolist(),
        },
        "grid": ["2:6:2", "0.5,0.8"],
    }
    return replace(project, cells=cells, findings=findings)


def corner():
    """Only the beach is tagged, so that the annotator has counter-examples."""
    project = Project(PHOTOS, reading=ReadOptions(sources=()), settings=Settings(terms=24, rank=3))
    workspace, project = open_workspace(project, Progress())
    beach = [photo.path for photo in workspace.collection.photos if photo.folder == "beach"]
    edits = answering(workspace, project.edits, beach, ["Seaside"])
    project = finished(workspace, project, answering(workspace, edits, beach[::2], ["boat"]))
    assert project.training.words[-1] == ""
    return project


def sparse():
    """The one rank and sparseness of release 1 serve both the bases and the annotator."""
    settings = Settings(terms=24, rank=4, sparseness=0.6, method="nmfsc", neighbours=2, repeats=2)
    reading = ReadOptions(labels=PHOTOS / "labels.csv", folder_keywords=True)
    workspace, project = open_workspace(Project(PHOTOS, (), reading, settings), Progress())
    return finished(workspace, project, project.edits.naming(0, "First"))


def hierarchies(scratch):
    """Answers and renames about keywords that the sidecars hold as paths."""
    workspace, project = open_workspace(Project(write_photos(scratch / "photos")), Progress())
    edits = project.edits.renaming({"kitty": ("cat",), "secret": (), "Trips": ("travel",)})
    for path, confirmed, rejected in (
        ("02.png", [], ["Kyoto"]),
        ("03.png", ["Kyoto", "Japan", "garden"], ["Places"]),
        ("05.png", [], ["Paris"]),
        ("08.png", ["Kyoto"], ["cat"]),
        ("09.png", [], ["Art|Noh"]),
        ("04.jpg", [], ["lake,tree"]),
    ):
        edits = answering(workspace, edits, [path], confirmed, rejected)
    project = replace(project, edits=edits)
    with (scratch / "hierarchies.nmfx").open("wb") as stream:
        write_project(stream, project, scratch / "hierarchies.nmfx", "release-1-hierarchies")
    save(project, "hierarchies")
    answered = {
        "folder": keywords_of(run_json("inspect", scratch / "photos")),
        "keywords": keywords_of(run_json("inspect", scratch / "hierarchies.nmfx")),
    }
    (RELEASE_1 / "hierarchies.json").write_text(json.dumps(answered, indent=1) + "\n")


def save(project, name):
    folder = NOWHERE / PHOTOS.name
    labels = project.reading.labels and folder / project.reading.labels.name
    moved = replace(project, folder=folder, reading=replace(project.reading, labels=labels))
    with (RELEASE_1 / f"{name}.nmfx").open("wb") as stream:
        write_project(stream, moved, NOWHERE / f"{name}.nmfx", f"release-1-{name}")


def answers(name, runs, scratch):
    project = RELEASE_1 / f"{name}.nmfx"
    scratch.mkdir()
    alone = shutil.copy(project, scratch)
    tagging = ("annotate", RELEASE_1 / "new", "--model", alone, "--out", scratch / "new.csv")
    tagged = run_json(*tagging)
    found = run_json("discover", project, "--out", scratch / "bases")
    table = scratch / "keywords.csv"
    run_json("export", project, "--format", "csv", "--suggestions", "none", "--out", table)
    compared = [
        run_json("compare", project, "--a", "run=1", "--b", f"run={number}")
        for number in range(2, runs + 1)
    ]
    return {
        "keywords": keywords_of(run_json("inspect", project)),
        "discover": {"settings": found["settings"], "bases": found["bases"]},
        "annotate --model": {"settings": tagged["settings"], "images": tagged["images"]},
        "annotate --model --threshold 0.5": run_json(*tagging, "--threshold", 0.5)["images"],
        "export csv": rows_of(table),
        "runs": [each["a"] for each in compared[:1]] + [each["b"] for each in compared],
    }


def main():
    shutil.rmtree(RELEASE_1, ignore_errors=True)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["NMFEXPLORER_CACHE"] = f"{scratch}/cache"
        os.environ["NMFEXPLORER_HOME"] = f"{scratch}/home"
        draw_photos()
        (RELEASE_1 / ".gitattributes").write_text("* -text\n")
        for make in (archive, corner, sparse):
            project, name = make(), make.__name__
            save(project, name)
            answered = answers(name, len(project.runs), Path(scratch, name))
            text = json.dumps(answered, indent=1, ensure_ascii=False)
            (RELEASE_1 / f"{name}.json").write_text(text + "\n", encoding="utf-8")
        hierarchies(Path(scratch))


if __name__ == "__main__":
    main()
