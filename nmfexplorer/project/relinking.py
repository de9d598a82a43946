"""Keeping tags and fits with their pictures when files are renamed, copied or edited."""

from collections import defaultdict
from collections.abc import Collection, Mapping
from dataclasses import replace

from nmfexplorer.formats.metadata.snapshot import BLANK, EMBEDDED
from nmfexplorer.keywords.answers import NO_ANSWER
from nmfexplorer.keywords.keyword import without
from nmfexplorer.keywords.tag_map import FileKey
from nmfexplorer.keywords.tags import Tags
from nmfexplorer.project.model import Project
from nmfexplorer.project.pictures import PictureIndex
from nmfexplorer.sync.base import HOME, MergeBases


def relink(project: Project, pictures: PictureIndex, stripped: Collection[FileKey] = ()) -> Project:
    """Return the project with its work moved to the pictures as `survey` last found them.

    This reads no file, so it can be applied again to a project that was edited while its folder
    was being read. `stripped` are the photos that have no keyword field inside them.
    """
    before, now = project.pictures.files, pictures.files
    project = replace(project, pictures=pictures)
    moves = _moves(project, before)
    project = _with_moves(project, moves, stripped) if moves else project
    # A copy that was only away has had every answer, unless its picture was edited meanwhile.
    edited = {each.digest for heirs in pictures.successors.values() for each in heirs}
    known = project.merge_bases.at(HOME)
    arrivals = now - before - set(moves.values())
    project = _with_shared_answers(
        project, {f for f in arrivals if f not in known or f[0] in edited}
    )
    return _with_fit_relinked(project) if pictures.successors else project


def _moves(project: Project, before: frozenset[FileKey]) -> dict[FileKey, FileKey]:
    """Return the new key of each photo that was renamed or saved again, by its old key."""
    pictures = project.pictures
    known = {*project.merge_bases.at(HOME), *project.edits.labelling.tags}
    vacated = defaultdict(list)
    for old in sorted(known - pictures.files, key=lambda file: (file not in before, file)):
        for digest in _heirs(pictures, old[0]) if old[1] else ():
            vacated[digest].append(old)
    arrivals = sorted(file for file in pictures.files - known if file[0] in vacated)
    moves: dict[FileKey, FileKey] = {}
    for same_path in (True, False):
        placed = set(moves.values())
        for digest, path in (file for file in arrivals if file not in placed):
            free = (old for old in vacated[digest] if old not in moves)
            if match := next((old for old in free if old[1] == path or not same_path), None):
                moves[match] = digest, path
    return moves


def _with_moves(
    project: Project, moves: Mapping[FileKey, FileKey], stripped: Collection[FileKey]
) -> Project:
    tags = project.edits.labelling.tags
    changes: dict[FileKey, Tags | None] = dict.fromkeys(moves)
    changes |= {new: tags.find(old) for old, new in moves.items()}
    home = {moves.get(file, file): base for file, base in project.merge_bases.at(HOME).items()}
    for old, new in moves.items():
        if old[0] != new[0] and new in stripped and new in home:
            # It was saved again by a program that keeps no metadata, which removes no keyword.
            home[new] = home[new].seeing({**home[new].snapshots, EMBEDDED: BLANK[EMBEDDED]}, {})
    return replace(
        project,
        edits=project.edits.with_tags(changes),
        merge_bases=MergeBases({**project.merge_bases.destinations, HOME: home}),
        history=project.history.moved(moves),
    )


def _with_shared_answers(project: Project, arrivals: set[FileKey]) -> Project:
    """Give each picture's answers to its new copies, and to the pictures that it has become.

    Where two answers meet, the one in place stands, and what it contradicts stays as an orphan.
    """
    pictures, tags = project.pictures, project.edits.labelling.tags
    present = defaultdict(list)
    for file in sorted(pictures.files) if arrivals or pictures.successors else ():
        present[file[0]].append(file)
    givers = [
        (file, each.answer)
        for file, each in (tags.items() if present else ())
        if each.answer != NO_ANSWER
    ]
    changes: dict[FileKey, Tags | None] = {}
    for giver, answer in sorted(givers, key=lambda pair: (pair[0][0] not in present, pair[0])):
        is_replaced = giver[0] not in present or not giver[1]  # version 1 kept no paths
        copies = (file for digest in _heirs(pictures, giver[0]) for file in present.get(digest, ()))
        heirs = [file for file in copies if file != giver and (is_replaced or file in arrivals)]
        refused = NO_ANSWER
        for file in heirs:
            own = changes.get(file) or project.tags_of(file)
            taken = without(answer.confirmed, own.rejected), without(answer.rejected, own.confirmed)
            refused = refused.updated(*map(without, answer, taken))
            changes[file] = own.answered(*taken)
        if heirs and is_replaced:
            changes[giver] = None if refused == NO_ANSWER else Tags().answered(*refused)
    return replace(project, edits=project.edits.with_tags(changes))


def _with_fit_relinked(project: Project) -> Project:
    pictures = project.pictures
    present = set(pictures.digests[: pictures.present])
    replaced = {old: new[0] for old, new in pictures.successors.items() if old not in present}
    tracker, known = project.tracker, project.known_bases
    # A turned photo's masks no longer fit it, so it is projected like an added one.
    kept = {old: new.digest for old, new in replaced.items() if not new.turned}
    known = known and known.relinked({old: new.digest for old, new in replaced.items()})
    if tracker and known:
        found = tracker.discovery
        digests = tuple(kept.get(digest, digest) for digest in found.digests)
        projected = frozenset(kept.get(digest, digest) for digest in found.projected)
        found = replace(found, digests=digests, projected=projected)
        tracker = replace(tracker, discovery=found, known=known)
    edits = project.edits.relinked(kept)
    return replace(project, edits=edits, tracker=tracker, lost_bases=None if tracker else known)


def _heirs(pictures: PictureIndex, digest: str) -> list[str]:
    """Return the digest, and those of the pictures that it has become."""
    return list(dict.fromkeys([digest, *(e.digest for e in pictures.successors.get(digest, ()))]))
