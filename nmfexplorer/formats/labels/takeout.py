"""Google Takeout: a JSON file beside each photo, with its date and the people in it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta

from nmfexplorer.formats.files import File
from nmfexplorer.formats.labels.context import ReadContext
from nmfexplorer.formats.labels.label_set import LabelEntry, LabelKind, LabelSet
from nmfexplorer.formats.labels.names import names_an_image
from nmfexplorer.formats.labels.registry import LabelFormat
from nmfexplorer.keywords.keyword import distinct, fold

# An edited copy has no JSON file of its own. Its mark is in the account's language.
_EDITED = (
    *("edited", "bearbeitet", "modifié", "editado", "editada", "ha editado", "modificato"),
    *("bewerkt", "edytowane", "editat", "redigerad", "redigeret", "muokattu", "düzenlendi"),
    *("編集済み", "편집됨"),
)
_COUNTER = re.compile(r"\(\d+\)$")  # tells apart photos of one name in an album
_SHORTEST_CUT = 40  # names are cut to about 46 characters
_UNSAFE = re.compile(r"""[\\/:*?"'<>|&%;#]""")  # may be replaced in a file's name, unlike its title

_Album = dict[str, list[str]]  # the plain stem of an original → its path and its edited copies'


def read(file: File, context: ReadContext) -> Iterator[LabelSet]:
    document = context.read_json(file)
    if not isinstance(document, dict) or not {"title", "photoTakenTime"} <= document.keys():
        return
    seconds = int(document["photoTakenTime"].get("timestamp") or 0)
    taken = datetime.fromtimestamp(0, UTC) + timedelta(seconds=seconds) if seconds else None
    names = distinct(person.get("name") or "" for person in document.get("people") or ())
    paths = _photos_of(file, document["title"], context)
    dates = [LabelEntry((path,), file, taken=taken) for path in paths]
    yield LabelSet(
        "takeout-dates", "Dates from Google Takeout, always used", LabelKind.DATES, dates
    )
    if names:
        people = [LabelEntry((path,), file, keywords=names) for path in paths]
        description = "People from Google Takeout"
        yield LabelSet(
            "takeout-people", description, LabelKind.PEOPLE, people, automatic=context.explicit
        )


def _photos_of(file: File, title: str, context: ReadContext) -> list[str]:
    """The title is the whole name. Only the JSON file's own name has the counter."""
    written = re.sub(r"\.s[a-z-]*$", "", _COUNTER.sub("", file.stem), flags=re.IGNORECASE)
    if re.search(r"\.[a-z]\w{1,3}$", title, re.IGNORECASE) and not names_an_image(title):
        return []  # a video
    found = _COUNTER.search(file.stem)
    counter = found[0] if found and _plain(file.stem) != _plain(_stem(title)) else ""
    albums = context.once(_albums)
    # A large export comes in several archives, which may part a photo from its JSON file.
    homes = albums.get(file.folder.rpartition("/")[2], {})
    for folder in sorted(homes, key=lambda folder: folder != file.folder):
        for name in (title, written):
            stem, suffix = _plain(_stem(name)), name[len(_stem(name)) :].lower()
            cuts = [stem, *(stem[:end] for end in range(len(stem) - 1, _SHORTEST_CUT, -1))]
            keys = [cut + counter for cut in cuts]
            # Long names that differ only past the JSON file's cut get a counter there alone.
            keys += [stem] if len(stem) > _SHORTEST_CUT else []
            if paths := next(filter(None, map(homes[folder].get, keys)), None):
                return [path for path in paths if path.lower().endswith(suffix)] or paths
    name = f"{_stem(title)}{counter}{title[len(_stem(title)) :]}"
    if context.explicit or not context.names.find(name).paths:
        return [name]
    return []  # a namesake in another album is another photo


def _albums(context: ReadContext) -> dict[str, dict[str, _Album]]:
    """Album name → folder → its photos."""
    albums: dict[str, dict[str, _Album]] = defaultdict(dict)
    for path in context.names:
        folder, _, name = path.rpartition("/")
        album = albums[folder.rpartition("/")[2]].setdefault(folder, {})
        stem = _plain(_stem(name))
        for key in {stem, _original(stem)}:
            album.setdefault(key, []).append(path)
    return albums


def _original(stem: str) -> str:
    start, dash, ending = stem.rpartition("-")
    mark = _COUNTER.sub("", ending)
    cut = len(stem) > _SHORTEST_CUT and any(word.startswith(mark) for word in _EDITED)
    return start + ending[len(mark) :] if dash and (mark in _EDITED or cut) else stem


def _stem(name: str) -> str:
    return name.rpartition(".")[0] if names_an_image(name) else name


def _plain(stem: str) -> str:
    return fold(_UNSAFE.sub("_", stem))


TAKEOUT = LabelFormat(
    "takeout",
    "Google Takeout",
    "A JSON file beside each photo, with its date and people.",
    patterns=("*.json",),
    read=read,
)
