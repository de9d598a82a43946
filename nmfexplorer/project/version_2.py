"""The members of a version 2 project file → those of version 3.

Version 2 kept answers, renames and overrides that applied to each photo's keywords as they were
before any export. Here they are applied once. Words from a table, which version 2 did not store,
join them when the folder is next read.
"""

import json
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import replace
from typing import Any

from nmfexplorer.discovery.identity import SEGMENT_SCORES, BasisTracker, KnownBases
from nmfexplorer.formats.metadata.snapshot import BLANK, EMBEDDED, KeywordSnapshot, stated
from nmfexplorer.keywords.answers import NO_ANSWER, Answer
from nmfexplorer.keywords.keyword import Keyword, Renames, among, distinct, fold, without
from nmfexplorer.keywords.renaming import Renamed, RenameLog
from nmfexplorer.keywords.tag_map import FileKey
from nmfexplorer.keywords.tags import Tags
from nmfexplorer.project.model import Project
from nmfexplorer.project.schema import VERSION, Manifest
from nmfexplorer.project.tag_log import tag_lines
from nmfexplorer.runtime.cache import fingerprint
from nmfexplorer.runtime.paths import data_folder
from nmfexplorer.sync.base import HOME, Intent, MergeBase, MergeBases
from nmfexplorer.sync.encoding import (
    MALFORMED,
    decode_answer,
    decode_conflict,
    decode_snapshots,
    encode_merge_bases,
    json_lines,
    lines_in,
)

_DIGESTS_ALONE = re.compile(rb'"photos": ?\["')
_UNTOUCHED = (BLANK, (), (), NO_ANSWER, False, None, NO_ANSWER)
_NO_OVERRIDE = (NO_ANSWER, ())


def is_earlier(members: Mapping[str, bytes]) -> bool:
    """Return whether `project.json` is of version 1 or 2, which a lost manifest cannot tell."""
    return "keyword_edits" in json.loads(members["project.json"])


def migrate(members: dict[str, bytes], manifest: Manifest) -> None:
    """Convert the members in place. A backup may have given some of another version."""
    document = json.loads(members["project.json"])
    if "keyword_edits" in document:
        document["renamed"] = [(1, *each) for each in document.pop("keyword_edits").items()]
    later = document.pop("later_keyword_edits", {})
    overrides = {
        (each["digest"], each["path"]): ((each["confirmed"], each["rejected"]), each["conflicts"])
        for each in document.pop("overrides", ())
    }
    members["project.json"] = json.dumps(document).encode()
    _migrate_bases(members)
    if manifest.version == VERSION and not _DIGESTS_ALONE.search(members["answers.jsonl"]):
        return
    answers, unknown = _answers(members["answers.jsonl"])
    log = tuple(Renamed(at, Keyword(old), distinct(new)) for at, old, new in document["renamed"])
    files = dict.fromkeys([*_photos(members), *overrides], _UNTOUCHED)
    states = _states(members.pop("files.jsonl", b""), manifest, overrides)
    files |= states or {}
    placed = {digest for digest, _ in files}
    files |= {(digest, ""): _UNTOUCHED for digest in answers.keys() - placed}
    tags, bases = {}, {}
    for file, state in files.items():
        answer, override = answers.get(file[0], NO_ANSWER), overrides.get(file, _NO_OVERRIDE)
        bases[file], own = _converted(state, answer, override, log, later)
        if own:
            tags[file] = own
    members["answers.jsonl"] = b"".join([*unknown, *tag_lines(tags.items())])
    if states is not None:
        members["files.jsonl"] = encode_merge_bases(MergeBases({HOME: bases}))


def renumbered(project: Project) -> Project:
    """Give the bases the numbers that their cards had, which went by weight.

    The identities of versions 1 and 2 were never shown, and grew with every fit.
    """
    tracker, known = project.tracker, project.known_bases
    if known is None:
        return project
    rows = tracker.identities if tracker else ()
    order = dict.fromkeys([*rows, *known.snapshots, *sorted(project.edits.marked)])
    new = {identity: place for place, identity in enumerate(order)}
    edits = project.edits.renumbered(new)
    known = KnownBases({new[identity]: each for identity, each in known.snapshots.items()})
    if tracker is None:
        return replace(project, edits=edits, lost_bases=known)
    keys = {a.key: b.key for a, b in zip(project.edits.steering, edits.steering, strict=True)}
    steered = {keys.get(key, key): basis for key, basis in tracker.discovery.steered.items()}
    tracker = BasisTracker(
        replace(tracker.discovery, steered=steered),
        tuple(new[identity] for identity in rows),
        tuple(new[identity] for identity in tracker.places),
        known,
        {new[identity]: colour for identity, colour in tracker.earlier_colours.items()},
    )
    return replace(project, edits=edits, tracker=tracker)


def _migrate_bases(members: dict[str, bytes]) -> None:
    """Version 2 knew a basis that was not named only by its weights, and counted the identities."""
    for name in [name for name in members if name.startswith("bases/absent/")]:
        del members[name]  # `traces` holds these weights too
    for name in ("bases/index.json", "traces/index.json"):
        with suppress(*MALFORMED):
            index = json.loads(members[name])
            del index["issued"]
            if name.startswith("traces"):
                space = SEGMENT_SCORES if index.pop("of_segments", False) else ""
                count = len(index["identities"])
                index |= {"spaces": [space] * count, "lengths": [0] * count}
            members[name] = json.dumps(index).encode()


def _converted(
    state: Any, answer: Answer, override: Any, log: RenameLog, later: Renames
) -> tuple[MergeBase, Tags | None]:
    """Return one photo's base, and its tags unless it has been neither edited nor exported."""
    snapshots, gained, lost, settled, exported, offered, latest = state
    gained, lost, overriding = distinct(gained), distinct(lost), decode_answer(override[0])
    base = MergeBase(
        snapshots,
        read=distinct(stated(snapshots) + gained),
        gained=gained,
        settled=decode_answer(settled).updated(*overriding),
        latest=decode_answer(latest),
        export=1 if exported else 0,
    )
    if offered:  # a table for ExifTool, which may yet be applied
        keywords = KeywordSnapshot.decode(offered).keywords
        unwanted = without(snapshots[EMBEDDED].keywords, keywords)
        base = base.intending(Intent(1, keywords, unwanted, embedded=True, sidecars=False))
    if (answer, overriding) == (NO_ANSWER, NO_ANSWER) and not (exported or gained or lost):
        return base, None
    original = distinct(without(stated(snapshots), gained) + lost)
    tags = Tags().adding(original, log)
    tags = tags.answered(*answer).answered(*overriding)
    # The user's own keywords were renamed with no record, but the files tell which they were.
    renames = {each.old.key: each.new for each in log} | {fold(k): v for k, v in later.items()}
    for old in among(without(gained, tags.keywords + tags.removed), renames):
        record = Renamed(1, old, among(tags.keywords, renames[old.key]), was_confirmed=True)
        tags = tags._replace(renamed=(*tags.renamed, record))
    gone = without(tags.removed, stated(snapshots) + tags.rejected)
    base = base._replace(settled=base.settled.updated((), gone if exported else ()))
    return base, tags._replace(conflicts=tuple(map(decode_conflict, override[1])))


def _answers(member: bytes) -> tuple[dict[str, Answer], list[bytes]]:
    """Return the answer for each digest, and a line for each that has keys unknown to us."""
    answers, unknown = dict[str, Answer](), []
    for line in json_lines(member):
        digests = line.pop("photos")
        answer = decode_answer([line.pop("confirmed", ()), line.pop("rejected", ())])
        answers |= dict.fromkeys(digests, answer)
        if line:
            photos = [(digest, "") for digest in digests]
            unknown.append(json.dumps({"photos": photos, **line}).encode() + b"\n")
    return {digest: each for digest, each in answers.items() if each != NO_ANSWER}, unknown


def _photos(members: Mapping[str, bytes]) -> list[FileKey]:
    with suppress(*MALFORMED):
        index = json.loads(members["pictures/index.json"])
        return list(zip(index["digests"], index["paths"], strict=True))
    return []


def _states(
    member: bytes, manifest: Manifest, overrides: dict[FileKey, Any]
) -> dict[FileKey, Any] | None:
    """Return what each photo's files held, or None if that is not known.

    The exports that came after the last save also bring `overrides` up to date.
    """
    try:
        head, *lines = json_lines(member)
        states = {(digest, path): state for digest, path, state in lines}
        for digest, path, state, override, unsaved in _journal(manifest, head["journal"]):
            if not unsaved:  # edits that were never saved count as another program's
                states[digest, path], overrides[digest, path] = state, override
        return {file: (decode_snapshots(first), *rest) for file, (first, *rest) in states.items()}
    except MALFORMED:
        return None


def _journal(manifest: Manifest, included: str) -> Iterator[Any]:
    """Yield the notes of exports that version 2 kept in the user data folder."""
    folder = data_folder() / "exports" / fingerprint(manifest.id, str(manifest.folder))
    for file in sorted(folder.glob("*.jsonl")):
        if file.stem.isdecimal() and file.stem > included:
            yield from lines_in(file)
