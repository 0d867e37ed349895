"""Dates as people write them."""

import re
from datetime import date, datetime

from .errors import WorkupError

_MAX_LENGTH = 80
_CLOCK = (
    r"(?i)(?:(?<=\d)T|,? (?:at )?)\d\d?:\d\d(?::\d\d(?:\.\d+)?)?"
    r" ?(?:[ap]\.?m\.?)? ?(?:Z|UTC|GMT|[-+]\d\d:?\d\d)?$"
)
_PIVOT = 69
"""Two-digit years run from 1969 to 2068, as in POSIX. dateutil's window would move with today's date."""


class DateError(WorkupError, ValueError):
    """The text is not one whole date."""


def parse_date(given: object) -> date:
    """Read a date object, an ISO date, a date with a month's name, or three numbers.

    Of three numbers the month comes first, unless the first is a four-digit year or is over 12. A time of day
    is dropped. Nothing is ever filled in from today's date.
    """
    if isinstance(given, datetime):
        return given.date()
    if isinstance(given, date):
        return given
    if not isinstance(given, str):
        raise DateError(f"needs a date such as 03/25/2024, got a value of type {type(given).__name__}")
    fields = _fields(given) if len(given) <= _MAX_LENGTH else None
    if fields is None:
        raise DateError(
            f"needs one date with month, day and year, such as 03/25/2024; got {given[:_MAX_LENGTH]!r}"
        )
    year, month, day = fields
    if len(year) == 2:
        year = ("19" if int(year) >= _PIVOT else "20") + year
    try:
        return date(int(year), month, day)
    except ValueError as error:
        raise DateError(f"{given!r} is not a date in the calendar: {error}") from None


def _fields(given: str) -> tuple[str, int, int] | None:
    """The year as written, the month and the day.

    dateutil supplies the words. Its parser guesses the order and fills gaps, so it is not given the text.
    """
    from dateutil.parser import parserinfo

    words = parserinfo()
    text = re.sub(_CLOCK, "", re.sub("[‐‑–−]", "-", " ".join(given.split()))).lower()
    if re.search(r"[^0-9a-z ,./'’-]", text):
        return None
    text = re.sub(r"(?<=\d)(?:st|nd|rd|th)\b", "", text)
    tokens: list[str] = re.findall(r"[0-9]+|[a-z]+", text)
    numbers = [token for token in tokens if token.isdigit()]
    names = [t for t in tokens if t.isalpha() and t not in ("of", "the", "on") and words.weekday(t) is None]
    if not names and len(numbers) == 3 and re.search(r"\d ?([-/.]) ?\d+ ?\1 ?\d", text):
        first, second, third = numbers
        if len(first) == 4:
            year, month, day = first, second, third
        else:
            year, month, day = (third, second, first) if int(first) > 12 else (third, first, second)
    elif len(names) == 1 and len(numbers) == 2 and (named := words.month(names[0])):
        year, day = numbers if len(numbers[0]) == 4 else reversed(numbers)
        month = str(named)
        # "March 10-12" is two days, not a day in 2012.
        if len(year) == 2 and not re.search(r"(?:\d[^\d]*[a-z][^\d]*|[,'’] ?)\d\d\.?$", text):
            return None
    else:
        return None
    if not re.fullmatch(r"(?:[1-9]\d)?\d\d", year) or max(len(month), len(day)) > 2:
        return None
    return year, int(month), int(day)
