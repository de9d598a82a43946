"""A collection of four kinds of scene, of which only one has been tagged."""

import numpy as np
import pytest

from nmfexplorer.annotation.settings import Decision
from nmfexplorer.project.edits import Labelling
from nmfexplorer.project.settings import Settings
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.keywords import annotation
from nmfexplorer.session.keywords.annotation import AnnotationInputs
from nmfexplorer.session.keywords.explanations import Case, explanation
from nmfexplorer.session.workspace import Workspace
from tests.support.collections import read
from tests.support.tagging import tinted_folder

UNTAGGED = [n for n in range(48) if n % 4 or n >= 40]
LABELLING = Labelling()
INPUTS = AnnotationInputs.of(Settings(), LABELLING)


@pytest.fixture(scope="module")
def workspace(tmp_path_factory):
    folder = tinted_folder(
        tmp_path_factory.mktemp("corner"), ["red", "blue", "green", "white"] * 12
    )
    lines = [f"{number:02}.png,red" for number in range(0, 40, 4)]
    (folder / "labels.csv").write_text("\n".join(["image,keywords", *lines]))
    return Workspace(read(folder))


def predicted(workspace, settings, progress):
    inputs = AnnotationInputs.of(settings, LABELLING)
    found = annotation.predictions(workspace, inputs, settings.decision, False, None, progress)
    return {photo: words for photo, (_, words) in zip(UNTAGGED, found, strict=True) if words}


def test_outliers_get_no_suggestion(workspace):
    warnings = []
    found = predicted(workspace, Settings(), Progress(on_warning=warnings.append))
    assert list(found) == [40, 44] and "36 photos are unlike" in warnings[0]
    assert [photo for photo, ((_, chance),) in found.items() if chance > 0.3] == [40, 44]
    suggestions = annotation.suggestions(workspace, INPUTS, Decision(), True, Progress())
    assert np.flatnonzero(suggestions.offered).tolist() == [40, 44]
    assert found[40] == [("red", suggestions.confidences[40, 0])]


@pytest.mark.parametrize("options", [{"words": 1}, {"method": "vsm"}])
def test_a_number_of_words_and_the_papers_methods_still_tag_every_photo(workspace, options):
    found = predicted(workspace, Settings().with_options(options), Progress())
    assert [[word for word, _ in words] for words in found.values()] == [["red"]] * len(UNTAGGED)


def test_an_explanation_leans_on_the_right_photos(workspace):
    found = explanation(workspace, Case(INPUTS, Decision(), None, 40, "red"), Progress())
    sources = {part.photo for part in found.breakdowns[1].parts if part.title == "Has it"}
    assert sources and not sources & {*UNTAGGED}
