from datetime import date, datetime

import pytest
from hypothesis import given
from hypothesis import strategies as st

from workup.calculators.dates import DateError, parse_date


@pytest.mark.parametrize(
    "written",
    [
        date(2024, 3, 5),
        datetime(2024, 3, 5, 23, 59),
        "2024-03-05",
        "2024/3/5",
        "2024-03-05T23:30:00-08:00",
        "2024-03-05 00:00:00",
        " 03/05/2024 ",
        "3-5-24",
        "3.5.2024",
        "March 5, 2024",
        "Mar. 5th 2024",
        "March 5, '24",
        "5 MARCH 2024",
        "05-Mar-24",
        "05MAR2024",
        "2024 March 5",
        "Tuesday, the 5th of March, 2024 at 2:30 pm",
    ],
)
def test_forms_of_one_date_agree(written):
    assert parse_date(written) == date(2024, 3, 5)


def test_the_day_comes_first_only_when_it_cannot_be_a_month():
    assert parse_date("12/03/2024") == date(2024, 12, 3)
    assert parse_date("13/03/2024") == date(2024, 3, 13)


def test_two_digit_years_have_a_fixed_window():
    assert [parse_date(f"1/2/{year}").year for year in ("69", "99", "00", "68")] == [1969, 1999, 2000, 2068]


@pytest.mark.parametrize(
    "written",
    [
        *["March 2024", "March 5", "03/05", "03/2024", "2024-03", "2024", "Tuesday", "March 5 10:30"],
        *["20240305", "45356", "5.5", "10 20 30", 20240305, 5.5, True, None],
        *["", "today", "unknown", "March 10-12", "10-12 March", "1/2/3", "1/2/202", "1.2-24", "²/3/2024"],
        *["03/05/2024 or 03/06/2024", "before 03/05/2024", "<03/05/2024", "March 5 2024 7", "1/" * 500],
    ],
    ids=lambda value: repr(value)[:24],
)
def test_partial_dates_numbers_and_junk_are_refused(written):
    with pytest.raises(DateError, match=r"needs .* date"):
        parse_date(written)


@pytest.mark.parametrize("written", ["02/29/2023", "04/31/2024", "13/14/12", "2024-13-05", "00/05/2024"])
def test_days_outside_the_calendar_are_refused(written):
    with pytest.raises(DateError, match="not a date in the calendar"):
        parse_date(written)


@given(st.dates(date(1900, 1, 1)), st.sampled_from(["%Y-%m-%d", "%m/%d/%Y", "%B %d, %Y", "%a %d %b %Y"]))
def test_a_formatted_date_is_read_back(day, form):
    assert parse_date(day.strftime(form)) == day
