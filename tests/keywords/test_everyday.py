from nmfexplorer.keywords.everyday import everyday_words
from nmfexplorer.runtime.paths import bundled


def test_the_built_in_list_has_each_word_once_and_no_headings():
    lines = (bundled("resources") / "everyday-words.txt").read_text("utf-8").splitlines()
    assert list(everyday_words()) == [line for line in lines if line and line[0] != "#"]
    assert 1000 <= len(everyday_words()) <= 2000
