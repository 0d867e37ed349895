"""Calendar arithmetic for a model to call."""

from typing import TypedDict

from dateutil.relativedelta import relativedelta

from ..calculators.dates import DateError, parse_date


class Span(TypedDict):
    """One span of time, said in three ways. Every count is negative or zero if the end comes first."""

    total_days: int
    weeks: int
    days_after_weeks: int
    completed_years: int
    months_after_years: int
    days_after_months: int
    completed_months: int


def shift_date(date: str, years: int = 0, months: int = 0, weeks: int = 0, days: int = 0) -> str:
    """Add time to a date, or subtract it with negative numbers, and return the date as MM/DD/YYYY.

    Years and months are added first, and stop at the end of a shorter month: January 31 plus a month is the
    last day of February.

    Args:
        date: A whole date, such as "03/25/2024" (month first), "2024-03-25" or "March 25, 2024".
        years: Whole years to add.
        months: Whole months to add.
        weeks: Whole weeks to add.
        days: Whole days to add.
    """
    start = parse_date(date)
    shift = relativedelta(
        years=_whole("years", years),
        months=_whole("months", months),
        days=7 * _whole("weeks", weeks) + _whole("days", days),
    )
    try:
        shifted = start + shift
    except (OverflowError, ValueError):
        raise DateError("the shifted date falls outside the years 1 to 9999") from None
    return f"{shifted:%m/%d}/{shifted.year:04}"


def date_span(start: str, end: str) -> Span:
    """The time from one date to another: in days, in weeks and days, and in completed years and months.

    The start day is not counted, so from one day to the next is 1 day.

    Args:
        start: The earlier date, such as "03/25/2024" (month first), "2024-03-25" or "March 25, 2024".
        end: The later date. If it is before the start, the counts are negative.
    """
    first, last = parse_date(start), parse_date(end)
    sign = 1 if first <= last else -1
    first, last = sorted((first, last))
    total, calendar = (last - first).days, relativedelta(last, first)
    return Span(
        total_days=sign * total,
        weeks=sign * (total // 7),
        days_after_weeks=sign * (total % 7),
        completed_years=sign * calendar.years,
        months_after_years=sign * calendar.months,
        days_after_months=sign * calendar.days,
        completed_months=sign * (12 * calendar.years + calendar.months),
    )


def _whole(name: str, count: object) -> int:
    # The calendar holds under four million days, and relativedelta overflows on far larger counts.
    if isinstance(count, bool) or not isinstance(count, int | float) or not abs(count) < 1e7 or count % 1:
        raise DateError(f"{name} must be a whole number under ten million, got {count!r}")
    return int(count)
