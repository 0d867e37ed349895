"""Dating a pregnancy from the last menstrual period."""

from datetime import date, timedelta

from dateutil.relativedelta import relativedelta

from ..calculator import Calculator, Check, Variant
from ..inputs import Day, Measure
from ..steps import Formula, Rule
from .declaring import instead

_LAST_PERIOD = Day(
    "last_period",
    "first day of the last menstrual period",
    terms=("last menstrual period", "last menstrual", "last period", "LMP"),
)
_CYCLE_LENGTH = Measure(
    "cycle_length", "menstrual cycle length", "days", 14, 90, default=28, whole=True, terms=("cycle",)
)


def _days_after(last_period: date, days: float) -> date:
    return last_period + timedelta(days=days)


def _by_calendar(last_period: date) -> date:
    return last_period + relativedelta(months=9, days=7)


def _by_calendar_and_cycle(last_period: date, cycle_length: float) -> date:
    return _days_after(_by_calendar(last_period), cycle_length - 28)


def _days_between(last_period: date, current_date: date) -> float:
    return (current_date - last_period).days


_DAYS_TO_TERM = Formula("days", "280 + (cycle_length - 28)", "days")

DUE_DATE = Calculator(
    name="due_date",
    title="Estimated due date (Naegele's rule)",
    aliases=("due date", "Naegele's rule", "EDD", "estimated date of delivery", "date of confinement"),
    purpose="When a pregnant woman is expected to give birth, from her last menstrual period and the "
    "length of her cycle.",
    inputs=(_LAST_PERIOD, _CYCLE_LENGTH),
    steps=(_DAYS_TO_TERM, Rule("due_date", "last_period + days", _days_after)),
    output="date",
    citation="Naegele's rule, as 280 days; ACOG Committee Opinion 700, Obstet Gynecol 2017",
    variants=(
        *instead(
            _DAYS_TO_TERM,
            {
                "cycle length ignored": "280",
                "the cycle's difference from 28 days subtracted": "280 - (cycle_length - 28)",
            },
        ),
        Variant(
            "the calendar form of Naegele's rule",
            (Rule("due_date", "last_period + 9 months + (7 + cycle_length - 28) d", _by_calendar_and_cycle),),
        ),
        Variant(
            "the calendar form of Naegele's rule, with cycle length ignored",
            (Rule("due_date", "last_period + 9 months + 7 d", _by_calendar),),
        ),
    ),
)

_DAYS_TO_OVULATION = Formula("days", "14", "days")

CONCEPTION_DATE = Calculator(
    name="conception_date",
    title="Estimated date of conception",
    aliases=("conception date", "date of conception"),
    purpose="When a pregnancy most likely began: ovulation and fertilization, two weeks after the last "
    "menstrual period started. Cycle length is not used.",
    inputs=(_LAST_PERIOD,),
    steps=(_DAYS_TO_OVULATION, Rule("conception_date", "last_period + days", _days_after)),
    output="date",
    citation="Ovulation on day 14; ACOG Committee Opinion 700, Obstet Gynecol 2017",
    variants=(
        *instead(
            _DAYS_TO_OVULATION,
            {"ovulation 14 days before the next period, by cycle length": "cycle_length - 14"},
            _CYCLE_LENGTH,
        ),
        *instead(_DAYS_TO_OVULATION, {"the due date given instead": "280"}),
    ),
)


def _elapsed(name: str) -> Rule:
    return Rule(name, "current_date - last_period", _days_between, "days")


GESTATIONAL_AGE = Calculator(
    name="gestational_age",
    title="Estimated gestational age",
    aliases=("gestational age", "EGA", "weeks of gestation"),
    purpose="How far along a pregnancy is, in weeks and days since the last menstrual period.",
    inputs=(_LAST_PERIOD, Day("current_date", "today's date", terms=("today", "current date"))),
    steps=(_elapsed("gestational_age"),),
    output="weeks",
    checks=(
        Check("current_date >= last_period", "current_date", "cannot be before the last menstrual period"),
        Check(
            "current_date - last_period <= 365",
            "last_period",
            "is more than a year before the current date, which no pregnancy lasts",
        ),
    ),
    citation="ACOG Committee Opinion 700, Obstet Gynecol 2017",
    variants=tuple(
        Variant(description, (_elapsed("elapsed"), Formula("gestational_age", text, "days")))
        for description, text in (
            ("age counted from conception", "elapsed - 14"),
            ("both end days counted", "elapsed + 1"),
        )
    ),
)
