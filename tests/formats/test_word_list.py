import openpyxl
import pytest

from nmfexplorer.formats.word_list import read_word_list
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.progress import Progress

WORDS = ("café crème", "Places|Japan", "#sunset", "red, white and blue", "forêt d'été")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_list_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    file = tmp_path / "words.txt"
    lines = ["", *(f"\t{word} " for word in WORDS), "", "CAFÉ CRÈME"]
    file.write_bytes(newline.join(lines).encode(encoding))
    assert read_word_list(file, Progress()) == WORDS


def test_a_column_of_a_spreadsheet_is_a_list(tmp_path):
    book = openpyxl.Workbook()
    for word in WORDS:
        book.active.append([word])
    book.save(tmp_path / "words.xlsx")
    (tmp_path / "words.csv").write_text("".join(f'"{word}",\n' for word in WORDS), "utf-8")
    assert read_word_list(tmp_path / "words.xlsx", Progress()) == WORDS
    assert read_word_list(tmp_path / "words.csv", Progress()) == WORDS


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("words.txt", None, "missing"),
        ("words.txt", " \n\n", "no words"),
        ("words.txt", "cat, dog, cow\n", "all on one line"),
        ("words.txt", "cat\ndog\t12\n", "line 2: it has more than one column"),
        ("words.csv", "cat,3\ndog,12\n", "line 1: it has more than one column"),
        ("words.rtf", "{\\rtf1\\ansi cat\\\ndog}", "not plain text"),
        ("words.txt", "cat\n" + "a|" * 101, "line 2: it is too long"),
        ("words.txt", "\n".join(map(str, range(20_001))), "limit of 20,000"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_what_is_not_a_list_is_refused_with_the_cause(tmp_path, name, content, cause):
    if content is not None:
        (tmp_path / name).write_text(content)
    with pytest.raises(InputError, match=f"{name}: .*{cause}"):
        read_word_list(tmp_path / name, Progress())


def test_a_given_encoding_is_used_in_place_of_a_guess(tmp_path):
    (tmp_path / "words.txt").write_text("łąka\nřeka", "cp1250")
    assert read_word_list(tmp_path / "words.txt", Progress(), "cp1250") == ("łąka", "řeka")


def test_the_keyword_list_of_a_photo_manager_keeps_its_levels(tmp_path):
    lines = ["[Nature]", "\tgrass", "\t\t{lawn}", "\ttree", "\t\toak", "\tsky", "", "barn"]
    (tmp_path / "words.txt").write_text("\n".join(lines))
    expected = ("Nature|grass", "Nature|tree", "Nature|tree|oak", "Nature|sky", "barn")
    assert read_word_list(tmp_path / "words.txt", Progress()) == expected
