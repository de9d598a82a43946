"""A sentence that says what a search found."""

import numpy as np

from nmfexplorer.gui.kit.widgets import counted
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.keywords.keyword import Keyword
from nmfexplorer.keywords.tree import ARROW
from nmfexplorer.search.matching import Match
from nmfexplorer.search.ordering import Order
from nmfexplorer.session.search.photo_search import SearchResult

_NOUNS = {
    Match.KEYWORD: ("with the keyword", "with the keyword"),
    Match.DATE: ("from then", "from then"),
    Match.PATH: ("by file name", "by file name"),
    Match.BASIS: ("with the basis", "with the basis"),
    Match.LOOK: ("look-alike", "look-alikes"),
}


def search_summary(session: QtSession, found: SearchResult, lists_weaker: bool) -> str:
    asked, photos = found.asked, session.photos
    text = counted(len(found.photos), "photo")
    ranked = asked.order is Order.FOUND
    if asked.duplicates:
        return f"{text} in {counted(max(found.groups.values(), default=0), 'set')}."
    if found.weaker and not found.photos:
        return f"No good match.{' These come closest.' * lists_weaker}"
    if asked.basis and asked.basis[0] is session.bases.discovery:
        return f"{text} with {session.basis_title(asked.basis[1])}{', strongest first' * ranked}."
    if asked.example is not None:
        part = "part of " if asked.box else ""
        which = f"{text} that match, like" if asked.query.text else "Photos like"
        return f"{which} {part}{photos[asked.example].path}{', closest first' * ranked}."
    if found.matches.graded and found.photos:
        counts = np.bincount(found.matches.kinds[found.photos], minlength=len(Match))
        kinds = (counted(counts[kind], *nouns) for kind, nouns in _NOUNS.items() if counts[kind])
        rest = " Weaker matches follow, faded." if found.weaker and lists_weaker else ""
        return f"{', '.join(kinds)}.{rest}"
    if asked.query.keyword:
        return f"{text} with {ARROW.join(Keyword(asked.query.keyword).levels)}."
    if len(found.photos) < len(photos):
        return f"{len(found.photos):,} of {counted(len(photos), 'photo')}."
    return f"{text}, {found.catalogue.tagged_count:,} with keywords."
