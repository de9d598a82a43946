"""Dates as people type them into a search: a year, a month or a day."""

import re
from typing import NamedTuple

_MONTHS = [
    *("january", "february", "march", "april", "may", "june", "july", "august", "september"),
    *("october", "november", "december"),
]
_ALSO_WORDS = ("march", "may")
_YEAR, _DAY = r"(?P<year>(?:18|19|20)\d\d)", r"(?P<day>[0-3]?\d)(?:st|nd|rd|th|\.)?"
_NAME = rf"(?P<name>{'|'.join(f'{month[:3]}(?:{month[3:]})?' for month in _MONTHS)}|sept)\.?"
_FORMS = (
    rf"{_YEAR}[-/.年](?P<month>[01]?\d)(?:[-/.月](?P<day>[0-3]?\d)日?|月)?",
    rf"{_DAY} {_NAME} {_YEAR}",
    rf"{_NAME} {_DAY} {_YEAR}",
    rf"{_NAME} {_YEAR}",
    rf"(?P<month>[01]?\d)[/.]{_YEAR}",
    rf"{_YEAR}年?",
    rf"(?P<name>{'|'.join(month for month in _MONTHS if month not in _ALSO_WORDS)})",
)
_ENDINGS = [re.compile(rf"(?:^| )(?:(?:in|on|from) )?(?P<date>{form})$", re.I) for form in _FORMS]


class Period(NamedTuple):
    """A part that is 0 may be anything, so `Period(0, 8, 0)` is every August."""

    year: int
    month: int
    day: int


def ending_date(text: str) -> tuple[str, str, Period] | None:
    """Return the text before a date at its end, the date as typed, and its period."""
    found = next(filter(None, (ending.search(text) for ending in _ENDINGS)), None)
    if found is None:
        return None
    parts = found.groupdict()
    year, month, day = (int(parts.get(name) or 0) for name in Period._fields)
    if name := parts.get("name"):
        month = 1 + [each[:3] for each in _MONTHS].index(name[:3].casefold())
    return text[: found.start()], found["date"], Period(year, month, day)
