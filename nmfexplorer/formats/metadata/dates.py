"""When a photo was taken, from the dates in its EXIF, XMP and IPTC."""

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import datetime, timedelta, timezone

#: The XMP properties that say when a photo was taken, best first.
CAPTURE_DATES = ("exif:DateTimeOriginal", "photoshop:DateCreated")

_DATE = re.compile(
    r"\s*(\d{4})(?:\D?(\d\d?)(?:\D?(\d\d?)(?:[T :_]+(\d\d?)\D?(\d\d?)(?:[:.]?(\d\d?))?)?)?)?"
)
_ZONE = re.compile(r"(?:[.,]\d+)? ?(?:Z|(?P<sign>[-+])(?P<hours>[01]\d):?(?P<minutes>[0-5]\d)?)")
_FARTHEST_ZONE = timedelta(hours=14)
_ZONE_STEP = timedelta(minutes=15)


def first_date(values: Iterable[object]) -> datetime | None:
    """Return the first value that is a date, with its time zone if it has one.

    A missing month or day counts as the first.
    """
    for text in map(as_text, values):
        if match := _DATE.match(text):
            year, month, day, hour, minute, second = map(int, match.groups("0"))
            zone = _zone(text[match.end() :]) if match[4] else None
            with suppress(ValueError):
                return datetime(year, month or 1, day or 1, hour, minute, second, tzinfo=zone)
    return None


def as_text(value: object) -> str:
    """Return an EXIF or IPTC value that should be ASCII as text, and a missing one as empty."""
    text = value.decode("latin-1") if isinstance(value, bytes) else str(value or "")
    return text.strip("\0 ")


def local_time(stated: datetime, own: datetime | None) -> datetime:
    """Return a sidecar's date as the clock showed it, given the date inside its photo.

    Some programs repeat the photo's date in UTC, which must not move it to another hour or day.
    """
    clock = stated.replace(tzinfo=None)
    if own is None or stated.utcoffset() != timedelta(0):
        return clock
    if own.tzinfo:
        return own.replace(tzinfo=None) if own == stated else clock
    shift = abs(own - clock)
    return own if shift <= _FARTHEST_ZONE and not shift % _ZONE_STEP else clock


def _zone(text: str) -> timezone | None:
    if not (match := _ZONE.match(text)):
        return None
    offset = timedelta(hours=int(match["hours"] or 0), minutes=int(match["minutes"] or 0))
    return timezone(-offset if match["sign"] == "-" else offset)
