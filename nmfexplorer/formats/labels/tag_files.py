"""A text file of tags beside each photo, as kohya's trainers and booru downloaders keep them."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence

from nmfexplorer.formats.files import File, Problem
from nmfexplorer.formats.labels.cells import are_sentences
from nmfexplorer.formats.labels.context import Content, ReadContext
from nmfexplorer.formats.labels.label_set import KeywordEvidence, LabelEntry, LabelSet
from nmfexplorer.formats.labels.lists import ListSplitter, are_spaced_lists, has_separator
from nmfexplorer.formats.labels.names import same_place
from nmfexplorer.formats.labels.registry import LabelFormat
from nmfexplorer.formats.labels.table_layout import says_keywords
from nmfexplorer.keywords.keyword import distinct

_TAG_FOLDER = re.compile(r"(tag|caption|keyword|te?xt|label)s?([-_ ].*)?", re.IGNORECASE)
_NUMBER = re.compile(r"[-+]?[\d.]+(e[-+]?\d+)?", re.IGNORECASE)
_DOCUMENT = re.compile(r"""\s*(\{\s*["'}\\]|<[?\w])|.*://|(?s:.*)\0""")
_SETTING = re.compile(r"\s*\w[\w ]*(: | ?= ?)\S")
_KOHYA_SEPARATOR = re.compile(r"\|\|\||;;;")  # those of its manual, for fixed and for linked tags
_WILDCARD = re.compile(r"\{([^{}|]*\|[^{}]*)\}")
_WINK = re.compile(r"(?<![^\s,]);(?=[^\s,]{1,2}(?![^\s,]))")  # the tags `;)` and `;d`
_EMPHASIS = re.compile(r"\(+(.+?):\d*\.?\d+\)+|[({\[]+(\w[^(){}\[\]]*)[)}\]]+")
_SENTENCE_WORDS = 7
_MAX_ALTERNATIVES = 20
_JUDGED_LENGTH = 2000


def read_all(files: Sequence[File], context: ReadContext) -> Iterator[LabelSet]:
    """Yield a set for each extension."""
    groups: dict[str, dict[File, str]] = defaultdict(dict)
    worded = (file for file in files if context.may_hold(file, Content.TEXT, Content.TABLE))
    beside = [file for file in worded if _is_beside_photo(file, context)]
    for file in context.each(beside, "Reading tags"):
        with context.reading(file):
            text = "\n".join(context.read_text(file).splitlines()).strip()
            if text and not _is_data(text[:_JUDGED_LENGTH]):
                groups[file.suffix][file] = _without_prompt_syntax(text)
    for suffix, texts in groups.items():
        spaced = _spaced_files(texts)
        captions = [
            f
            for f, text in texts.items()
            if f not in spaced and are_sentences([text[:_JUDGED_LENGTH]])
        ]
        if 2 * len(captions) > len(texts):
            captions = list(texts)  # the rest are short captions
        context.pass_over(captions, "sentences are captions, not lists of keywords")
        for file in captions:
            del texts[file]
        if texts:
            source = _source(suffix, texts, spaced)
            source.evidence = _evidence(source.entries, context)
            yield source


def _source(suffix: str, texts: dict[File, str], spaced: set[File]) -> LabelSet:
    name = "tag-files" if suffix == ".txt" else f"tag-files ({suffix})"
    source = LabelSet(name, f"A {suffix} file of tags for each photo")
    lists = {
        file: text.replace(" ", "\n") if file in spaced else text for file, text in texts.items()
    }
    splitter = ListSplitter(lists.values(), semicolons_first=False)
    for file, text in lists.items():
        tags = distinct(map(_plain, splitter.split(text, file.path)))
        kept = tuple(tag for tag in tags if len(tag.split()) < _SENTENCE_WORDS)
        if kept != tags:
            source.problems.append(Problem(file.path, "a sentence among its tags was left out"))
        source.entries.append(LabelEntry((file.path[: -len(suffix)],), file, keywords=kept))
    source.warnings += splitter.warnings()
    if spaced:
        first = min(file.path for file in spaced)
        source.warnings.append(
            f"The tags in {len(spaced):,} file(s), such as {first}, were split at spaces."
        )
    return source


def _evidence(entries: list[LabelEntry], context: ReadContext) -> KeywordEvidence:
    """Tell a training set, in which most photos have a list of tags, from notes on a few."""
    if context.explicit or all(says_keywords(e.file.folder + e.file.suffix) for e in entries):
        return KeywordEvidence.STATED
    paths = (path for entry in entries for path in context.names.find(entry.names[0]).paths)
    folders = {path.rpartition("/")[0] for path in paths}
    photos = sum(len(context.names.in_folder(folder)) for folder in folders)
    lists = sum(len(entry.words) > 1 for entry in entries)
    is_training_set = 2 * len(entries) >= photos and 2 * lists >= len(entries)
    return KeywordEvidence.FORM if is_training_set else KeywordEvidence.NONE


def _is_beside_photo(file: File, context: ReadContext) -> bool:
    name = file.path[: -len(file.suffix)]
    paths = context.names.find(name).paths
    if context.explicit or any(map(_TAG_FOLDER.fullmatch, file.folder.split("/"))):
        return bool(paths)
    return any(same_place(path, name) for path in paths)


def _is_data(text: str) -> bool:
    """Return whether the text holds coordinates, settings, markup or an address."""
    tokens = re.findall(r"[^\s,;]+", text)
    numbers = sum(bool(_NUMBER.fullmatch(token)) for token in tokens)
    # One tag like `rating: general` is no setting, but a file or a line of them is.
    runs = [re.split("[,\n]", text), *(line.split(",") for line in text.split("\n") if "," in line)]
    has_settings = any(
        2 * sum(bool(_SETTING.match(item)) for item in run) > len(run) for run in runs
    )
    return 2 * numbers > len(tokens) or has_settings or bool(_DOCUMENT.match(text))


def _without_prompt_syntax(text: str) -> str:
    """Return a plain list, with a line for each alternative of wildcards like `{oak|elm} tree`."""
    text = _WINK.sub(r"\\;", _KOHYA_SEPARATOR.sub(",", text))
    parts = _WILDCARD.split(text)  # the text around the wildcards, and between it their content
    options = [part.split("|") if at % 2 else [part] for at, part in enumerate(parts)]
    count = min(max(map(len, options)), _MAX_ALTERNATIVES)
    return "\n".join("".join(each[n % len(each)] for each in options) for n in range(count))


def _spaced_files(texts: dict[File, str]) -> set[File]:
    """Return the files that have spaces between tags, as boorus do, and underscores inside them."""
    plain = {file: text for file, text in texts.items() if " " in text and not has_separator(text)}
    underscored = {file for file, text in plain.items() if "_" in text}
    everything = list(texts.values())
    if 2 * len(underscored) > len(texts) or (
        are_spaced_lists(everything) and not are_sentences(everything)
    ):
        return set(plain)
    return {file for file in underscored if 2 * plain[file].count("_") > plain[file].count(" ")}


def _plain(tag: str) -> str:
    emphasised = _EMPHASIS.fullmatch(tag.strip())
    return re.sub(r"\\([()])", r"\1", emphasised[1] or emphasised[2] if emphasised else tag)


TAG_FILES = LabelFormat(
    "tag-files",
    "tag files",
    "A text file beside each photo, with tags between commas or on lines.",
    patterns=("*.txt", "*.caption", "*.tags"),
    read_all=read_all,
    generic=True,
)
