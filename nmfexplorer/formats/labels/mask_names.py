"""What a picture's path says: whether it is called a mask, and which photo it may belong to."""

import functools
import itertools
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Set
from typing import NamedTuple

from nmfexplorer.formats.files import File
from nmfexplorer.formats.labels.names import names_an_image, same_place
from nmfexplorer.keywords.keyword import fold

MASK_WORD = re.compile(
    r"(?<![^-_. ])(labels?|masks?|annotations?|seg|gt|gtfine|gtcoarse|ground[-_ ]?truth|trimaps?"
    r"|scribbles?|panoptic|segmentation(s|class\w*|object\w*)?)(?![^-_. ])",
    re.IGNORECASE,
)
_SEPARATORS = "-_. "
_SEPARATOR = re.compile(r"[-_. /]+")
_START_OF_ENDING = re.compile(r"[-_. ]+(?=\d*[^\W\d_])")  # `_2` would make it another photo
_NUMBERED = re.compile(r"\D+(\d.*)|im(?:g|age)?")
_LONGEST_ENDING = 4  # in words, as in `_attribute_milia_like_cyst`
_MOST_NAMESAKES = 8

# How much of a photo's name its mask repeats.
_WHOLE, _ALL_BUT_ENDING, _NUMBER = range(3)

_Key = tuple[int, str]


class Pairing(NamedTuple):
    photos: list[File]  # several if it cannot be told which
    looseness: int
    ending: str  # the words that the mask adds to the photo's name


class Partners:
    """An index of the pictures that `masks` could be named after."""

    def __init__(self, pictures: Iterable[File], masks: Iterable[File]) -> None:
        wanted = {key for mask in masks for key in _mask_keys(mask)}
        self._by_key: dict[_Key, dict[str, list[File]]] = defaultdict(lambda: defaultdict(list))
        self._counts = Counter[_Key]()
        folders = set()
        for file in pictures:
            folders.add(file.folder)
            for key in wanted.intersection(_photo_keys(file)):
                self._by_key[key][file.folder].append(file)
                self._counts[key] += 1
        self._folder_names = {name for folder in folders for name in fold(folder).split("/")}
        self._folders_by_word: dict[str, set[str]] = defaultdict(set)
        for folder in folders:
            for word in _words(folder):
                self._folders_by_word[word].add(folder)

    def ending_of(self, picture: File) -> str | None:
        """Return what one of the pictures adds to the name of another, or None if there is none."""
        own = _photo_keys(picture)
        keys = _mask_keys(picture).items()
        return next((ending for key, ending in keys if self._counts[key] > (key in own)), None)

    def find(self, mask: File, folder: str) -> Pairing | None:
        """Return the photo of a mask. `folder` is the mask's, without parts such as `masks`."""
        for key, ending in _mask_keys(mask).items():
            looseness, name = key
            namesakes = self._by_key.get(key, {})
            # `mask.png` shares no name with `image.png`, so it must lie beside it.
            photos = self._nearest(namesakes, folder) if name else namesakes.get(mask.folder)
            if photos:
                return Pairing(photos, looseness, ending)
        return None

    def _nearest(self, by_folder: dict[str, list[File]], folder: str) -> list[File]:
        """Return the namesakes whose folders share the most words with `folder`."""
        sharing = (self._folders_by_word.get(word, set()) for word in _words(folder))
        nearest: Set[str] = by_folder.keys()
        for folders in sorted(sharing, key=len):
            nearest = nearest & folders or nearest
        few = list(itertools.islice(nearest, _MOST_NAMESAKES))
        few = [other for other in few if same_place(f"{other}/a", f"{folder}/a")] or few
        # A mask in `val` is not that of a photo in `train`, if there are photos in `val` too.
        needed = self._folder_names.intersection(fold(folder).split("/")) - {""}
        return [
            file
            for other in sorted(few)
            if needed.issubset(fold(other).split("/")) or same_place(f"{other}/a", "a")
            for file in by_folder[other]
        ]


def _photo_keys(file: File) -> list[_Key]:
    stem = fold(file.stem)
    keys = [(_WHOLE, stem)]
    start = stem[: max(map(stem.rfind, _SEPARATORS)) + 1].rstrip(_SEPARATORS)
    if start and not stem[len(start) :].lstrip(_SEPARATORS).isdigit():
        keys.append((_ALL_BUT_ENDING, start))
    if numbered := _NUMBERED.fullmatch(stem):
        keys.append((_NUMBER, numbered[1] or ""))
    return keys


def _mask_keys(file: File) -> dict[_Key, str]:
    """Return the keys that its photo could have, best first, each with the ending that is left."""
    stem = fold(file.stem.rpartition(".")[0] if names_an_image(file.stem) else file.stem)
    cuts = [*_START_OF_ENDING.finditer(stem)][::-1][:_LONGEST_ENDING]
    endings = {stem: ""} | {stem[: cut.start()]: stem[cut.end() :] for cut in cuts if cut.start()}
    if prefix := MASK_WORD.match(stem):
        endings.setdefault(stem[prefix.end() :].lstrip(_SEPARATORS), "")
    keys = {
        (part, name): ending
        for part in (_WHOLE, _ALL_BUT_ENDING)
        for name, ending in endings.items()
    }
    if MASK_WORD.search(file.path.replace("/", " ")) or MASK_WORD.search(stem.rstrip("0123456789")):
        number = re.sub(r"^\D+", "", stem)
        keys[_WHOLE, number] = keys[_NUMBER, number] = ""
    return keys


@functools.lru_cache(maxsize=1 << 12)
def _words(folder: str) -> frozenset[str]:
    return frozenset(_SEPARATOR.split(fold(folder))) - {""}
