"""Telling which keywords are spelt according to a guessed encoding."""

from collections.abc import Iterable
from dataclasses import dataclass

from nmfexplorer.collection.model import Photo
from nmfexplorer.formats.labels.label_set import LabelEntry, LabelKind
from nmfexplorer.formats.labels.names import legible
from nmfexplorer.formats.text import TextDecoder
from nmfexplorer.keywords.keyword import Keyword, fold, without


@dataclass(frozen=True)
class SpellingGuesses:
    """What was guessed while a collection was read."""

    decoder: TextDecoder
    aliases_guessed: bool
    class_lists: str  # the folded text of the legends and lists of classes that were guessed at

    def in_entry(self, entry: LabelEntry, kind: LabelKind, photo: Photo) -> list[str]:
        """Return the words of the entry that rest on a guess."""
        words = [word for word in entry.words if not word.isascii()]
        if not words or self.decoder.is_guessed(entry.file.path):
            return words
        if kind is LabelKind.FOLDERS:
            names = photo.folder.split("/")
            return [legible(name) for name in names if legible(name) != name]
        if kind in (LabelKind.EMBEDDED, LabelKind.SIDECARS):
            return []  # IPTC is judged word by word, as `Photo.legacy_keywords`
        return [word for word in words if fold(word) in self.class_lists]

    def from_aliases(self, written: Iterable[str], words: tuple[Keyword, ...]) -> list[Keyword]:
        """Return the `words` that a guessed table of aliases put in place of those `written`."""
        replacements = without(words, written) if self.aliases_guessed else ()
        return [word for word in replacements if not word.isascii()]
