from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from workup.calculators.dates import DateError
from workup.tools.dates import date_span, shift_date


@pytest.mark.parametrize(
    ("start", "shift", "expected"),
    [
        ("01/01/2023", {"weeks": 40}, "10/08/2023"),
        ("01/01/2024", {"weeks": 40}, "10/07/2024"),
        ("May 8, 2020", {"years": 1, "months": -3, "days": 7}, "02/15/2021"),
        ("2024-01-31", {"months": 1}, "02/29/2024"),
        ("02/29/2024", {"years": 1}, "02/28/2025"),
        ("03/01/2024", {"days": -1.0}, "02/29/2024"),
    ],
)
def test_shifts_follow_the_calendar(start, shift, expected):
    assert shift_date(start, **shift) == expected


@pytest.mark.parametrize("count", [1.5, True, "2", float("nan"), 10**400], ids=lambda count: str(count)[:5])
def test_a_count_that_is_not_whole_is_refused(count):
    with pytest.raises(DateError, match="weeks must be a whole number"):
        shift_date("01/01/2024", weeks=count)


@pytest.mark.parametrize("shift", [{"years": 9000}, {"days": -900_000}])
def test_a_shift_off_the_calendar_is_refused(shift):
    with pytest.raises(DateError, match="outside the years"):
        shift_date("01/01/2024", **shift)


def test_a_span_is_given_in_days_weeks_and_calendar_units():
    assert date_span("01/15/2023", "03/20/2024") == {
        "total_days": 430,
        "weeks": 61,
        "days_after_weeks": 3,
        "completed_years": 1,
        "months_after_years": 2,
        "days_after_months": 5,
        "completed_months": 14,
    }


def test_a_year_is_completed_on_the_birthday():
    assert date_span("06/15/1960", "06/14/2025")["completed_years"] == 64
    assert date_span("06/15/1960", "06/15/2025")["completed_years"] == 65


DAYS = st.dates(date(1900, 1, 1), date(2100, 1, 1)).map(str)


@given(DAYS, DAYS)
def test_a_reversed_span_is_negated(start, end):
    assert date_span(end, start) == {name: -count for name, count in date_span(start, end).items()}


@given(DAYS, DAYS)
def test_shifting_by_the_span_reaches_the_end(start, end):
    span = date_span(start, end)
    assert shift_date(start, weeks=span["weeks"], days=span["days_after_weeks"]) == shift_date(end)
