"""One open collection. The window, the commands and the Python API all work through it."""

import enum
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

from nmfexplorer.annotation.suggestions.prediction import Suggested, Suggestions
from nmfexplorer.collection.model import ReadOptions
from nmfexplorer.collection.reader import report_problems
from nmfexplorer.keywords.answers import Answer
from nmfexplorer.keywords.keyword import (
    Keyword,
    Renames,
    distinct,
    fold,
    is_within,
    with_descendants,
    without,
)
from nmfexplorer.keywords.overrides import FileKey
from nmfexplorer.project.baseline import Baseline, Record, caught_up
from nmfexplorer.project.edits import Edits, Labelling
from nmfexplorer.project.flat_names import FlatNames
from nmfexplorer.project.journal import Journal, unsaved_records
from nmfexplorer.project.model import Project
from nmfexplorer.project.relinking import Orphan, attach, discard, orphans, relink
from nmfexplorer.project.results import RunScores, TrainingSet
from nmfexplorer.project.settings import REGISTRIES, Settings, Task
from nmfexplorer.project.snapshots import anchored
from nmfexplorer.project.tracking import BasisTracker
from nmfexplorer.runtime.errors import InputError
from nmfexplorer.runtime.limits import MAX_NESTING
from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session import opening
from nmfexplorer.session.history import History, Step
from nmfexplorer.session.results import Results
from nmfexplorer.session.saving import save_once
from nmfexplorer.session.stages import Request
from nmfexplorer.session.steering import Steering
from nmfexplorer.session.wording import checked_list, knows_words, uses_everyday_words
from nmfexplorer.session.workspace import Workspace

_ORPHANS_NAMED = 3

Reread: TypeAlias = tuple[Workspace, Project]


class Change(enum.Flag):
    """What a change to the project touched."""

    RESULTS = 0
    SETTINGS = enum.auto()
    EDITS = enum.auto()


class Session:
    """Holds the project as it now stands, and is the only thing that changes it.

    Use it from one thread. Long work is asked for through `results`, whose requests any thread
    may run. Photos are given by their positions, and bases by their identities.
    """

    def __init__(self, workspace: Workspace, project: Project) -> None:
        self._workspace = workspace
        self.collection = workspace.collection
        self.photos = workspace.collection.photos  # as read: see `keywords`
        self.project = replace(project, edits=anchored(project.edits, project.tracker))
        self.history = History()
        #: The project's settings, but for parts that are not installed.
        self.settings, missing = project.settings.available()
        broken = (problem for each in REGISTRIES.values() for problem in each.problems)
        #: What the user should be told about the project's file and about plug-ins.
        self.opening_notices = [*project.notices, *missing, *broken]
        workspace.cells.update(project.cells)
        workspace.findings.update(project.findings)
        self._revisions: dict[Path, str | None] = {}  # of the files that a script read or wrote
        self._has_file = True  # so that a later session may continue this one
        self._saved_labelling: Labelling | None = self.labelling  # as far as is known
        self._any_keywords = any(photo.original_keywords for photo in self.photos)

    @classmethod
    def open(
        cls,
        path: Path,
        progress: Progress,
        *,
        photos: Path | None = None,
        reading: Mapping[str, Any] | None = None,
        configure: Callable[[Settings], Settings] | None = None,
    ) -> "Session":
        """Open a folder or a project for a script. Nothing is saved unless it is asked for.

        A folder gives a new project, so that no result depends on what was done in the window.

        Parameters
        ----------
        photos
            Where a project's folder has moved to.
        reading
            Fields of `ReadOptions` to override.
        configure
            Changes the settings. It runs first, so that a mistake is refused before the wait.
        """
        stored = opening.load_project(path, photos) if opening.is_project(path) else None
        project = stored.project if stored else Project(path.resolve())
        if reading:
            chosen = {"sources": None, **reading} if "labels" in reading else reading
            if (options := replace(project.reading, **chosen)) != project.reading:
                project = opening.with_reading(project, options)
        if configure:
            project = replace(project, settings=configure(project.settings))
        session = Session(*opening.open_workspace(project, progress))
        session._revisions[path.resolve()] = stored.revision if stored else None
        session._has_file = bool(stored)
        if project.flat_names:  # the file's edits are translated anew at each opening
            session._saved_labelling = None
        return session

    @property
    def results(self) -> Results:
        return Results(self._workspace, self.project, self.settings)

    @property
    def edits(self) -> Edits:
        return self.project.edits

    @property
    def labelling(self) -> Labelling:
        return self.project.edits.labelling

    @property
    def bases_seen(self) -> BasisTracker | None:
        """The bases that the user means by an identity."""
        return self.project.tracker

    @property
    def has_keywords(self) -> bool:
        return self._any_keywords or bool(self.labelling.answers or self.labelling.overrides)

    @property
    def knows_words(self) -> bool:
        """Whether the method and the features can suggest a word that no photo has."""
        features, method = self.settings.features, self.settings.annotation.part
        return method.reads_text and knows_words(self._workspace, features)

    @property
    def uses_everyday_words(self) -> bool:
        return uses_everyday_words(self._workspace, self.labelling)

    @property
    def can_suggest(self) -> bool:
        return self.has_keywords or self.knows_words

    @property
    def notices(self) -> list[str]:
        """Those of the opening, and what other programs did to the keywords, until an export."""
        found, baseline = list(self.opening_notices), self.project.baseline
        if changed := len(baseline.changed if baseline else ()):
            found.append(
                f"Another program has changed the keywords of {changed:,} exported "
                f"photo{'s' * (changed > 1)}. That was taken in, and an export's preview lists it."
            )
        if disputed := sum(len(each.conflicts) for _, each in self.labelling.overrides.items()):
            found.append(
                f"{disputed:,} keyword{'s were' if disputed > 1 else ' was'} changed both here and "
                "by another program. The files' version holds until you decide, when you export."
            )
        return found

    def warnings(self) -> list[str]:
        """The notices, and one about any orphans, for a caller that does not list those."""
        if not (found := self.orphans()):
            return self.notices
        paths = [orphan.path for orphan in found[:_ORPHANS_NAMED] if orphan.path]
        where = f" ({', '.join(paths)}{', …' * (len(found) > len(paths))})" if paths else ""
        return [
            *self.notices,
            f"Your keywords for {len(found):,} photo{'s' * (len(found) > 1)} fit no photo "
            f"here{where}. They are kept: they return with their photos, or can be attached to "
            "others in the window.",
        ]

    def report_problems(self, progress: Progress) -> None:
        """Warn of what could not be read or loaded, for a caller with no list of problems."""
        report_problems(self.collection, progress)
        for notice in self.warnings():
            progress.warn(notice)

    def keywords(self, photo: int) -> tuple[Keyword, ...]:
        """As they now stand: from the files, with the user's changes."""
        return self.labelling.keywords(self.photos[photo])

    @cached_property
    def flat_names(self) -> FlatNames:
        return FlatNames(self.photos)

    def flat_keywords(self, photo: int) -> tuple[Keyword, ...]:
        """As `keywords`, but a path from XMP goes by the bare names that its file lists."""
        return self.flat_names.listed(self.photos[photo], self.labelling)

    def answer(self, photo: int) -> Answer:
        return self.labelling.answer(self.photos[photo])

    def orphans(self) -> list[Orphan]:
        """The answers that fit no photo."""
        return orphans(self.project, self.photos)

    def suggested(
        self,
        photo: int,
        learnt: Suggestions | None,
        *,
        guess: bool = False,
        runners_up: bool = False,
        steady: bool = False,
    ) -> tuple[Suggested, ...]:
        """A photo's open suggestions: any that were `learnt`, then any that a table lists."""
        (current,) = self.labelling.applied([self.photos[photo]])
        if learnt is None:
            return tuple((word, None) for word in without(current.suggestions, current.keywords))
        found = learnt.of(
            photo, current, self.answer(photo), guess=guess, runners_up=runners_up, steady=steady
        )
        never = self.labelling.never_suggested  # which may be newer than what was learnt
        return tuple(each for each in found if not is_within(each[0], never))

    # Settings

    def change(self, name: str, value: object) -> None:
        """Set one option, as a control does. Raises `InputError`."""
        self.set_settings(self.project.settings.adjusted(name, value))

    def set_options(self, options: Mapping[str, Any], task: Task | None = None) -> None:
        self.set_settings(self.project.settings.with_options(options, task))

    def set_settings(self, settings: Settings) -> None:
        if settings != self.project.settings:
            self.settings = settings.available()[0]
            same_words = settings.labels == self.project.settings.labels
            training = self.project.training if same_words else None
            self._keep(Change.SETTINGS, settings=settings, training=training)

    # Edits. Each is one step for Undo.

    def tag(
        self, photos: Iterable[int], add: Sequence[str] = (), remove: Sequence[str] = ()
    ) -> None:
        """Confirm and reject keywords."""
        chosen = [self.photos[photo] for photo in photos]
        count = f"{len(chosen):,} photo{'s' * (len(chosen) != 1)}"
        parts = [f"Add “{', '.join(add)}” to {count}"] * bool(add)
        parts += [f"Remove “{', '.join(remove)}” from {count}"] * bool(remove)
        self.edit("; ".join(parts), self.edits.tagging(chosen, _checked(add), remove))

    def review(
        self, description: str, answers: Iterable[tuple[int, str, bool]], doubted: bool = False
    ) -> None:
        """Record (photo, keyword, whether it fits) for each question.

        A keyword that was `doubted` and fits is not doubted again.
        """
        edits = self.edits
        for photo, word, fits in answers:
            if doubted and fits:
                edits = edits.checking(self.photos[photo], word)
            yes, no = ([word], []) if fits else ([], [word])
            edits = edits.tagging([self.photos[photo]], _checked(yes), no)
        self.edit(description, edits)

    def tag_from_basis(
        self,
        identity: int,
        photos: Iterable[int],
        words: Sequence[str],
        by_hand: Mapping[int, bool] | None = None,
    ) -> None:
        """Tag photos that show a basis, and name it if it has no name.

        `by_hand` holds the user's own yes or no about single photos.
        """
        edits, chosen = self.edits, list(photos)
        for word in _checked(words):  # an earlier "no" about one photo outranks a threshold
            willing = (p for p in chosen if fold(word) not in map(fold, self.answer(p).rejected))
            edits = edits.tagging((self.photos[photo] for photo in willing), [word])
        for photo, fits in (by_hand or {}).items():
            yes, no = (words, ()) if fits else ((), without(distinct(words), self.keywords(photo)))
            edits = edits.tagging([self.photos[photo]], yes, no)
        if identity not in edits.names:
            edits = edits.naming(identity, words[0])
        self.edit(f"Add “{', '.join(words)}” from a basis", edits)

    def rename_keywords(self, renames: Renames) -> None:
        """Rename, merge, split or drop keywords as they now stand, and all those beneath them."""
        if given := {old: new for old, new in renames.items() if tuple(new) != (old,)}:
            what = next(iter(given)) if len(given) == 1 else f"{len(given):,} keywords"
            verb = "Rename" if any(given.values()) else "Drop"
            changes = with_descendants(given, sorted(self.labelling.words(self.photos)))
            _checked(word for new in changes.values() for word in new)
            self.edit(f"{verb} {what}", self.edits.renaming(changes, self.photos))

    def restore_keywords(self, words: Sequence[str]) -> None:
        """Read keywords as the files have them again."""
        self.edit(f"Restore {', '.join(words)}", self.edits.restoring(words))

    def list_words(self, words: Iterable[str], everyday: bool | None = None) -> None:
        """Choose what may be suggested though no photo has it: these, and the built-in words."""
        self.edit("Change the word list", self.edits.listing(checked_list(words), everyday))

    def set_suggested(self, branch: str, allowed: bool) -> None:
        """Choose whether a keyword, and all those beneath it, may be suggested."""
        verb = "Suggest" if allowed else "Never suggest"
        self.edit(f"{verb} {branch}", self.edits.suggesting(Keyword(branch), allowed))

    def attach_orphan(self, orphan: Orphan, photo: int) -> None:
        chosen = self.photos[photo]
        self.edit(f"Attach keywords to {chosen.path}", attach(self.edits, orphan, chosen))

    def discard_orphans(self, unwanted: Sequence[Orphan]) -> None:
        self.edit("Discard keywords of missing photos", discard(self.edits, unwanted))

    def name_basis(self, identity: int, name: str) -> None:
        self.edit("Name a basis", self.edits.naming(identity, name))

    def hide_bases(self, identities: Sequence[int], hide: bool) -> None:
        edits = self.edits
        for identity in identities:
            edits = edits.hiding(identity, hide)
        what = "a basis" if len(identities) == 1 else f"{len(identities)} bases"
        self.edit(f"{'Hide' if hide else 'Show'} {what}", edits)

    def steer(self, step: Steering) -> None:
        """Pin, merge, split, seed or release bases: see `Results.steerer`."""
        self.edit(step.description, step.applied(self.edits))

    def edit(self, description: str, edits: Edits) -> None:
        if edits != self.edits:
            edits = anchored(edits, self.bases_seen)
            tags = edits.labelling.answers is not self.labelling.answers
            if tags and self.knows_words and self.uses_everyday_words:
                # Or the first keyword that a manager gives a file would switch them off.
                edits = edits.listing(edits.labelling.listed, True)
            self.history.push(Step(description, self.edits, edits))
            self._set_edits(edits)

    def undo(self) -> None:
        if self.history.done:
            self._set_edits(self.history.undo())

    def redo(self) -> None:
        if self.history.undone:
            self._set_edits(self.history.redo())

    # Results that the project keeps

    def keep_bases(self, tracker: BasisTracker) -> None:
        self._keep(Change.RESULTS, tracker=tracker, edits=anchored(self.edits, tracker))

    def keep_training_set(self, training: TrainingSet | None) -> None:
        self._keep(Change.RESULTS, training=training)

    def keep_finding(self, name: str, value: object) -> None:
        """Any other value that JSON can hold."""
        self._workspace.findings[name] = value
        self.collect()

    def record(self, run: RunScores) -> None:
        """Add to the history of runs."""
        runs = self.project.recording(*run).runs
        if runs != self.project.runs:
            self._keep(Change.RESULTS, runs=runs)

    def collect(self) -> None:
        """Take in the sweep cells and findings that stages have made since the last call."""
        cells, findings = self._workspace.cells, self._workspace.findings.copy()
        if len(cells) != len(self.project.cells) or findings != self.project.findings:
            self._keep(Change.RESULTS, cells=cells.copy(), findings=findings)

    # Files

    def save(self, path: Path, progress: Progress) -> None:
        """Write the project once, for a script. The window has a `Saver` instead."""
        self.collect()
        self._catch_up()
        path = path.expanduser().resolve()
        self._revisions[path] = save_once(self.project, path, self._revisions.get(path), progress)
        self._has_file, self._saved_labelling = True, self.labelling

    def new_journal(self) -> Journal:
        """For an export to write in. Give it to `take_journal` however that ends."""
        self._catch_up()
        return Journal(self.project, self._has_file, self.labelling is not self._saved_labelling)

    def take_journal(self, journal: Journal) -> None:
        """Keep what an export wrote, and what it found changed. Undo takes back neither."""
        self._take_records(journal.records.copy(), journal.name, journal.project.edits.labelling)

    def _catch_up(self) -> None:
        """Learn what commands have exported from the project's file since it was opened here."""
        found, name = unsaved_records(self.project)
        baseline, labelling, records = self.project.baseline or Baseline(), self.labelling, {}
        for photo in self.photos if found else ():
            if record := found.get(file := (photo.digest, photo.path)):
                saved = labelling if self._saved_labelling is None else self._saved_labelling
                same = labelling.override(photo) == saved.override(photo)
                own = labelling.overriding({file: record.override} if same else {})
                aliases = self.collection.aliases
                records[file] = caught_up(own, photo, baseline.of(photo), record, aliases)
        self._take_records(records, name, labelling)

    def _take_records(self, records: Mapping[FileKey, Record], name: str, of: Labelling) -> None:
        if not records:
            return
        baseline = self.project.baseline or Baseline()
        states = {**baseline.states, **{file: each.state for file, each in records.items()}}
        self._keep(Change.RESULTS, baseline=Baseline(states, max(baseline.journal, name)))
        found = {f: r.override for f, r in records.items() if r.override != of.overrides.of(*f)}
        if found:
            self.history.rewrite(lambda edits: edits.overriding(found))
            self._set_edits(self.edits.overriding(found))

    def reread(self, reading: ReadOptions | None = None, refit: bool = False) -> Request[Reread]:
        """Look at the folder again. `refit` also sets the vocabulary and the bases aside."""
        project = opening.with_reading(self.project, reading) if reading else self.project
        return Request(_reread, project, refit)

    def carried_over(self, reread: Reread) -> tuple[Workspace, Project]:
        """What the next session starts from, with the work done while the folder was read."""
        self.collect()
        workspace, read = reread
        kept: dict[str, Any] = {
            "landmarks": read.landmarks,
            "reading": read.reading,
            "outgrown": read.outgrown,
            "baseline": read.baseline,
        }
        project = relink(self.project, read.pictures)
        edits = project.edits.overriding(read.baseline.taken_in if read.baseline else {})
        return workspace, replace(project, edits=edits, training=None, **kept)

    def _set_edits(self, edits: Edits) -> None:
        training = self.project.training if edits.labelling is self.labelling else None
        self._keep(Change.EDITS, edits=edits, training=training)

    def _keep(self, change: Change, **parts: Any) -> None:
        self.project = replace(self.project, **parts)
        self.on_change(change)

    def on_change(self, change: Change) -> None:
        """Called after every change to the project. A front end may override it."""


def _reread(project: Project, refit: bool, progress: Progress) -> Reread:
    return opening.open_workspace(project, progress, refit=refit)


def _checked(words: Iterable[str]) -> tuple[Keyword, ...]:
    keywords = distinct(words)
    if any(len(word.levels) > MAX_NESTING for word in keywords):
        raise InputError(f"A keyword can have at most {MAX_NESTING} levels, parted by |.")
    return keywords
