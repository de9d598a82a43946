"""The keywords that one photo has in a project, and the ways in which they are edited."""

from collections.abc import Iterable
from typing import NamedTuple

from nmfexplorer.keywords.answers import Answer
from nmfexplorer.keywords.keyword import (
    Keyword,
    Renames,
    among,
    apply_edits,
    distinct,
    fold,
    without,
)
from nmfexplorer.keywords.patch import Patch
from nmfexplorer.keywords.renaming import Renamed, RenameLog, edits_in, present_names


class Conflict(NamedTuple):
    """A keyword that the user and another program have changed in different ways."""

    keyword: Keyword  # as the project has it
    renamed_from: str = ""  # if the project renamed it, ...
    replaced_by: tuple[str, ...] = ()  # ... while the file has these in its place


class Tags(NamedTuple):
    """One photo's keywords, with what the user has said and done about them."""

    keywords: tuple[Keyword, ...] = ()
    confirmed: tuple[Keyword, ...] = ()  # those that were given, and not merely read from a file
    rejected: tuple[Keyword, ...] = ()
    renamed: RenameLog = ()
    conflicts: tuple[Conflict, ...] = ()  # the file's version holds until these are decided

    @property
    def answer(self) -> Answer:
        return Answer(self.confirmed, self.rejected)

    @property
    def removed(self) -> tuple[Keyword, ...]:
        """The keywords that were rejected, renamed or dropped, and have not come back."""
        old_names = (each.old for each in self.renamed)
        return without(distinct([*self.rejected, *old_names]), self.keywords)

    def answered(self, confirmed: Iterable[str] = (), rejected: Iterable[str] = ()) -> "Tags":
        """Confirm and reject keywords, which also settles any conflict about them."""
        given = Answer().updated(confirmed, rejected)
        settled = set(map(fold, given.confirmed + given.rejected))
        # A keyword that is confirmed under its new name no longer depends on the old one.
        vouched = among(given.confirmed, self.keywords)
        return Tags(
            given.applied(self.keywords),
            *self.answer.updated(*given),
            tuple(each._replace(new=without(each.new, vouched)) for each in self.renamed),
            tuple(each for each in self.conflicts if each.keyword.key not in settled),
        )

    def without(self, words: tuple[Keyword, ...]) -> "Tags":
        """Remove keywords without rejecting them."""
        return self._replace(
            keywords=without(self.keywords, words), confirmed=without(self.confirmed, words)
        )

    def renaming(self, order: int, renames: Renames) -> "Tags":
        """Rename, merge, split or drop keywords. Where a yes meets a no, the yes stands."""
        changing = among(self.keywords, renames)
        if not changing and not among(self.rejected, renames):
            return self
        staying, keywords = without(self.keywords, changing), apply_edits(self.keywords, renames)
        records = (
            Renamed(order, old, without(distinct(renames[old.key]), staying), old in self.confirmed)
            for old in changing
        )
        # A rejection keeps its old name too, since the files may still hold that.
        rejected = distinct(self.rejected + apply_edits(self.rejected, renames))
        return Tags(
            keywords,
            apply_edits(self.confirmed, renames),
            without(rejected, keywords),
            (*self.renamed, *records),
            tuple(
                conflict._replace(keyword=word)
                for conflict in self.conflicts
                for word in apply_edits([conflict.keyword], renames)
            ),
        )

    def adding(self, words: tuple[Keyword, ...], log: RenameLog) -> "Tags":
        """Add keywords as they were read from a file, renamed as the project's `log` says."""
        new = Tags(words)
        for order, renames in edits_in(log):
            new = new.renaming(order, renames)
        records = (each._replace(new=without(each.new, self.keywords)) for each in new.renamed)
        return self._replace(
            keywords=distinct(self.keywords + without(new.keywords, self.rejected)),
            renamed=(*self.renamed, *records),
        )

    def ordered(self, words: Iterable[Keyword]) -> "Tags":
        """Put these keywords first, in this order."""
        own = {word.key: word for word in self.keywords}
        first = (own[word.key] for word in words if word.key in own)
        return self._replace(keywords=distinct([*first, *self.keywords]))

    def resting_on(self, old: Iterable[str], held: Iterable[str]) -> tuple[Keyword, ...]:
        """Return the keywords that are new names for `old` ones, and not for any that is `held`."""
        held = distinct(held)
        # A word that came back stands for itself or, once renamed again, for its latest new name.
        latest = {each.old.key: each for each in self.renamed}
        records = (latest[word.key] for word in without(held, self.confirmed) if word.key in latest)
        supported = held + present_names(self.renamed, records)
        return without(among(self.keywords, self.present_names(old)), supported)

    def restoring(self, word: str) -> "Tags":
        """Take back the renames of a keyword, unless its new name has been removed since."""
        tags = self
        for record in (each for each in reversed(self.renamed) if each.old.key == fold(word)):
            others = tuple(each for each in tags.renamed if each != record)
            names = present_names(others, [record])
            tags = tags._replace(renamed=others)
            if names and not among(names, tags.keywords):
                continue
            merged_with = (each for each in others if each.order == record.order)
            tags = tags.without(without(names, present_names(others, merged_with)))
            if record.was_confirmed:
                tags = tags.answered([record.old])
            elif not among([record.old], tags.rejected):
                tags = tags._replace(keywords=distinct([*tags.keywords, record.old]))
        return tags

    def deciding(self, conflict: Conflict, for_project: bool) -> "Tags":
        """Settle a conflict. Until now the file's version has held."""
        word = [conflict.keyword]
        if not for_project:
            return self._replace(conflicts=tuple(c for c in self.conflicts if c != conflict))
        return self.answered((), word) if among(word, self.keywords) else self.answered(word)

    def describe(self, conflict: Conflict) -> tuple[str, str]:
        """Say what was done in the project, and what in the file."""
        word = f"“{conflict.keyword}”"
        if conflict.renamed_from:
            others = ", ".join(conflict.replaced_by)
            there = f"replaced it by “{others}”" if others else "removed it"
            return f"renamed “{conflict.renamed_from}” to {word}", there
        if among([conflict.keyword], self.keywords):
            return f"rejected {word}", "added it"
        return f"confirmed {word}", "removed it"

    def patch_to(self, other: "Tags") -> Patch:
        return Patch.between(self._asdict(), other._asdict())

    def patched(self, patch: Patch) -> "Tags":
        """Make the changes of a patch, which may have been taken between other versions."""
        tags = self._replace(**patch.applied(self._asdict()))
        for name, _, record in patch.removed:
            # Undoing a rename must not revive a keyword that was since removed under its new name.
            if name == "renamed" and record.new and not among(record.new, self.keywords):
                tags = tags.without(without((record.old,), self.keywords))
        tags = tags.without(tuple(word for name, _, word in patch.added if name == "rejected"))
        return tags._replace(
            confirmed=among(tags.confirmed, tags.keywords),
            rejected=without(tags.rejected, tags.keywords),
        )

    def present_names(self, old: Iterable[str]) -> tuple[Keyword, ...]:
        """Return what these keywords have been renamed to on this photo."""
        keys = set(map(fold, old))
        return present_names(self.renamed, (each for each in self.renamed if each.old.key in keys))
