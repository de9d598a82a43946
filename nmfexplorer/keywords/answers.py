"""What has been said about a photo: keywords confirmed, and keywords rejected.

A keyword that is neither is unknown. Suggestions are never kept here.
"""

from collections.abc import Iterable
from typing import NamedTuple

from nmfexplorer.keywords.keyword import Keyword, distinct, without


class Answer(NamedTuple):
    confirmed: tuple[Keyword, ...] = ()
    rejected: tuple[Keyword, ...] = ()

    def applied(self, keywords: tuple[Keyword, ...]) -> tuple[Keyword, ...]:
        """Return the keywords without the rejected ones, followed by the confirmed ones."""
        if self == NO_ANSWER:
            return keywords
        return distinct(without(keywords, self.rejected) + self.confirmed)

    def updated(self, confirmed: Iterable[str] = (), rejected: Iterable[str] = ()) -> "Answer":
        """Add a later answer, which overrides this one about the same words."""
        yes = distinct(confirmed)
        no = without(distinct(rejected), yes)
        return Answer(
            distinct(without(self.confirmed, no) + yes), distinct(without(self.rejected, yes) + no)
        )


NO_ANSWER = Answer()
