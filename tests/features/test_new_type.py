import re
from pathlib import Path

from nmfexplorer.features import settings, types
from nmfexplorer.features.index import index_photos
from nmfexplorer.features.summaries import summarise
from nmfexplorer.features.vocabulary import learn_vocabulary
from nmfexplorer.runtime.progress import Progress

MANUAL = Path(__file__).parents[2] / "docs/methods/features.md"


def test_the_manuals_one_file_feature_type_works(photos, tmp_path, monkeypatch):
    (source,) = re.findall(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL)
    (tmp_path / "grey_levels.py").write_text(source)
    monkeypatch.setattr(types, "__path__", [*types.__path__, str(tmp_path)])
    monkeypatch.setattr(settings, "FEATURES", (*settings.FEATURES, "grey-levels"))
    vocabulary = learn_vocabulary(photos, settings.FeatureSettings("grey-levels"), Progress())
    index = index_photos(photos, vocabulary, Progress())
    assert summarise(index, Progress()).shape == (len(photos), 32)
