"""The label formats, and offering each file to those that may know it."""

import fnmatch
import functools
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass

from nmfexplorer.formats.files import File, LabelError
from nmfexplorer.formats.labels.context import Content, ReadContext, why_unreadable
from nmfexplorer.formats.labels.label_set import MAIN_TABLE, LabelEntry, LabelKind, LabelSet
from nmfexplorer.formats.labels.sniffing import sniff
from nmfexplorer.keywords.keyword import SEPARATOR
from nmfexplorer.runtime.limits import MAX_NESTING
from nmfexplorer.runtime.registry import Part, Registry


@dataclass(frozen=True, eq=False)
class LabelFormat(Part):
    """A kind of file that holds keywords or outlines.

    Parameters
    ----------
    name, title, description
        As for every part.
    patterns
        The names of the files to try, such as `("*.json",)`, in any letter case.
    read
        `read(file, context)` yields the file's `LabelSet`s, and nothing if the file turns out to
        be in another format. It raises `LabelError` for a faulty file.
    read_all
        In place of `read`, for a format that gains from having all its files at once.
    generic
        It fits many kinds of file, and so is tried only on those that no other format knows.
    tabular
        It reads tables, and so is not tried on text whose first lines do not mention the photos.

    Examples
    --------
    >>> def read(file, context):
    ...     words = tuple(context.read_text(file).split())
    ...     entry = LabelEntry((file.path.removesuffix(".tags"),), file, keywords=words)
    ...     yield LabelSet("tags", "A .tags file beside each photo", entries=[entry])
    >>> TAGS = LabelFormat("tags", "Tag files", "One a photo.", patterns=("*.tags",), read=read)
    """

    _: KW_ONLY
    patterns: tuple[str, ...]
    read: Callable[[File, ReadContext], Iterable[LabelSet]] | None = None
    read_all: Callable[[Sequence[File], ReadContext], Iterable[LabelSet]] | None = None
    generic: bool = False
    tabular: bool = False

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.patterns or not _are_texts(self.patterns):
            raise TypeError('patterns must be a tuple of text, such as ("*.json",)')
        if (self.read is None) == (self.read_all is None):
            raise TypeError("a label format needs either read or read_all")

    def accepts(self, file: File) -> bool:
        return bool(self._file_name.match(file.name))

    @functools.cached_property
    def _file_name(self) -> re.Pattern[str]:
        return re.compile("|".join(map(fnmatch.translate, self.patterns)), re.IGNORECASE)


LABEL_FORMATS = Registry(
    "label format", LabelFormat, "nmfexplorer.formats.labels", "nmfexplorer.label_formats"
)


def read_label_files(files: Sequence[File], context: ReadContext) -> list[LabelSet]:
    """The label sets that any format finds in `files`. Faults are recorded in `context`."""
    context.contents.update(sniff(files, context))
    formats = list(LABEL_FORMATS.values())
    by_file = sorted((each for each in formats if each.read), key=lambda each: each.generic)
    label_sets = _read_together(files, [each for each in formats if not each.generic], context)
    candidates = {file: found for file in files if (found := _formats_for(file, by_file, context))}
    for file in context.each(list(candidates), "Reading labels"):
        label_sets += _read_file(file, candidates[file], context)
    rest = [file for file in files if file.path not in context.recognised]
    label_sets += _read_together(rest, [each for each in formats if each.generic], context)
    return [each for each in label_sets if _drop_too_deep(each, context)]


def _formats_for(
    file: File, formats: Sequence[LabelFormat], context: ReadContext
) -> list[LabelFormat]:
    """Return the formats that are worth trying on the file."""
    content = context.contents.get(file.path, Content.TABLE)
    chosen = file.path.lower() == MAIN_TABLE or (context.explicit and content is Content.TEXT)
    is_table = chosen or content is Content.TABLE
    return [each for each in formats if (is_table or not each.tabular) and each.accepts(file)]


def _read_together(
    files: Sequence[File], formats: Sequence[LabelFormat], context: ReadContext
) -> list[LabelSet]:
    label_sets = []
    for each in formats:
        if each.read_all and (accepted := list(filter(each.accepts, files))):
            try:
                label_sets += list(_checked(each.read_all(accepted, context)))
            except Exception as error:
                context.refuse(accepted[0], _reason(error, each))
    for label_set in label_sets:
        context.recognised.update(entry.file.path for entry in label_set.entries)
        context.recognised.update(problem.path for problem in label_set.problems)
    return label_sets


def _drop_too_deep(label_set: LabelSet, context: ReadContext) -> bool:
    """Refuse the files that have a keyword past the limit. False if that empties the set."""
    lines = {
        entry.file: entry.line
        for entry in label_set.entries
        if any(word.count(SEPARATOR) >= MAX_NESTING for word in entry.keywords or ())
    }
    reason = f"a keyword has more than the limit of {MAX_NESTING} levels; shorten it"
    for file, line in lines.items():
        context.refuse(file, str(LabelError(reason, line)))
    if lines:
        label_set.entries = [entry for entry in label_set.entries if entry.file not in lines]
    return not lines or bool(label_set.entries)


def _read_file(file: File, formats: Sequence[LabelFormat], context: ReadContext) -> list[LabelSet]:
    """Try every format, so that one which fails never costs the labels that another can read."""
    label_sets: list[LabelSet] = []
    reasons = []
    known = file.path in context.recognised
    for each in formats:
        if each.read and not (each.generic and known):
            try:
                label_sets += list(_checked(each.read(file, context)))
                known |= not each.generic and (bool(label_sets) or file.path in context.recognised)
            except Exception as error:
                reasons.append(_reason(error, each))
    context.forget_documents()
    if label_sets:
        context.recognised.add(file.path)
    if reasons and label_sets:
        context.warnings.append(f"{file.path} was read, but in another format {reasons[0]}.")
    elif reasons:
        context.refuse(file, "; or ".join(dict.fromkeys(reasons)))
    return label_sets


def _reason(error: Exception, label_format: LabelFormat) -> str:
    return why_unreadable(error, f"the reader of {label_format.title}")


def _checked(label_sets: Iterable[LabelSet]) -> Iterator[LabelSet]:
    """Catch a plug-in's mistakes while it is still known whose they are."""
    for label_set in label_sets:
        if not isinstance(label_set, LabelSet) or not isinstance(label_set.kind, LabelKind):
            raise RuntimeError("it must yield instances of LabelSet, each with a LabelKind")
        if not _are_texts((label_set.name, label_set.description)):
            raise RuntimeError("the name and description of a LabelSet must be text")
        if not all(map(_is_entry, label_set.entries)):
            raise RuntimeError("each LabelEntry needs its file, and tuples of names and keywords")
        yield label_set


def _is_entry(entry: object) -> bool:
    return (
        isinstance(entry, LabelEntry)
        and isinstance(entry.file, File)
        and bool(entry.names)
        and all(map(_are_texts, (entry.names, entry.keywords or (), entry.suggestions)))
    )


def _are_texts(values: object) -> bool:
    return isinstance(values, tuple | list) and all(isinstance(value, str) for value in values)
