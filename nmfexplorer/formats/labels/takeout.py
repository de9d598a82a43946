"""Google Takeout: a JSON file beside each photo, with its date and the people in it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from datetime import UTC, datetime, timedelta
from typing import NamedTuple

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
# Nor has what Google made from a photo, in older exports.
_CREATIONS = (
    "effects",
    "smile",
    "mix",
    "collage",
    "animation",
    "motion",
    "pano",
    "snow",
    "twinkle",
)
_MARKS = (*_EDITED, *_CREATIONS)
_COUNTER = re.compile(r"\(\d+\)$")  # tells apart photos of one name in an album
_CUT_LENGTH, _SHORTEST_CUT = 46, 40  # names are cut to 46 or 47 characters, in most exports
_UNSAFE = re.compile(r"""[\\/:*?"'<>|&%;#]""")  # may be replaced in a file's name, unlike its title

#: A plain stem → the photos that have it or come from it, each with the number of its marks.
_Album = dict[str, dict[str, int]]


class _Fit(NamedTuple):
    """How well a JSON file fits a photo. The least is the best."""

    marks: int = 0
    other_suffix: bool = False
    other_folder: bool = False


class _JsonClaim(NamedTuple):
    fit: _Fit
    sources: list[LabelSet]  # from the JSON file
    trashed: bool


def read(file: File, context: ReadContext) -> Iterator[LabelSet]:
    document = context.read_json(file)
    if not isinstance(document, dict) or not {"title", "photoTakenTime"} <= document.keys():
        return
    seconds = int(document["photoTakenTime"].get("timestamp") or 0)
    taken = datetime.fromtimestamp(0, UTC) + timedelta(seconds=seconds) if seconds else None
    names = distinct(person.get("name") or "" for person in document.get("people") or ())
    dates = LabelSet("takeout-dates", "Dates from Google Takeout, always used", LabelKind.DATES)
    people = LabelSet(
        "takeout-people", "People from Google Takeout", LabelKind.PEOPLE, automatic=context.explicit
    )
    for path, fit in _photos_of(file, document["title"], context).items():
        if _wins(path, _JsonClaim(fit, [dates, people], document.get("trashed") is True), context):
            dates.entries.append(LabelEntry((path,), file, taken=taken))
            people.entries.append(LabelEntry((path,), file, keywords=names))
    yield dates
    if names:
        yield people


def trashed_photos(context: ReadContext) -> set[str]:
    """Return the paths of the photos that were in Google's bin, once the labels have been read."""
    return {path for path, claim in context.once(_claims).items() if claim.trashed}


def _claims(_: ReadContext) -> dict[str, _JsonClaim]:
    """Return the store, for `ReadContext.once`, of the best claim so far on each photo."""
    return {}


def _wins(path: str, claim: _JsonClaim, context: ReadContext) -> bool:
    """Give a photo to the JSON file that fits it best, though another has been read first."""
    claims = context.once(_claims)
    if earlier := claims.get(path):
        if earlier.fit <= claim.fit:
            return False
        for source in earlier.sources:
            source.entries[:] = [entry for entry in source.entries if entry.names != (path,)]
    claims[path] = claim
    return True


def _photos_of(file: File, title: str, context: ReadContext) -> dict[str, _Fit]:
    """The title is the whole name. Only the JSON file's own name has the counter."""
    written = re.sub(r"\.s[a-z-]*$", "", _COUNTER.sub("", file.stem), flags=re.IGNORECASE)
    found = _COUNTER.search(file.stem)
    counter = found[0] if found and _plain(file.stem) != _plain(_stem(title)) else ""
    # A title may lack an extension and still have a dot, as in `St.Ives`.
    may_be_video = not names_an_image(title) and re.search(r"\.[a-z]\w{1,3}$", title, re.IGNORECASE)
    # A large export comes in several archives, which may part a photo from its JSON file.
    homes = context.once(_albums).get(file.folder.rpartition("/")[2], {})
    for folder in sorted(homes, key=lambda folder: folder != file.folder):
        for name in (title, written):
            if fits := _fits_in(homes[folder], name, counter):
                return {
                    path: fit._replace(
                        other_suffix=fit.other_suffix or bool(may_be_video),
                        other_folder=folder != file.folder,
                    )
                    for path, fit in fits.items()
                }
    name = f"{_stem(title)}{counter}{title[len(_stem(title)) :]}"
    # Unless the user named these files, a namesake in another album is another photo.
    if may_be_video or (not context.explicit and context.names.find(name).paths):
        return {}
    return {name: _Fit()}


def _fits_in(album: _Album, name: str, counter: str) -> dict[str, _Fit]:
    """Return the photo of a name in an album, and the copies that were made from it."""
    stem, suffix = _plain(_stem(name)), name[len(_stem(name)) :].lower()
    cuts = [stem, *(stem[:end] for end in range(len(stem) - 1, _SHORTEST_CUT, -1))]
    keys = [cut + counter for cut in cuts]
    # Long names that differ only past the JSON file's cut get a counter there alone.
    keys += [stem] if len(stem) > _SHORTEST_CUT else []
    photos = next(filter(None, map(album.get, keys)), {})
    fits = {path: _Fit(marks, not path.lower().endswith(suffix)) for path, marks in photos.items()}
    if _Fit() not in fits.values():
        return fits
    # An edited copy may be in another format, but an unmarked namesake is another photo.
    return {path: fit for path, fit in fits.items() if fit.marks or not fit.other_suffix}


def _albums(context: ReadContext) -> dict[str, dict[str, _Album]]:
    """Return the photos of each folder, under the name of its album."""
    albums: dict[str, dict[str, _Album]] = defaultdict(dict)
    for path in context.names:
        folder, _, name = path.rpartition("/")
        album = albums[folder.rpartition("/")[2]].setdefault(folder, {})
        for marks, stem in enumerate(_lineage(_plain(_stem(name)))):
            album.setdefault(stem, {})[path] = marks
    return albums


def _lineage(stem: str) -> Iterator[str]:
    """Yield a stem, and then those of the photos that it may have been made from."""
    yield stem
    start, dash, ending = stem.rpartition("-")
    mark = _COUNTER.sub("", ending)
    is_cut = len(stem) > _SHORTEST_CUT and any(word.startswith(mark) for word in _MARKS)
    uncounted = _COUNTER.sub("", stem)
    if dash and (mark in _MARKS or is_cut):
        yield from _lineage(start + ending[len(mark) :])
    elif uncounted != stem and len(uncounted) >= _CUT_LENGTH:
        yield uncounted  # the whole mark was cut off, so the copy needed a counter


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
