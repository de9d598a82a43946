import numpy as np
import pytest
from PIL import Image

import nmfexplorer
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.reading.own_features import with_features


def write_photos(folder, keywords, paths, pictures):
    for path, picture in zip(paths, pictures, strict=True):
        (folder / path).parent.mkdir(exist_ok=True)
        pixels = np.random.default_rng(picture).integers(0, 256, (8, 8, 3), np.uint8)
        Image.fromarray(pixels).save(folder / path)
    lines = (f"{path},{words}" for path, words in zip(paths, keywords, strict=True))
    (folder / "labels.csv").write_text("\n".join(["image,keywords", *lines]))


def test_a_doubled_collection_with_keywords_by_lot_scores_as_chance(tmp_path):
    random, pictures = np.random.default_rng(0), np.arange(80) // 2
    words = np.array([";".join(random.permutation(list("abcdefghij"))[:2]) for _ in range(40)])
    write_photos(tmp_path, words[pictures], [f"{n:02}.png" for n in range(80)], pictures)
    features = random.random((40, 30))[pictures]
    assert abs(nmfexplorer.evaluate(tmp_path, features=features)[0]["e_ns"]) < 0.1
    with pytest.warns(UserWarning, match="have a copy or near-copy"):
        assert nmfexplorer.evaluate(tmp_path, features=features, split="random")[0]["e_ns"] > 0.3


@pytest.mark.parametrize("by_album", [True, False])
def test_both_scores_are_given_where_folders_flatter(tmp_path, recwarn, by_album):
    albums, words = np.arange(80) // 20, np.arange(80) % 2
    paths = [f"{album}/{n:02}.png" for n, album in enumerate(albums)]
    write_photos(tmp_path, np.array(["cat", "dog"])[words], paths, range(80))
    looks = np.eye(8)[2 * albums * by_album + words] + np.random.default_rng(0).random((80, 8)) / 9
    scored = nmfexplorer.evaluate(tmp_path, features=looks, repeats=3)
    assert scored[0]["e_ns"] > 0.9
    assert [row["e_ns"] < 0.5 for row in scored.by_folder] == [True] * by_album
    assert any("folders held out" in str(each.message) for each in recwarn) == by_album


def test_copies_do_not_make_suggestions_sure_of_keywords_given_by_lot(tmp_path):
    random, pictures = np.random.default_rng(0), np.arange(120) // 2
    words = random.choice(list("abcd"), 60)
    write_photos(tmp_path, words[pictures], [f"{n:03}.png" for n in range(120)], pictures)
    results = nmfexplorer.open_collection(tmp_path)._session.results
    results = with_features(
        results, {"features": random.random((60, 30))[pictures]}, "annotation", Progress()
    )
    found = results.keywords.suggestions()(Progress())
    on_own_keyword = found.confidences[found.labels.confirmed]
    assert on_own_keyword.mean() < 0.35 and found.confidences.max() < 0.8
