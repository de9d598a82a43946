"""The cost of a save after one new tag, and of relinking, in a very large project.

python -m tests.benchmarks.saving [PHOTOS]

With release 1 on the path, `python -P tests/benchmarks/saving.py --release-1` times its save.
"""

import os
import sys
import tempfile
import threading
import time
from dataclasses import replace
from pathlib import Path

import numpy as np

from nmfexplorer.collection.model import Photo


def timed(label, work):
    """Also reports the longest that another thread, such as the window's, had to wait."""
    results, stall = [], 0
    worker = threading.Thread(target=lambda: results.append(work()))
    start, busy = time.perf_counter(), time.process_time()
    worker.start()
    while worker.is_alive():
        before = time.perf_counter()
        time.sleep(0.002)
        stall = max(stall, time.perf_counter() - before)
    seconds, busy = time.perf_counter() - start, time.process_time() - busy
    print(f"{label:36} {seconds:6.2f} s ({busy:.2f} s of processor), longest stall {stall:.3f} s")
    return results[0]


def invented_photos(count, seed):
    random = np.random.default_rng(seed)
    paths = (f"2024/album {n // 500}/IMG_{seed}{n:06}.jpg" for n in range(count))
    return [Photo(path, Path(path), 600, 400, random.bytes(16).hex()) for path in paths]


def invented_keywords(count):
    """Nearly every photo has another set of them, which is the costly case."""
    numbers = np.random.default_rng(0).integers(500, size=(count, 3)).tolist()
    return [tuple(f"word {number}" for number in row) for row in numbers]


def release_1(count, path):
    from nmfexplorer.curation.tags import Tags
    from nmfexplorer.workspace.project import Project
    from nmfexplorer.workspace.project_file import ProjectFile

    photos, keywords = invented_photos(count, 0), invented_keywords(count)
    pairs = zip(photos, keywords, strict=True)
    tags = Tags.from_json({p.digest: {"confirmed": list(k), "rejected": []} for p, k in pairs})
    project, file = Project(path.parent), ProjectFile(path, None)
    for photo in photos[:3]:
        changed = replace(project, edits=project.edits.with_tags(tags.confirm([photo], ["new"])))
        timed("Save after one tag", lambda changed=changed: file.save(changed))


def present(count, path):
    from nmfexplorer.collection.model import Collection
    from nmfexplorer.formats.images.signature import SIGNATURE
    from nmfexplorer.keywords.tags import Tags
    from nmfexplorer.project.archive import read_project
    from nmfexplorer.project.file import ProjectFile, save_new
    from nmfexplorer.project.model import Project
    from nmfexplorer.project.pictures import index_pictures
    from nmfexplorer.runtime.progress import Progress
    from nmfexplorer.session.files.loader import merged_with

    def signed(seed):
        """The same pictures for every seed, with other noise."""
        signatures = np.zeros(count, SIGNATURE)
        signatures["size"] = 600, 400
        blocks = np.random.default_rng(0).integers(30, 220, (count, 6, 6), np.uint8)
        noise = np.random.default_rng(seed).integers(5, size=(count, 12, 12), dtype=np.uint8) == 0
        signatures["blocks"], signatures["brightness"] = blocks, blocks.repeat(2, 1).repeat(2, 2)
        signatures["brightness"] += noise * np.uint8(seed > 0)
        pairs = zip(invented_photos(count, seed), signatures, strict=True)
        return [replace(photo, signature=signature.tobytes()) for photo, signature in pairs]

    def relinked(project, photos):
        answered = {digest for digest, _ in project.edits.labelling.tags}
        pictures = index_pictures(project.pictures, photos, answered, set(), Progress())
        return merged_with(project, Collection(path.parent, tuple(photos)), pictures, Progress())

    photos, keywords = signed(0), invented_keywords(count)
    tags = {p.key: Tags(k, k) for p, k in zip(photos, keywords, strict=True)}
    project = relinked(Project(path.parent), photos)
    project = replace(project, edits=project.edits.with_tags(tags))
    timed("First save, with a backup", lambda: save_new(project, path))
    project, _ = timed("Read", lambda: read_project(path))
    project = timed("Relink, nothing changed", lambda: relinked(project, photos))
    file = ProjectFile(path, project)
    for photo in photos[:4]:
        project = replace(project, edits=project.edits.tagging([photo], ["new"]))
        timed("Save after one tag", lambda project=project: file.save(project))
    print(f"The file holds {path.stat().st_size / 1e6:.0f} MB")
    photos = [replace(new, path=old.path) for new, old in zip(signed(1), photos, strict=True)]
    project = timed("Relink, all re-saved", lambda: relinked(project, photos))
    print(f"{sum(p.key in project.edits.labelling.tags for p in photos):,} were recognised")


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        os.environ["NMFEXPLORER_HOME"] = folder
        measure = release_1 if "--release-1" in sys.argv else present
        measure(int(next(filter(str.isdigit, sys.argv), 200_000)), Path(folder, "large.nmfx"))
