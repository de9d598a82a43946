from nmfexplorer.keywords.everyday import Kind, built_in, concepts, everyday_words, kinds_of
from nmfexplorer.runtime.paths import bundled


def test_the_built_in_list_has_each_word_once_and_no_headings():
    lines = (bundled("resources") / "everyday-words.txt").read_text("utf-8").splitlines()
    assert list(concepts()) == [line.strip("\t[]()") for line in lines if line[:1] not in "#="]
    assert 1000 <= len(everyday_words()) <= 2000 and "animal" not in everyday_words()


def test_words_have_kinds_and_parents():
    kinds = [concepts()[word].kind for word in ("dog", "grass", "tennis")]
    assert kinds == [Kind.THING, Kind.STUFF, Kind.SCENE]
    assert {"dog", "swan"} < {*kinds_of("Animals")} and not kinds_of("Gran")
    assert [built_in(w) for w in ("Nature|Trees", "people", "glasses")] == [
        "tree",
        "person",
        "glasses",
    ]
