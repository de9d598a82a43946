"""Search, the map and the review queue in large collections: `python -m tests.benchmarks.browsing`.

Weights and keywords are synthetic, and all photos share a few files. Times are CPU seconds.
"""

import os
import tempfile
import time
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import numpy as np
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from nmfexplorer.annotation.model import Prediction
from nmfexplorer.annotation.suggestions.prediction import Suggestions
from nmfexplorer.annotation.suggestions.review import NEIGHBOURS, informative_photos
from nmfexplorer.features.graph import build_graph, centred
from nmfexplorer.gui.kit.pictures import PixmapCache
from nmfexplorer.gui.views.collection.photo_map import PhotoMap
from nmfexplorer.keywords.matrix import LabelMatrix
from nmfexplorer.project.edits import Edits, Labelling
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.search.catalogue import Catalogue
from nmfexplorer.search.layout import lay_out
from nmfexplorer.search.matching import Matcher
from nmfexplorer.search.query import Query
from tests.support.collections import read, synthetic_folder

RANDOM = np.random.default_rng(0)


@contextmanager
def timed(what, repeats=1):
    start = time.process_time()
    yield
    print(f"  {what:36}{(time.process_time() - start) / repeats:7.3f}")


def clustered(count, width):
    scenes = RANDOM.gamma(0.3, size=(40, width)).astype(np.float32)
    return scenes[RANDOM.integers(40, size=count)] + RANDOM.random((count, width), np.float32) / 2


def many_photos(originals, count):
    words = RANDOM.integers(200, size=(count, 4)).tolist()
    return [
        replace(
            originals[n % len(originals)],
            path=f"{n // 500}/IMG_{n}.jpg",
            digest=f"{n:032x}",
            keywords=tuple(f"word {word}" for word in words[n]) * (n % 2),
        )
        for n in range(count)
    ]


def searching(photos):
    labels = LabelMatrix.of([photo.keywords for photo in photos])
    chances = RANDOM.random(labels.confirmed.shape, np.float32) ** 40
    prediction = Prediction(chances > 0.5, chances, chances, None)
    suggestions = Suggestions(labels, prediction, np.full(len(photos), -1))
    with timed("Tag every photo"):
        Edits().tagging(photos, ["new"])
    with timed("Index the keywords"):
        catalogue = Catalogue(photos, Labelling().answer, suggestions)
    with timed("Search"):
        Matcher(catalogue, {}).match(Query("word 7, -word 8, img_1")).best_first()
    with timed("First search of suggestions"):
        Matcher(catalogue, {}).match(Query("?word 7")).best_first()
    looks = centred(clustered(len(photos), 512))
    with timed("Find each photo's neighbours"):
        graph = build_graph(looks, NEIGHBOURS, Progress())
    with timed("Order the review queue"):
        informative_photos(suggestions, graph)


def mapping(application, originals, photos):
    with timed("Lay out the map"):
        cells = lay_out(clustered(len(photos), 35).T, Progress())
    pictures = PixmapCache(application)
    chart = PhotoMap(pictures, [originals[n % len(originals)] for n in range(len(photos))])
    chart.resize(820, 520)
    chart.set_photos(cells, np.arange(len(photos)))
    chart.grab()
    while pictures.busy:
        application.processEvents()
    with timed("Zoom and draw the map", 12):
        for _ in range(12):
            chart.zoom(1.15)
            chart.grab()
    with timed("Lasso"):
        QTest.mousePress(chart, Qt.MouseButton.LeftButton, pos=QPoint(9, 9))
        for corner in (QPoint(800, 9), QPoint(400, 500)):
            QTest.mouseMove(chart, corner)
        QTest.mouseRelease(chart, Qt.MouseButton.LeftButton, pos=corner)
    pictures.close()


def main():
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    application = QApplication([])
    lay_out(clustered(20, 35).T, Progress())  # compiles
    with tempfile.TemporaryDirectory() as folder:
        originals = read(synthetic_folder(Path(folder), 12)).photos
        for count in (5_000, 50_000):
            print(f"{count:,} photos")
            photos = many_photos(originals, count)
            searching(photos)
            mapping(application, originals, photos)


if __name__ == "__main__":
    main()
