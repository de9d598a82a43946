"""What the user has made. Each value is frozen, so undo is a list of earlier ones."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace

from nmfexplorer.collection.model import Photo
from nmfexplorer.keywords.answers import Tags
from nmfexplorer.keywords.keyword import apply_edits, fold


@dataclass(frozen=True, eq=False)
class Labelling:
    """The user's changes to the keywords that the files hold.

    Compared by identity, so that it can be part of a stage's key at no cost.
    """

    tags: Tags = field(default_factory=Tags)
    #: Folded keyword as written in the files → what stands for it; () drops it.
    vocabulary: Mapping[str, tuple[str, ...]] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(len(self.tags) or self.vocabulary)

    def keywords(self, photo: Photo) -> tuple[str, ...]:
        return self.tags.keywords(self._renamed(photo))

    def applied(self, photos: Sequence[Photo]) -> tuple[Photo, ...]:
        """The photos with their keywords as they now stand."""
        return self.tags.applied([self._renamed(photo) for photo in photos])

    def renaming(self, changes: Mapping[str, tuple[str, ...]]) -> "Labelling":
        """With keywords, as they now stand, renamed, merged or dropped."""
        changes = {fold(word): words for word, words in changes.items()}
        earlier = {word: apply_edits(words, changes) for word, words in self.vocabulary.items()}
        return Labelling(self.tags.edited(changes), changes | earlier)

    def _renamed(self, photo: Photo) -> Photo:
        if not self.vocabulary:
            return photo
        return replace(
            photo,
            keywords=apply_edits(photo.keywords, self.vocabulary),
            suggestions=apply_edits(photo.suggestions, self.vocabulary),
        )


@dataclass(frozen=True)
class Edits:
    labelling: Labelling = field(default_factory=Labelling)
    #: Both by a basis's identity, which outlasts a refit: see `roster`.
    names: Mapping[int, str] = field(default_factory=dict)
    hidden: frozenset[int] = frozenset()

    @property
    def cherished(self) -> frozenset[int]:
        """The bases that the user has done something to."""
        return self.hidden.union(self.names)

    def with_tags(self, tags: Tags) -> "Edits":
        return replace(self, labelling=replace(self.labelling, tags=tags))

    def renaming(self, changes: Mapping[str, tuple[str, ...]]) -> "Edits":
        return replace(self, labelling=self.labelling.renaming(changes))

    def naming(self, identity: int, name: str) -> "Edits":
        names = {**self.names, identity: name.strip()}
        return replace(self, names={each: text for each, text in names.items() if text})

    def hiding(self, identity: int, hide: bool) -> "Edits":
        return replace(self, hidden=self.hidden | {identity} if hide else self.hidden - {identity})
