"""Random days of tagging here and in a photo manager, against a plain model of the merge.

The days also have unplugged drives, copies of the project, second windows and killed exports.

`NMFEXPLORER_WALKS=500` tries that many seeds.
"""

import os
import random
import shlex
import shutil
from dataclasses import replace
from functools import partial

import numpy as np
import pytest

from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.files.loader import PhotosMissing
from nmfexplorer.session.files.saver import save_project
from nmfexplorer.session.keywords import keyword_edits
from tests.collection.test_photos import _dng
from tests.support.exports import (
    MANAGERS,
    PATHS,
    SUBJECT,
    TAGS,
    export,
    export_until_killed,
    opened,
)
from tests.support.metadata import add_iptc, iptc_record
from tests.support.tagging import paint

WORDS = ["tree", "oak", "lake", "Łódź", "R&D", "Places|Paris", "People|Paris", "Places|Japan|Kyoto"]
BRANCHES = ["Places", "People", "Places|Japan", "World"]
KEYWORD_TAGS = {SUBJECT, PATHS, TAGS, "IPTC:Keywords"}
# What comes with any write, or says where something else lies in the file.
BOOKKEEPING = ("SourceFile", "XMPToolkit", "CodedCharacterSet", "RecordVersion", "Offset")
USER = "(the user)"
#: Each format, and whether it goes into the collection itself.
EXPORTS = [("xmp", True), ("xmp", True), ("xmp", False), ("copies", False), ("exiftool", True)]


class Walk:
    """Each photo has `ours`, a keyword → what supports it, and what its files held `then`."""

    def __init__(self, folder, tool, kind, in_place, seed):
        self.random, self.tool, self.kind = random.Random(seed), tool, kind
        self.root, self.project = folder / "photos", folder / "walk.nmfx"
        self.out = self.root if in_place else folder / "out"
        self.target = folder / "table.csv" if kind == "exiftool" else self.out
        self.names = ["a.jpg", "b.png", "c.jpg", "twins/a.jpg"]
        for number, name in enumerate(self.names[:3]):
            paint(self.root / name, number)
            tool.set(self.root / name, "XMP-xmp:Rating=3", f"XMP-dc:Description=Photo {number}")
        (self.root / "twins").mkdir()
        shutil.copyfile(self.root / "a.jpg", self.root / "twins/a.jpg")
        _dng(self.root / "c.DNG", np.zeros((32, 48, 3), np.uint8), 1)
        self.now = {name: set(self.random.sample(WORDS, 2)) for name in self.names}
        for name, words in self.now.items():
            inside = kind != "xmp" or self.random.random() < 0.5
            tool.edit(self.root / (name if inside else f"{name}.xmp"), sorted(words))
        add_iptc(self.root / "c.jpg", iptc_record(caption=b"Only in IPTC"))
        print(self.now)
        self.originals = self.contents(self.root, "*.[jpD]*")
        self.then = {name: set(words) for name, words in self.now.items()}
        self.ours = {name: {word: {word} for word in words} for name, words in self.now.items()}
        self.doubtful, self.edited, self.earlier, self.interrupted = set(), set(), [], set()
        self.had_sidecar = {name for name in self.names if (self.root / f"{name}.xmp").exists()}
        self.session, self.copy = opened(self.root), folder / "copy.nmfx"
        self.backup = shutil.copytree(self.root, folder / "backup")

    def step(self):
        steps = [self.tag, self.reject, self.rename, self.drop, self.undo, self.reopen]
        steps += [self.export, self.export_by_command, self.outside, self.move]
        steps += [self.unplug, self.use_a_copy, self.second_window, self.killed_export]
        (step,) = self.random.choices(steps, [4, 3, 3, 1, 3, 2, 3, 1, 5, 1, 1, 2, 1, 2])
        print(step.__name__)
        step()
        found = {name: set(self.session.keywords(n)) for n, name in enumerate(self.names)}
        assert found == {name: set(words) for name, words in self.ours.items()}

    def answer(self, **words):
        number = self.random.randrange(len(self.names))
        print(self.names[number], words)
        self.edit(lambda: self.session.tag([number], **words))
        return [name for name in self.names if name.endswith(self.names[number].split("/")[-1])]

    def tag(self):
        word = self.random.choice(WORDS)
        for name in self.answer(add=[word]):
            self.ours[name][word] = {USER, *self.ours[name].get(word, ())}

    def reject(self):
        word = self.random.choice(WORDS + self.in_use())
        for name in self.answer(remove=[word]):
            self.ours[name].pop(word, None)

    def rename(self):
        self.replace([self.random.choice(WORDS + BRANCHES)])

    def drop(self):
        self.replace([])

    def replace(self, new):
        old = self.random.choice(self.in_use() + BRANCHES)
        print(old, new)
        self.edit(lambda: keyword_edits.rename_keywords(self.session, {old: tuple(new)}))
        for name, before in self.ours.items():
            self.ours[name] = after = {}
            for word, support in before.items():
                moved = f"{word}|".startswith(f"{old}|")
                for each in [each + word[len(old) :] for each in new] if moved else [word]:
                    after[each] = after.get(each, set()) | support

    def edit(self, make):
        before = self.session.history
        make()
        if self.session.history is not before:
            touched = {path for _, path in self.session.history.to_undo.tags}
            self.earlier.append({name: dict(self.ours[name]) for name in touched})

    def undo(self):
        if self.earlier:
            self.session.undo()
            self.ours |= self.earlier.pop()

    def forget_steps(self, name):
        """The model cannot undo past an outside change to the same photo."""
        while any(name in step for step in self.earlier):
            self.earlier.pop(0)

    def unplug(self):
        """The whole drive is away with an old backup beside it, and then only one folder."""
        save_project(self.session, self.project, Progress())
        before, drawer = self.project.read_bytes(), self.root.with_name("drawer")
        drawer.mkdir(exist_ok=True)
        away = self.root.rename(drawer / "away")
        with pytest.raises(PhotosMissing):
            opened(self.project)
        assert self.project.read_bytes() == before
        away.rename(self.root)
        self.reopen(save=False)
        twins = (self.root / self.names[-1]).parent
        twins.rename(away)
        save_project(self.session, self.project, Progress())
        save_project(opened(self.project), self.project, Progress())
        away.rename(twins)
        self.reopen(save=False)

    def second_window(self):
        """Both tag before either saves."""
        self.reopen()
        first, second = self.session, opened(self.project)
        self.rename()
        self.session, word = second, f"second {self.random.randrange(10**6)}"
        for name in self.answer(add=[word]):
            self.ours[name][word] = {USER}
        self.earlier.clear()
        for each in self.random.sample([first, second], 2):
            save_project(each, self.project, Progress())
        self.reopen(save=False)

    def use_a_copy(self):
        """A copy of the project falls behind, and now and then exports a keyword of its own."""
        if not self.copy.exists():
            self.export(self.names, "file")
            save_project(self.session, self.project, Progress())
            shutil.copyfile(self.project, self.copy)
            return
        name, word = self.random.choice(self.names[1:3]), f"copy {self.random.randrange(10**6)}"
        if name in self.edited:
            return
        other = opened(self.copy)
        other.tag([self.names.index(name)], [word])
        save_project(other, self.copy, Progress())
        self.apply(export(other, self.kind, self.target, only=frozenset([name]), conflicts="file"))
        self.now[name].add(word)
        self.edited.add(name)
        for file in self.files_of(name):
            assert self.tool.keywords(file) == self.now[name], file

    def killed_export(self):
        self.reopen()
        save_project(self.session, self.project, Progress())
        before = self.contents(self.out)
        for name in self.names:
            self.interrupted |= {(name, word) for word in self.then[name] ^ set(self.ours[name])}
        export_until_killed(self.session, self.kind, self.target, self.random.randrange(4))
        after = self.contents(self.out)
        self.session = opened(self.project)
        self.take_in(self.names)
        self.settle_doubts()
        for name in self.names:
            written = [after[file] != before.get(file) for file in self.files_of(name)]
            if any(written):
                self.now[name], self.then[name] = set(self.ours[name]), set(self.ours[name])
                self.ours[name] = {word: {word} for word in self.ours[name]}
                if name == "c.jpg":  # the two sidecars of its pair may now differ
                    self.edited.add(name)

    def apply(self, written):
        if written.command:
            self.tool.run("-overwrite_original", *shlex.split(written.command)[1:])
            self.originals = self.contents(self.root, "*.[jpD]*")

    def outside(self):
        name = self.random.choice(self.names)
        files = self.files_of(name)
        if not files or name in self.edited:
            return
        file, manager = self.random.choice(files), self.random.choice(list(MANAGERS))
        held = sorted(self.now[name])
        remove = self.random.sample(held, min(len(held), self.random.randrange(2)))
        add = [word for word in self.random.sample(WORDS, 2)[len(remove) :] if word not in held]
        # Nothing shows who changed a word that a killed export was changing: see test_merge.py.
        if any((name, word) in self.interrupted for word in add + remove):
            return
        if manager == "Immich" and remove == held and not add:
            manager = "digiKam"  # a field that has gone altogether says nothing
        print(name, file.name, manager, add, remove)
        self.tool.edit(file, add, remove, manager)
        self.tool.set(file, f"XMP-xmp:Rating={self.random.randrange(6)}")
        self.now[name] = self.now[name] - set(remove) | set(add)
        self.edited.add(name)
        if self.kind == "exiftool":
            self.originals[file] = file.read_bytes()

    def move(self):
        """The twin's folder gets another name."""
        if self.out != self.root:
            return
        old = self.names[-1]
        self.names[-1] = new = f"t{self.random.randrange(10**6)}/a.jpg"
        (self.root / old).parent.rename((self.root / new).parent)
        for each in (self.now, self.then, self.ours, *self.earlier):
            if old in each:
                each[new] = each.pop(old)
        self.edited = {new if name == old else name for name in self.edited}
        self.interrupted = {(new if n == old else n, word) for n, word in self.interrupted}
        self.had_sidecar |= {new} if old in self.had_sidecar else set()
        self.originals[self.root / new] = self.originals.pop(self.root / old)
        self.reopen()

    def take_in(self, names):
        for name in names:
            ours, gone = self.ours[name], self.then[name] - self.now[name]
            for word, support in list(ours.items()):
                if word in gone or (support <= gone and word not in self.now[name]):
                    del ours[word]
                elif support & gone and word not in self.now[name]:
                    self.doubtful.add((name, word))
            ours |= {word: {word} for word in self.now[name] - self.then[name]}
            if self.then[name] != self.now[name]:
                self.forget_steps(name)
            self.then[name] = set(self.now[name])

    def settle_doubts(self, decided=()):
        """A keyword that rests partly on a removed one may go, but only as a conflict."""
        for name, word in self.doubtful:
            photo = self.session.photos[self.names.index(name)]
            if (name, word) in [(each.path, each.keyword) for each in decided]:
                self.ours[name].pop(word)
            elif word not in self.session.labelling.keywords(photo):
                conflicts = self.session.labelling.of(photo).conflicts
                assert word in [each.keyword for each in conflicts]
                self.ours[name].pop(word)
        self.doubtful.clear()

    def reopen(self, save=True):
        if save:
            save_project(self.session, self.project, Progress())
        self.session = opened(self.project)
        if self.out == self.root:
            self.take_in(self.names)
            self.settle_doubts()

    def export_by_command(self):
        """It opens the project, and does not save it. Ours is opened again, or stays open."""
        open_meanwhile = self.session
        self.reopen()
        self.export()
        if self.random.random() < 0.5:
            self.reopen(save=False)
        else:
            self.session = open_meanwhile
            self.session.catch_up()  # as the export dialog does
            if self.out == self.root:
                export(self.session, "xmp", self.out.with_name("spare"))  # looks at every file

    def export(self, names=None, winner=None):
        names = names or self.random.choice([self.names] * 2 + [self.random.sample(self.names, 2)])
        winner = winner or self.random.choice(["ask", "project", "file"])
        print(names, winner)
        run = partial(export, self.session, self.kind, self.target, only=frozenset(names))
        before, others = self.contents(self.out), self.other_fields()
        plan = run(conflicts=winner, dry_run=True)
        assert self.contents(self.out) == before
        written = run(conflicts=winner)
        assert self.contents(self.root, "*.[jpD]*") == self.originals
        self.apply(written)
        after = self.contents(self.out)
        assert replace(written, command="") == plan and not written.problems
        assert {each.file for each in plan.changes} == {
            f for f in after if after[f] != before.get(f)
        }
        self.take_in(names)
        self.settle_doubts(written.conflicts)
        for each in written.conflicts:
            print(each)
            self.forget_steps(each.path)
            assert (each.keyword in self.ours[each.path]) == (each.there == "added it")
            if winner == "project" and not self.ours[each.path].pop(each.keyword, None):
                self.ours[each.path][each.keyword] = {USER}
        for name in names:
            words = set(self.ours[name])
            assert self.files_of(name) or not words
            for file in self.files_of(name):
                assert self.tool.keywords(file) == words, file
            self.now[name], self.then[name] = set(words), set(words)
            self.ours[name] = {word: {word} for word in words}
            self.edited.discard(name)
            self.interrupted = {each for each in self.interrupted if each[0] != name}
        fields = self.other_fields()
        assert others.items() <= fields.items()
        for change in (each for each in written.changes if each.new):
            if change.file.stem != "c.DNG" and change.path not in self.had_sidecar:
                assert fields[str(change.file), "XMP-dc:Description"].startswith("Photo")
                assert (str(change.file), "XMP-xmp:Rating") in fields
        assert not run().changes
        assert self.contents(self.out) == after

    def in_use(self):
        return sorted({word for words in self.ours.values() for word in words})

    def files_of(self, name):
        names = (
            [f"{name}.xmp", *["c.DNG.xmp"] * (name == "c.jpg")] if self.kind == "xmp" else [name]
        )
        return [self.out / each for each in names if (self.out / each).exists()]

    def contents(self, folder, pattern="*.*"):
        files = (
            each for each in folder.rglob(pattern) if pattern == "*.*" or each.suffix != ".xmp"
        )
        return {file: file.read_bytes() for file in files}

    def other_fields(self):
        files = [file for name in self.names for file in self.files_of(name)]
        return {
            (tags["SourceFile"], tag): value
            for tags in (self.tool.read(*files) if files else ())
            for tag, value in tags.items()
            if tag not in KEYWORD_TAGS and not tag.endswith(BOOKKEEPING)
        }


@pytest.mark.parametrize("seed", range(int(os.environ.get("NMFEXPLORER_WALKS", "5"))))
def test_the_files_and_the_project_agree_after_every_export(tmp_path, tool, seed):
    walk = Walk(tmp_path, tool, *EXPORTS[seed % len(EXPORTS)], seed)
    for _ in range(40):
        walk.step()
    walk.export()
