"""The user's answers that fit no photo, and the photos that they may belong to."""

from collections.abc import Sequence
from dataclasses import dataclass

from nmfexplorer.collection.model import Photo
from nmfexplorer.keywords.answers import NO_ANSWER, Answer
from nmfexplorer.keywords.tag_map import FileKey
from nmfexplorer.project.edits import Edits
from nmfexplorer.project.model import Project
from nmfexplorer.project.pictures import lookalikes


@dataclass(frozen=True)
class Orphan:
    """An answer that fits no photo of the collection."""

    file: FileKey
    path: str  # where its photo last was; empty if a version 1 project did not say
    answer: Answer
    lookalike: int | None = None  # the photo that may be its picture, saved under a new name


def orphans(project: Project, photos: Sequence[Photo]) -> list[Orphan]:
    """Return the answers that fit none of `photos`, in the order of their paths."""
    present = {photo.digest for photo in photos}
    answers = {
        file: tags.answer
        for file, tags in project.edits.labelling.tags.items()
        if file[0] not in present and tags.answer != NO_ANSWER
    }
    if not answers:
        return []
    paths = {photo.file_digest: photo.path for photo in photos}
    alike = lookalikes(project.pictures)
    found = (
        Orphan(file, file[1] or paths.get(file[0], ""), answer, alike.get(file[0]))
        for file, answer in answers.items()
    )
    return sorted(found, key=lambda orphan: (not orphan.path, orphan.path, orphan.file))


def attach(edits: Edits, orphan: Orphan, copies: Sequence[Photo]) -> Edits:
    """Give an orphan's answer to the copies of a picture. It overrides theirs where they differ."""
    return discard(edits, [orphan]).tagging(copies, *orphan.answer)


def discard(edits: Edits, unwanted: Sequence[Orphan]) -> Edits:
    """Forget some orphans' answers."""
    tags = {orphan.file: edits.labelling.tags[orphan.file] for orphan in unwanted}
    return edits.with_tags(
        {file: each.without(each.confirmed)._replace(rejected=()) for file, each in tags.items()}
    )
