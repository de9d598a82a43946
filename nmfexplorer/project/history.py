"""The one history of a project: the user's edits, and the changes that other programs made.

A step holds what changed and not the state, so it can be undone after later changes to the same
photo, after the folder has been read again, and after a restart.
"""

import functools
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from datetime import datetime

from nmfexplorer.keywords.patch import Patch
from nmfexplorer.keywords.tag_map import FileKey
from nmfexplorer.keywords.tags import Tags
from nmfexplorer.project.edits import Edits

_STEPS_KEPT = 500


def _now() -> datetime:
    return datetime.now().astimezone()


@dataclass(frozen=True, eq=False)
class Step:
    description: str
    tags: Mapping[FileKey, Patch]
    edits: Patch = field(default_factory=Patch)  # of `Edits.lists`
    outside: bool = False  # made by another program or window, so Undo passes over it
    time: datetime = field(default_factory=_now)

    @classmethod
    def between(
        cls, description: str, before: Edits, after: Edits, as_read: Callable[[FileKey], Tags]
    ) -> "Step":
        """Return the step between two edits. `as_read` gives the tags of an unedited photo."""
        old, new = before.labelling.tags, after.labelling.tags
        pairs = (
            (file, old.find(file) or as_read(file), new.find(file) or as_read(file))
            for file in new.changed_since(old)
        )
        return cls(description, patches(pairs), Patch.between(before.lists(), after.lists()))

    def __bool__(self) -> bool:
        return bool(self.tags or self.edits)

    def inverse(self) -> "Step":
        invert = functools.cache(Patch.inverse)
        tags = {file: invert(patch) for file, patch in self.tags.items()}
        return replace(self, tags=tags, edits=self.edits.inverse())

    def applied(self, edits: Edits, as_read: Callable[[FileKey], Tags]) -> Edits:
        """Make this step's changes to other edits."""
        tags, patched = edits.labelling.tags, functools.cache(Tags.patched)
        changes = {
            file: patched(tags.find(file) or as_read(file), patch)
            for file, patch in self.tags.items()
        }
        # Photos that were read after a rename have had it too, though the step does not list them.
        undone = {record[:2] for name, _, record in self.edits.removed if name == "renamed"}
        for file, own in tags.items() if undone else ():
            if file not in changes:
                words = (each.old for each in own.renamed if each[:2] in undone)
                changes[file] = functools.reduce(Tags.restoring, words, own)
        return edits.with_tags(changes).patched(self.edits)


@dataclass(frozen=True, eq=False)
class History:
    """The steps that were made, and those that can be redone. In both, the latest is last."""

    done: tuple[Step, ...] = ()
    undone: tuple[Step, ...] = ()

    @property
    def to_undo(self) -> Step | None:
        return next((step for step in reversed(self.done) if not step.outside), None)

    @property
    def to_redo(self) -> Step | None:
        return self.undone[-1] if self.undone else None

    def adding(self, step: Step) -> "History":
        return History((*self.done, step)[-_STEPS_KEPT:]) if step else self

    def undoing(self, step: Step) -> "History":
        return History(tuple(each for each in self.done if each is not step), (*self.undone, step))

    def redoing(self) -> "History":
        return History((*self.done, self.undone[-1]), self.undone[:-1])

    def moved(self, moves: Mapping[FileKey, FileKey]) -> "History":
        """Follow the photos that were renamed or saved again."""

        def move(step: Step) -> Step:
            if moves.keys().isdisjoint(step.tags.keys()):
                return step
            return replace(step, tags={moves.get(f, f): patch for f, patch in step.tags.items()})

        return History(tuple(map(move, self.done)), tuple(map(move, self.undone)))


def patches(changes: Iterable[tuple[FileKey, Tags, Tags]]) -> dict[FileKey, Patch]:
    """Return the patch for each photo, given its tags before and after."""
    between = functools.cache(Tags.patch_to)
    return {file: between(old, new) for file, old, new in changes if old != new}


def outside_step(description: str, changes: Mapping[FileKey, tuple[Tags, Tags]]) -> Step:
    pairs = ((file, old, new) for file, (old, new) in changes.items())
    return Step(description, patches(pairs), outside=True)
