import re
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from nmfexplorer.features.descriptors import Extractor
from nmfexplorer.features.index import index_photos
from nmfexplorer.features.settings import FEATURE_TYPES, FeatureSettings
from nmfexplorer.features.summaries import summarise
from nmfexplorer.features.vocabulary import Vocabulary, learn_vocabulary
from nmfexplorer.plugins import Descriptors, FeatureType, Summary, on_grid
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress

MANUAL = Path(__file__).parents[2] / "docs/reference/methods/features.md"
GOOD = on_grid(np.ones((2, 3, 4)))


@pytest.fixture
def uninstall(tmp_path, monkeypatch):
    """Installs the manual's example as pip would, and removes it when called."""
    (source,) = re.findall(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)
    (tmp_path / "grey_levels.py").write_text(source)
    info = tmp_path / "grey_levels-1.0.dist-info"
    info.mkdir()
    (info / "METADATA").write_text("Metadata-Version: 2.1\nName: grey-levels\nVersion: 1.0\n")
    (info / "entry_points.txt").write_text("[nmfexplorer.features]\ngrey = grey_levels:FEATURE\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(FEATURE_TYPES, "_loaded", None)  # as in a new process

    def remove():
        sys.path.remove(str(tmp_path))
        FEATURE_TYPES._loaded = None

    yield remove
    sys.modules.pop("grey_levels", None)


def build(photos, **parameters):
    settings = FeatureSettings("grey-levels", 8, **parameters)
    return index_photos(photos, learn_vocabulary(photos, settings, Progress()), Progress())


def test_an_installed_type_gets_its_parameter(photos, uninstall):
    fine, coarse = build(photos), build(photos, cell=16)
    assert fine.counts.sum() / coarse.counts.sum() == pytest.approx(4, rel=0.1)
    assert summarise(coarse, Progress()).shape == (len(photos), 8)
    with pytest.raises(InputError, match="cell must be a whole number"):
        build(photos, cell=0)


def test_a_saved_vocabulary_describes_new_photos_the_same_way(photos, uninstall, empty_cache):
    index = build(photos, cell=16)
    arrays = index.vocabulary.to_arrays()
    empty_cache()
    again = index_photos(photos, Vocabulary.from_arrays(arrays), Progress())
    assert again.key == index.key and (again.counts != index.counts).nnz == 0
    assert Vocabulary.from_arrays(index.vocabulary.centres).key != index.vocabulary.key
    uninstall()
    with pytest.raises(InputError, match="no feature type 'grey-levels'"):
        Vocabulary.from_arrays(arrays)


def test_descriptors_of_another_length_than_the_terms_are_refused(photos, uninstall):
    vocabulary = Vocabulary.from_arrays({"grey-levels": np.zeros((3, 5))})
    with pytest.raises(InputError, match=r"grey-levels failed.*length 1, and its terms 5"):
        index_photos(photos, vocabulary, Progress())


@pytest.mark.parametrize(
    ("result", "cause"),
    [
        (GOOD.values, "returned ndarray"),
        (replace(GOOD, values=GOOD.values.tolist()), "values must be an array"),
        (replace(GOOD, values=GOOD.values * np.nan), "finite"),
        (replace(GOOD, values=GOOD.values * 1e6), "float16 can hold"),
        (replace(GOOD, values=GOOD.values[:, 0]), r"shape \(n, d\)"),
        (replace(GOOD, sizes=GOOD.sizes[1:]), "6 sizes"),
        (replace(GOOD, positions=GOOD.positions * 320), "fractions"),
        (replace(GOOD, grid=(2, 2)), "does not hold 6"),
        (Descriptors(np.zeros((0, 2)), np.zeros(0), np.zeros(0)), r"shape \(n, d\)"),
    ],
)
def test_malformed_descriptors_name_their_source(photos, result, cause):
    extractor = Extractor(FeatureType("faulty", "Faulty", "", lambda _: result), {}, {})
    with pytest.raises(InputError, match=f"faulty failed on {photos[0].path}: .*{cause}"):
        extractor.describe(photos[0])


@pytest.mark.parametrize(
    ("compute", "cause"), [(lambda _: np.ones(2), "3 finite"), (lambda _: 1 / 0, "ZeroDivision")]
)
def test_a_faulty_summary_names_its_source(photos, compute, cause):
    kind = FeatureType("short", "Short", "", lambda _: GOOD, summary=Summary(3, compute))
    with pytest.raises(InputError, match=f"short failed.*{cause}"):
        Extractor(kind, {}, {}).vector(photos[0])
