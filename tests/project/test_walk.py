"""Random edits, saves, reopenings and outside changes lose and misplace no answer."""

import itertools
import random

import pytest

from nmfexplorer.runtime.progress import Progress
from nmfexplorer.session.files import loader
from nmfexplorer.session.keywords import keyword_edits
from nmfexplorer.session.session import Session
from tests.support import photo_edits

WORDS = ["cat", "dog", "sea", "sky"]
SIZE = (264, 200)


class Walk:
    """Knows which picture each file shows, and what was said about each picture."""

    def __init__(self, root, seed):
        self.random, self.numbers = random.Random(seed), itertools.count(1000 * seed)
        self.folder, self.bin = root / "photos", root / "bin"
        self.folder.mkdir()
        self.bin.mkdir()
        self.shows, self.said, self.encoded_unseen = {}, {}, set()
        self.earlier = []
        for _ in range(6):
            self.add()
        self.open(loader.project_for_folder(self.folder, Progress()))

    def open(self, stored):
        self.session = Session(*loader.open_workspace(stored.project, Progress()))
        self.file = stored.file()
        self.check()

    def reopen(self):
        self.save()
        self.file.close()
        self.open(loader.load_project(self.file.path))

    def save(self):
        self.file.save(self.session.project)

    def reread(self):
        """The user goes on working while the folder is read."""
        read = self.session.reread()(Progress())
        self.answer()
        self.session = Session(*self.session.carried_over(read))
        self.check()

    def check(self):
        self.seen = [self.shows[photo.file] for photo in self.session.photos]
        for orphan in self.session.orphans():  # a new name with other pixels is only offered
            if orphan.lookalike is not None:
                keyword_edits.attach_orphans(self.session, [(orphan, orphan.lookalike)])
                self.earlier = []
        for photo, picture in enumerate(self.seen):
            self.encoded_unseen.discard(picture)
            assert verdicts(self.session.answer(photo)) == self.said.get(picture, {})
        absent = self.said.keys() - set(self.seen)
        kept = [sorted(verdicts(each.answer).items()) for each in self.session.orphans()]
        assert sorted(kept) == sorted(sorted(self.said[picture].items()) for picture in absent)

    def answer(self):
        """About a photo as it was last read, whatever has become of its file since."""
        photo, picture = self.random.choice(list(enumerate(self.seen)))
        word, yes = self.random.choice(WORDS), self.random.random() < 0.7
        self.session.tag([photo], [word] * yes, [word] * (not yes))
        said = self.said | {picture: self.said.get(picture, {}) | {word: yes}}
        self.earlier += [self.said] * (said != self.said)
        self.said = said

    def undo(self):
        if self.earlier:
            self.session.undo()
            self.said = self.earlier.pop()

    def files(self, folder=None):
        return sorted((folder or self.folder).iterdir())

    def any_jpeg(self):
        """Photos are edited while they are away, too."""
        return self.random.choice([file for file in self.shows if file.suffix == ".jpg"])

    def move(self, file, folder):
        target = folder / f"{next(self.numbers)}{file.suffix}"
        self.shows[file.rename(target)] = self.shows.pop(file)

    def add(self, file=None):
        picture = next(self.numbers)
        file = file or self.folder / f"{picture}.jpg"
        photo_edits.picture(picture, SIZE).save(file, quality=90)
        self.shows[file] = picture

    def replace(self):
        self.add(self.random.choice(self.files()))

    def rate(self):
        photo_edits.comment(self.any_jpeg(), "rated")

    def orient(self):
        photo_edits.set_orientation(self.any_jpeg(), self.random.randint(1, 8))

    def rotate(self):
        turn = self.random.choice([("-rotate", "90"), ("-rotate", "180"), ("-flip", "vertical")])
        self.encode_again(lambda file: photo_edits.jpegtran(file, *turn))

    def resave(self):
        scale, quality = self.random.choice([1, 1, 0.8]), self.random.randint(70, 95)
        self.encode_again(lambda file: photo_edits.resave(file, scale=scale, quality=quality))

    def encode_again(self, edit):
        """Once until it is next seen: a moved edge and a new size together make another picture."""
        file = self.any_jpeg()
        if self.shows[file] not in self.encoded_unseen:
            self.encoded_unseen.add(self.shows[file])
            edit(file)

    def rename(self):
        self.move(self.random.choice(self.files()), self.folder)

    def swap(self):
        first, second = self.random.sample(self.files(), 2)
        photo_edits.swap(first, second)
        self.shows[first], self.shows[second] = self.shows[second], self.shows[first]

    def delete(self):
        if len(self.files()) > 3:
            self.move(self.random.choice(self.files()), self.bin)

    def restore(self):
        for file in self.files(self.bin)[:1]:
            self.move(file, self.folder)


def verdicts(answer):
    return dict.fromkeys(answer.confirmed, True) | dict.fromkeys(answer.rejected, False)


@photo_edits.needs_tools
@pytest.mark.parametrize("seed", [0, 1, 2, 3, 50, 73])
def test_no_answer_is_lost_or_misplaced(tmp_path, seed):
    walk = Walk(tmp_path, seed)
    inside = [walk.answer, walk.answer, walk.answer, walk.undo, walk.save, walk.reread, walk.reopen]
    edits = [walk.rate, walk.orient, walk.rotate, walk.resave, walk.replace]
    moves = [walk.add, walk.rename, walk.swap, walk.delete, walk.restore]
    for step in walk.random.choices([*inside, *edits, *moves], k=120):
        step()
    walk.reopen()
    walk.file.close()
    assert walk.said
