"""Combining the terms of a query: keywords, paths, names of bases and descriptions."""

import enum
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from nmfexplorer.discovery.interpretation.prevalence import PRESENT
from nmfexplorer.keywords.keyword import SEPARATOR, fold
from nmfexplorer.runtime.arrays import Array
from nmfexplorer.search.catalogue import Catalogue
from nmfexplorer.search.meaning import GOOD
from nmfexplorer.search.query import Query, Term, parse, unaccented

_IN_PATH = GOOD + 0.01  # the least score of a photo whose path has the whole word


class Match(enum.IntEnum):
    """Why a photo was found. With several terms, the last of these that any of them needed."""

    KEYWORD = 0  # or a suggestion that was asked for
    DATE = 1
    PATH = 2
    BASIS = 3
    LOOK = 4
    WEAK = 5  # past the end of the good matches
    NONE = 6


@dataclass(frozen=True, eq=False)
class Matches:
    """A value for each photo.

    Attributes
    ----------
    kinds
        Its `Match`.
    scores
        From 0 to 1. In a search by look, those of good matches are `GOOD` or more.
    looks
        How well it fits the descriptions, whatever its keywords. None if there are none.
    """

    kinds: Array
    scores: Array
    looks: Array | None = None

    @cached_property
    def graded(self) -> bool:
        """Whether looks or bases took part, so that photos may match in different ways."""
        return self.looks is not None or bool((self.kinds == Match.BASIS).any())

    def best_first(self) -> Array:
        """The photos that were found, weak matches included."""
        ties = np.zeros(len(self.scores)) if self.looks is None else -self.looks
        order = np.lexsort((ties, -self.scores))
        return order[self.kinds[order] != Match.NONE]


@dataclass(frozen=True, eq=False)
class Matcher:
    """Matches queries against one collection.

    Parameters
    ----------
    bases
        Folded name → the share of each photo that the bases of that name make up.
    look
        Gives each photo's score for a description. Without it, nothing is found by its look.
    shows
        Gives the photos in which a description is seen at all, which is enough to leave them out.
    """

    catalogue: Catalogue
    bases: Mapping[str, Array]
    look: Callable[[str], Array] | None = None
    shows: Callable[[str], Array] | None = None

    def terms(self, text: str) -> list[Term]:
        return parse(text, self._is_name)

    def descriptions(self, text: str) -> list[str]:
        """The terms that are no keyword, basis or file name, and so can only describe a look."""
        terms = filter(self._may_describe, self.terms(text))
        return [term.text for term in terms if not self._is_name(term.text)]

    def by_look(self, term: Term) -> bool:
        """Whether the term also finds what looks like it."""
        return self.look is not None and self._may_describe(term)

    def match(self, query: Query) -> Matches:
        """The photos that pass the filters and meet every term."""
        kinds = np.where(self.catalogue.filtered(query), Match.KEYWORD, Match.NONE)
        terms, graded = self.terms(query.text), []
        for term in terms:
            if term.excluded:
                kinds[self._excluded(term)] = Match.NONE
            elif self.by_look(term) or self._shares(term) is not None:
                graded.append(self._graded(term))
            else:
                kinds = np.maximum(kinds, self._written(term))
        if not graded:
            suggested = (term.text for term in terms if term.suggested and not term.excluded)
            return Matches(kinds, self.catalogue.confidences(suggested))
        found = _all_of(graded)
        return Matches(np.maximum(kinds, found.kinds), found.scores, found.looks)

    def _is_name(self, text: str) -> bool:
        return self.catalogue.is_keyword(text) or self._basis(text) is not None

    def _may_describe(self, term: Term) -> bool:
        literal = SEPARATOR in term.text or self.catalogue.is_file_name(term.text)
        return not (term.suggested or term.quoted or term.period or literal)

    def _shares(self, term: Term) -> Array | None:
        return None if term.suggested or term.quoted else self._basis(term.text)

    def _basis(self, name: str) -> Array | None:
        """Return the shares of the bases of that name, whose accents may be left out."""
        plain = unaccented(name)
        alike = (shares for each, shares in self.bases.items() if unaccented(each) == plain)
        return self.bases.get(fold(name), next(alike, None))

    def _looks(self, term: Term) -> Array:
        assert self.look
        return self.look(term.text)

    def _written(self, term: Term, whole_words: bool = False) -> Array:
        """Return for each photo KEYWORD, DATE, PATH or NONE."""
        keyword, path = (self.catalogue.having(term, whole_words, paths) for paths in (False, True))
        found = [keyword, self.catalogue.taken_in(term.period), path]
        return np.select(found, [Match.KEYWORD, Match.DATE, Match.PATH], Match.NONE)

    def _graded(self, term: Term) -> Matches:
        looks = self._looks(term) if self.by_look(term) else None
        certain = self._written(term, whole_words=looks is not None)
        kinds, scores = certain.copy(), np.zeros(len(certain))
        if looks is not None:  # "cat" in "vacation" still counts, as the last of the good matches
            partly = self._written(term)
            kinds = np.where(looks >= GOOD, Match.LOOK, np.minimum(partly, Match.WEAK))
            scores = np.where(partly == Match.NONE, looks, np.maximum(looks, GOOD))
            scores[certain == Match.PATH] = np.maximum(looks[certain == Match.PATH], _IN_PATH)
        if (shares := self._shares(term)) is not None:
            shown = shares >= PRESENT
            scores = np.maximum(scores, shown * (GOOD + (1 - GOOD) * shares.clip(max=0.999)))
            kinds[shown] = Match.BASIS
        kinds[self.catalogue.rejecting(term.text)] = Match.NONE
        written = certain != Match.NONE
        # Not every photo in "Beach trip" shows a beach, so a path ranks by the photo's look.
        sure = written if looks is None else certain == Match.KEYWORD
        return Matches(np.where(written, certain, kinds), np.where(sure, 1.0, scores), looks)

    def _excluded(self, term: Term) -> Array:
        catalogue, by_look = self.catalogue, self.by_look(term)
        guessed = self._looks(term) >= GOOD if by_look else np.zeros(len(catalogue.tagged), bool)
        if by_look and self.shows:
            guessed |= self.shows(term.text)
        if catalogue.is_keyword(term.text):  # a tagged photo would have it, if it applied
            guessed &= ~catalogue.tagged
        if (shares := self._shares(term)) is not None:
            guessed |= shares >= PRESENT
        written = self._written(term, whole_words=by_look) != Match.NONE
        return written | (guessed & ~catalogue.rejecting(term.text))


def matching_bases(shares: Array, matches: Matches) -> list[int]:
    """The bases that lie mostly in the good matches, the purest first.

    `shares` is bases × photos. Only the photos that show a basis count, each by its share.
    """
    weights = np.where(shares >= PRESENT, shares, 0)
    totals = np.maximum(weights.sum(axis=1), PRESENT)
    purity = weights @ (matches.kinds < Match.WEAK) / totals
    order = np.argsort(-purity, kind="stable")
    return order[purity[order] > 0.5].tolist()


def _all_of(each: list[Matches]) -> Matches:
    """A photo scores as its weakest term; but of good matches, those with more keywords lead."""
    kinds = np.max([one.kinds for one in each], axis=0)
    scores = np.array([one.scores for one in each])
    weakest, certain = scores.min(axis=0), (scores == 1).sum(axis=0)
    steps = np.minimum(certain + (weakest - GOOD) / (1 - GOOD), len(each))
    combined = np.where(kinds < Match.WEAK, GOOD + (1 - GOOD) * steps / len(each), weakest)
    looks = [one.looks for one in each if one.looks is not None]
    return Matches(kinds, combined, np.min(looks, axis=0) if looks else None)
