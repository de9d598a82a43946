"""A text file of tags beside each photo, as kohya's trainers and booru downloaders keep them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from nmfexplorer.formats.files import File, Problem
from nmfexplorer.formats.labels.cells import are_sentences, are_spaced_lists, separator_of, words_in
from nmfexplorer.formats.labels.context import ReadContext
from nmfexplorer.formats.labels.label_set import Evidence, LabelEntry, LabelSet
from nmfexplorer.formats.labels.names import same_place
from nmfexplorer.formats.labels.registry import LabelFormat
from nmfexplorer.formats.labels.table_layout import says_keywords
from nmfexplorer.keywords.keyword import distinct

_TAG_FOLDER = re.compile(r"(tag|caption|keyword|te?xt|label)s?([-_ ].*)?", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?[\d.]+(e[-+]?\d+)?", re.IGNORECASE)
_DATA = re.compile(r"""\s*(\{|<[?\w])|.*://|(?s:.*)^\s*\w[\w ]*(: | ?= ?)\w|(?s:.*)\0""", re.M)
_WEIGHTED = re.compile(r"\(+(.+?):\d*\.?\d+\)+")  # a prompt's emphasis
_SEPARATED = re.compile(r"\w[;|\t]|\w [;|] ")  # not the tags `;)` and `:|`
_SENTENCE_WORDS = 7


def read_all(files: Sequence[File], context: ReadContext) -> Iterator[LabelSet]:
    groups: dict[str, dict[File, str]] = defaultdict(dict)
    for file in context.each([f for f in files if _is_beside_photo(f, context)], "Reading tags"):
        with context.reading(file):
            text = "\n".join(context.read_text(file).replace("|||", ",").splitlines()).strip()
            if text and not _is_data(text):
                groups[file.suffix][file] = text
    for suffix, texts in groups.items():
        spaced = _are_spaced(list(texts.values()))
        captions = [file for file, text in texts.items() if not spaced and are_sentences([text])]
        if 2 * len(captions) > len(texts):
            context.pass_over(list(texts), "sentences are captions, not lists of keywords")
            continue
        context.pass_over(captions, "sentences are captions, not lists of keywords")
        for file in captions:
            del texts[file]
        source = _source(suffix, texts, spaced)
        source.evidence = _evidence(source.entries, context)
        yield source


def _evidence(entries: list[LabelEntry], context: ReadContext) -> Evidence:
    """Tell a training set, in which most photos have a list of tags, from notes on a few."""
    if context.explicit or all(says_keywords(e.file.folder + e.file.suffix) for e in entries):
        return Evidence.STATED
    paths = (path for entry in entries for path in context.names.find(entry.names[0]).paths)
    folders = {path.rpartition("/")[0] for path in paths}
    photos = sum(len(context.names.in_folder(folder)) for folder in folders)
    lists = sum(len(entry.words) > 1 for entry in entries)
    is_training_set = 2 * len(entries) >= photos and 2 * lists >= len(entries)
    return Evidence.FORM if is_training_set else Evidence.NONE


def _source(suffix: str, texts: dict[File, str], spaced: bool) -> LabelSet:
    name = "tag-files" if suffix == ".txt" else f"tag-files ({suffix})"
    source = LabelSet(name, f"A {suffix} file of tags for each photo")
    if spaced:
        source.warnings.append(f"The tags in the {suffix} files were split at spaces.")
    for file, text in texts.items():
        # Commas come first here, since `;)` and `:|` are tags.
        separator = " " if spaced else "," if "," in text else separator_of([text])
        tags = distinct(map(_plain, words_in(text, separator)))
        kept = tuple(tag for tag in tags if len(tag.split()) < _SENTENCE_WORDS)
        if kept != tags:
            source.problems.append(Problem(file.path, "a sentence among its tags was left out"))
        source.entries.append(LabelEntry((file.path[: -len(suffix)],), file, keywords=kept))
    return source


def _is_beside_photo(file: File, context: ReadContext) -> bool:
    name = file.path[: -len(file.suffix)]
    paths = context.names.find(name).paths
    if context.explicit or any(map(_TAG_FOLDER.fullmatch, file.folder.split("/"))):
        return bool(paths)
    return any(same_place(path, name) for path in paths)


def _is_data(text: str) -> bool:
    """Whether it holds coordinates, settings, markup or an address."""
    tokens = re.findall(r"[^\s,;]+", text[:2000])
    numbers = sum(bool(_NUMBER.fullmatch(token)) for token in tokens)
    return 2 * numbers > len(tokens) or bool(_DATA.match(text[:2000]))


def _are_spaced(texts: list[str]) -> bool:
    """Boorus put spaces between tags, and underscores inside them."""
    if any(mark in text for text in texts for mark in ",\n"):
        return False
    if 2 * sum(bool(_SEPARATED.search(text)) for text in texts) > len(texts):
        return False
    underscored = sum("_" in text and " " in text for text in texts)
    return 2 * underscored > len(texts) or (are_spaced_lists(texts) and not are_sentences(texts))


def _plain(tag: str) -> str:
    weighted = _WEIGHTED.fullmatch(tag.strip())
    return re.sub(r"\\([()])", r"\1", weighted[1] if weighted else tag)


TAG_FILES = LabelFormat(
    "tag-files",
    "tag files",
    "A text file beside each photo, with tags between commas or on lines.",
    patterns=("*.txt", "*.caption", "*.tags"),
    read_all=read_all,
    generic=True,
)
