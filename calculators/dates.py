"""Dates as people write them."""

from datetime import date

from dateutil import parser

from .errors import WorkupError


class DateError(WorkupError, ValueError):
    """The text is not one whole date."""


def parse_date(given: object) -> date:
    return parser.parse(str(given)).date()
