import json
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.utils import Tags

from nmfexplorer.runtime.errors import InputError
from tests.support.tagging import photo


def test_confirming_adds_to_the_files_keywords_and_leaves_the_old_value_alone():
    lake, before = photo("a", "Sky"), Tags()
    after = before.confirm([lake], ["lake", " sky ", ""])
    assert after.keywords(lake) == ("Sky", "lake")
    assert before.keywords(lake) == ("Sky",)


def test_removing_a_keyword_of_the_file_is_a_rejection():
    lake = photo("a", "Sky", "lake")
    tags = Tags().reject([lake], ["sky"])
    assert (tags.keywords(lake), tags.rejected(lake)) == (("lake",), ("sky",))


def test_answers_follow_a_renamed_photo():
    tags = Tags().confirm([photo("a")], ["lake"])
    assert tags.keywords(replace(photo("a"), path="moved/new.jpg")) == ("lake",)


def test_an_answered_suggestion_is_no_longer_one():
    lake = replace(photo("a"), suggestions=("sky", "car", "tree"))
    (applied,) = Tags().record([lake], ["Sky"], ["car"]).applied([lake])
    assert (applied.keywords, applied.suggestions) == (("Sky",), ("tree",))


def test_vocabulary_edits_reach_the_answers():
    lake = photo("a")
    tags = Tags().record([lake], ["tree", "typo"], ["trees", "auto"])
    tags = tags.edited({"tree": ("trees",), "typo": (), "auto": ("car",)})
    assert tags.answer(lake) == (("trees",), ("car",))


@given(st.lists(st.tuples(st.sampled_from("abc"), st.booleans(), st.sampled_from("xXyz"))))
def test_the_last_answer_stands_and_survives_json(steps):
    tags, expected = Tags(), {}
    for digest, yes, word in steps:
        tags = (tags.confirm if yes else tags.reject)([photo(digest)], [word])
        expected[digest, word.lower()] = yes
    assert Tags.from_json(json.loads(json.dumps(tags.to_json()))) == tags
    found = {
        (digest, word.lower()): yes
        for digest in "abc"
        for yes, words in ((True, tags.keywords), (False, tags.rejected))
        for word in words(photo(digest))
    }
    assert found == expected


@pytest.mark.parametrize("document", [[], {"a": {}}, {"a": {"confirmed": "x", "rejected": []}}])
def test_damaged_json_is_refused(document):
    with pytest.raises(InputError, match="damaged"):
        Tags.from_json(document)
