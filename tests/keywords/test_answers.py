from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from nmfexplorer.keywords.answers import NO_ANSWER, Answers
from nmfexplorer.project.edits import Labelling
from tests.support.tagging import photo

words = st.lists(st.sampled_from(["x", "X", " x ", "y", "z|w", "Z | W"]), max_size=3)
steps = st.lists(st.tuples(st.lists(st.sampled_from("abc")), words, words), max_size=8)


def key(word):
    return word.lower().replace(" ", "")


def verdicts(answers):
    """(digest, keyword) → whether it was confirmed."""
    found = [
        ((digest, key(word)), yes)
        for digest, answer in answers.items()
        for yes, listed in ((True, answer.confirmed), (False, answer.rejected))
        for word in listed
    ]
    assert len(found) == len(dict(found)), "a keyword is listed twice"
    return dict(found)


def recorded(steps):
    answers = Answers()
    for step in steps:
        answers = answers.record(*step)
    return answers


def test_confirming_adds_to_the_files_keywords_and_leaves_the_old_value_alone():
    before = Answers()
    after = before.record(["a"], ["lake", " sky ", ""])
    assert after.of("a").applied(("Sky",)) == ("Sky", "lake")
    assert before.of("a").applied(("Sky",)) == ("Sky",)


def test_removing_a_keyword_of_the_file_is_a_rejection():
    answer = Answers().record(["a"], rejected=["sky"]).of("a")
    assert (answer.applied(("Sky", "lake")), answer.rejected) == (("lake",), ("sky",))


def test_answers_follow_a_renamed_photo():
    labelling = Labelling(Answers().record(["a"], ["lake"]))
    assert labelling.keywords(replace(photo("a"), path="moved/new.jpg")) == ("lake",)


def test_an_answered_suggestion_is_no_longer_one():
    lake = replace(photo("a"), suggestions=("sky", "car", "tree"))
    (applied,) = Labelling(Answers().record(["a"], ["Sky"], ["car"])).applied([lake])
    assert (applied.keywords, applied.suggestions) == (("Sky",), ("tree",))


def test_renames_reach_the_answers():
    answers = Answers().record(["a"], ["tree", "typo"], ["trees", "auto"])
    renamed = answers.renamed({"tree": ("trees",), "typo": (), "auto": ("car",)})
    assert renamed["a"] == (("trees",), ("car",))


@given(steps)
def test_the_last_answer_stands_and_earlier_versions_never_change(steps):
    versions = [(Answers(), {})]
    for digests, yes, no in steps:
        answers, expected = versions[-1]
        given = {key(word): False for word in no} | {key(word): True for word in yes}
        expected = expected | {(d, word): fits for d in digests for word, fits in given.items()}
        after = answers.record(digests, yes, no)
        assert (after is answers) == (expected == versions[-1][1])
        versions.append((after, expected))
    for answers, expected in versions:
        assert verdicts(answers) == expected
        assert set(answers) == {digest for digest, _ in expected}
        assert Answers({**answers, "blank": NO_ANSWER}) == answers


@given(steps, st.dictionaries(st.sampled_from(["x", "y", "z|w"]), words.map(tuple)))
def test_renaming_maps_each_answer_once_and_a_yes_outranks_a_no(steps, renames):
    answers, expected = recorded(steps), {}
    for (digest, word), fits in verdicts(answers).items():
        for new in map(key, renames.get(word, [word])):
            expected[digest, new] = fits or expected.get((digest, new), False)
    renamed = answers.renamed(renames)
    assert verdicts(renamed) == expected
    assert set(renamed) == {digest for digest, _ in expected}
