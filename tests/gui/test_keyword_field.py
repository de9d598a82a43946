import pytest

from nmfexplorer.gui.kit.keyword_field import KeywordField


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("草地，天空", ("草地", "天空")),
        ("東京、桜, sky", ("東京", "桜", "sky")),
        ("巴黎，法国；天空", ("巴黎，法国", "天空")),
    ],
)
def test_the_commas_of_any_keyboard_separate_keywords(qtbot, typed, expected):
    field = KeywordField("Keywords", "Type keywords")
    qtbot.addWidget(field)
    field.insert(typed)
    assert field.words() == expected
