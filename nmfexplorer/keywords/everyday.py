"""The built-in words for what everyday photos show, each with its kind and its parent."""

import enum
import functools
import re
from collections.abc import Mapping
from typing import NamedTuple

from nmfexplorer.keywords.keyword import Keyword, fold
from nmfexplorer.runtime.paths import bundled

#: Colours, by which two bases of one name can differ.
QUALITIES = (
    *("red", "orange", "yellow", "green", "blue", "purple", "pink", "brown", "black", "white"),
    "grey",
)
#: Pictures that a network trained on captions cannot describe, though it would find some word.
UNFAMILIAR_PICTURES = (
    *("cells under a microscope", "blood smear", "stained tissue section", "electron micrograph"),
    *("fluorescence microscopy", "thin section of rock", "rock core scan", "CT scan", "MRI scan"),
    *("ultrasound scan", "retinal scan", "radar image", "spectrogram", "random noise"),
)
#: The parts that a thing may have. After a slash come other words for what a part shows.
_PARTS = {
    "animal": "head/ear/nose, body, legs, tail",
    "bird": "head/neck, body, wing, legs, tail",
    "head": "eye, nose, mouth, ear, hair",
    "face": "eye, nose, mouth, hair, neck",
    "person": "head/face/hair, body/shirt, arm/hand, legs/feet",
    "vehicle": "wheel, window, headlight, bumper, door",
    "bicycle": "wheel, saddle, handlebars, pedal",
    "motorcycle": "wheel, saddle, handlebars, engine",
    "aeroplane": "wing, tail, wheel, fuselage, propeller",
    "boat": "hull, mast/sail, deck",
    "building": "roof/chimney, window, door, wall",
    "tree": "tree trunk, branch, leaf",
    "flower": "petal, stamen, leaf",
}
PART_WORDS = tuple(sorted({w for each in _PARTS.values() for w in re.split(", |/", each)}))
_IRREGULAR = {"people": "person", "children": "child", "leaves": "leaf", "geese": "goose"}


class Kind(enum.Enum):
    """What sort of thing a word names."""

    THING = "things"  # has a shape, and can be counted
    STUFF = "stuff"  # fills an area, as sky and grass do
    SCENE = "scenes"  # a place or an activity, which is the whole photo and no part of it


class Concept(NamedTuple):
    """A built-in word's place among the others."""

    kind: Kind
    parent: Keyword | None
    only_groups: bool  # as "animal" does, which is never the best word for one photo
    only_votes: bool  # as "interior wall" does, which finds walls that "wall" misses


@functools.cache
def concepts() -> Mapping[Keyword, Concept]:
    """Return every built-in word, in English, with each parent before its children."""
    found: dict[Keyword, Concept] = {}
    lineage: list[Keyword] = []
    kind = Kind.THING
    for line in (bundled("resources") / "everyday-words.txt").read_text("utf-8").splitlines():
        if line.startswith("="):
            kind = Kind(line.strip("= "))
        elif line and not line.startswith("#"):
            del lineage[line.count("\t") :]
            word = Keyword(line.strip("\t[]()"))
            found[word] = Concept(kind, lineage[-1] if lineage else None, "[" in line, "(" in line)
            lineage.append(word)
    return found


@functools.cache
def everyday_words() -> tuple[Keyword, ...]:
    """Return the built-in words that may be suggested as keywords."""
    return tuple(
        word for word, each in concepts().items() if not (each.only_groups or each.only_votes)
    )


def of_kind(kind: Kind) -> list[bool]:
    """Return for each of the `everyday_words` whether it is of this kind."""
    return [concepts()[word].kind is kind for word in everyday_words()]


def built_in(word: str) -> Keyword | None:
    """Return the built-in word that a keyword's last level is, or is the plural of."""
    leaf = fold(Keyword(word).leaf).replace("_", " ")
    forms = leaf, _IRREGULAR.get(leaf, leaf), leaf.removesuffix("s"), leaf.removesuffix("es")
    return next((_by_key()[form] for form in forms if form in _by_key()), None)


def is_scene(word: str) -> bool:
    """Return whether a word is a built-in one for a place or an activity."""
    own = built_in(word)
    return own is not None and concepts()[own].kind is Kind.SCENE


def kinds_of(word: str) -> tuple[Keyword, ...]:
    """Return the built-in words beneath a word, and itself if it was spelt otherwise."""
    if (own := built_in(word)) is None:
        return ()
    family = [own]
    for each, concept in concepts().items():
        if concept.parent in family:
            family.append(each)
    return tuple(each for each in family if each.key != fold(word))


def parts_of(word: str) -> list[list[str]]:
    """Return the words for each part of a thing, or else of the nearest thing above it."""
    own: str | None = built_in(word) or word
    while own and own not in _PARTS:
        concept = concepts().get(Keyword(own))
        own = concept.parent if concept else None
    return [part.split("/") for part in _PARTS[own].split(", ")] if own else []


@functools.cache
def _by_key() -> dict[str, Keyword]:
    return {word.key: word for word in concepts()}
