from dataclasses import replace

from hypothesis import given
from hypothesis import strategies as st

from nmfexplorer.keywords.keyword import distinct
from nmfexplorer.keywords.tag_map import TagMap
from nmfexplorer.keywords.tags import Tags
from nmfexplorer.project.edits import Edits
from tests.support.tagging import photo

words = st.lists(st.sampled_from(["x", "X", " x ", "y", "z|w", "Z | W"]), max_size=3)
answers = st.lists(st.tuples(words, words), max_size=6)
renames = st.dictionaries(st.sampled_from(["x", "y", "z|w"]), words.map(distinct))


def key(word):
    return word.lower().replace(" ", "")


def keys(listed):
    assert len(set(map(key, listed))) == len(listed), "a keyword is listed twice"
    return set(map(key, listed))


def answered(read, steps):
    tags = Tags(distinct(read))
    for yes, no in steps:
        tags = tags.answered(yes, no)
    return tags


def test_confirming_adds_to_the_files_keywords_and_keeps_their_spelling():
    assert answered(["Sky"], [(["lake", " sky ", ""], [])]).keywords == ("Sky", "lake")


def test_an_answered_suggestion_is_no_longer_one():
    lake = replace(photo("a"), suggestions=("sky", "car", "tree"))
    (applied,) = Edits().tagging([lake], ["Sky"], ["car"]).labelling.applied([lake])
    assert (applied.keywords, applied.suggestions) == (("Sky",), ("tree",))


@given(words, answers)
def test_the_last_answer_stands(read, steps):
    said = {}
    for yes, no in steps:
        said |= dict.fromkeys(map(key, no), False) | dict.fromkeys(map(key, yes), True)
    tags = answered(read, steps)
    assert keys(tags.confirmed) == {word for word in said if said[word]}
    assert keys(tags.rejected) == {word for word in said if not said[word]}
    assert keys(tags.keywords) == {w for w in {*map(key, read), *said} if said.get(w, True)}


@given(words, answers, renames)
def test_renaming_maps_each_keyword_once_and_a_yes_outranks_a_no(read, steps, changes):
    def mapped(listed):
        return {key(new) for word in listed for new in changes.get(key(word), [word])}

    before = answered(read, steps)
    after = before.renaming(1, changes)
    assert keys(after.keywords) == mapped(before.keywords)
    assert keys(after.confirmed) == mapped(before.confirmed)
    assert keys(after.rejected) >= mapped(before.rejected) - keys(after.keywords)
    assert keys(after.removed) >= keys(before.keywords) - keys(after.keywords)
    assert not keys(after.removed) & keys(after.keywords)


@given(words, answers, renames, words, words)
def test_a_patch_and_its_inverse_lead_exactly_between_two_versions(read, steps, changes, yes, no):
    before = answered(read, steps)
    for after in (before.renaming(1, changes), before.answered(yes, no)):
        patch = before.patch_to(after)
        assert before.patched(patch) == after and after.patched(patch.inverse()) == before


def test_undoing_a_rename_revives_nothing_that_was_removed_under_its_new_name():
    before = answered(["tree", "sky"], [])
    after = before.renaming(1, {"tree": ("oak",)})
    later = after.answered(["lake"], ["oak"])
    assert later.patched(after.patch_to(before)).keywords == ("sky", "lake")
    assert later.restoring("tree").keywords == ("sky", "lake")


def test_restoring_follows_later_renames_and_spares_what_was_merged_with_it():
    tags = answered(["tree", "trees", "sky"], []).renaming(
        1, dict.fromkeys(["tree", "trees"], ("oak",))
    )
    tags = tags.renaming(2, {"oak": ("elm",)})
    assert set(tags.restoring("tree").keywords) == {"elm", "sky", "tree"}
    assert set(tags.restoring("tree").restoring("trees").keywords) == {"sky", "tree", "trees"}
    assert set(tags.restoring("oak").keywords) == {"oak", "sky"}


def test_a_map_knows_what_differs_from_any_other():
    a, b, sky = ("1", "a.jpg"), ("2", "b.jpg"), answered(["sky"], [])
    first = TagMap({a: sky})
    second = first.updated({b: sky})
    assert first.updated({a: sky}) is first and b not in first
    assert second.updated({a: None}).changed_since(first) == {a, b}
    assert TagMap({a: sky}).changed_since(second) == {b}
