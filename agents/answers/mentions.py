"""Finding the numbers, durations and dates in plain text, and how well each suits the question."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import date
from enum import IntEnum
from functools import lru_cache

from ...calculators import analytes
from ...calculators.dates import DateError, parse_date
from ...calculators.numbers import settle
from ...calculators.units import Analyte, UnitError, convert, is_unit
from .form import AnswerForm


class Fit(IntEnum):
    """How well a value's unit suits the question."""

    FOREIGN = 0
    BARE = 1
    NEAR = 2
    """It converts to the unit asked for, or clinicians use it in that unit's place."""
    EXACT = 3


@dataclass(frozen=True)
class Mention:
    start: int
    end: int
    value: float | date | None
    """In the unit asked for, where it converts. None if the text is no usable value."""
    fit: Fit
    converted: bool = False


_MONTH = (
    r"(?:jan(?:uary)?|feb(?:ruary)?|mar(?:ch)?|apr(?:il)?|may|june?|july?|aug(?:ust)?|sep(?:t|tember)?"
    r"|oct(?:ober)?|nov(?:ember)?|dec(?:ember)?)\.?"
)
_DAY = r"\d\d?(?:st|nd|rd|th)?"
_DATE_TEXT = (
    r"(?<![\w/.])(?:\d{4}(?P<iso>[-/.])\d\d?(?P=iso)\d\d?|\d\d?(?P<us>[-/.])\d\d?(?P=us)\d{4}"
    r"|\d\d?/\d\d?/\d\d"
    rf"|{_MONTH} {_DAY},? \d{{4}}|{_DAY}(?: of |[- ]){_MONTH},?[- ]\d{{4}})(?![\d/])"
)
_DATE = re.compile(_DATE_TEXT, re.IGNORECASE)

_WORDS = (
    *("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten", "eleven"),
    *("twelve", "thirteen", "fourteen", "fifteen", "sixteen", "seventeen", "eighteen", "nineteen"),
)
_WORD = "|".join(_WORDS)
_UNIT_WORD = r"(?:%|°?[^\W\d_]{1,16}(?:\^-?\d|[23](?!\.?\d))?(?![^\W_]))"
_UNIT = (
    rf"(?:mm (?:of )?Hg|square met(?:er|re)s?|{_UNIT_WORD})"
    rf"(?:(?: ?/ ?| per )(?:(?:1\.73|24|100) ?)?{_UNIT_WORD}|(?: ?× ?| )(?:1\.73 ?)?[a-z]{{1,4}}\^-\d"
    r"| (?:daily|hourly|a day|an hour)\b){0,3}"
)
_NUMBER = re.compile(
    rf"(?P<date>{_DATE_TEXT})"
    # The digits in CHA2DS2-VASc, CURB-65 and PaO2 belong to names.
    r"|(?<![\w.])(?!x\d)(?P<name>[^\W\d]\w*+(?<![^\W\d]{30})(?:-\d+|\^-?\d+|(?<=\d)))"
    r"|(?P<sign>(?<![\w)\]%])(?:[-+]|− ?)|(?:(?<=[=:] )|(?<=\bis ))- |(?<![\d)] )\b(?:minus|negative) )?"
    r"(?:(?P<digits>[1-9]\d{0,2}(?:,\d{3})+(?!\d)(?:\.\d+)?|\d+(?:\.\d+)*|(?<![\w.])\.\d+)"
    r"(?:e(?P<e>[-+−]?\d+)| ?[×x] ?10\^\(?(?P<power>[-+−]?\d+)\)?)?"
    rf"|(?<![\w-])(?P<word>{_WORD})(?=\.?$|[.,;)]| points?\b| \())"
    r"(?: ?(?:±|\+/-) ?[\d.]{1,9})?"
    r"(?P<scale>(?: points?)?(?: ?/ ?| (?:out )?of (?:the |a )?(?:possible |maximum (?:of )?)?)"
    r"(?P<top>\d{1,3})(?!\.?\d))?"
    rf"(?P<adjective>-[a-z]{{3}}|(?:st|nd|rd|th)\b)?"
    rf"(?: ?(?P<unit>{_UNIT})| \((?P<bracketed>{_UNIT})\))?",
    re.IGNORECASE,
)
_COUNT = r"\d{1,3}(?:\.\d{1,20})?"
_WEEKS = r"[ -]?(?:weeks?|wks?|w)(?![a-z])"
_DAYS = r"[ -]?(?:days?|d)(?![a-z])"
_AND = r"'?,? ?(?:and |with |plus |\+ ?)?(?:(?:a )?remainder (?:of )?)?'? {0,8}"
_DURATION = re.compile(
    r"(?<![\w./])(?P<minus>(?<![\w)] )[-−])?(?:"
    rf"(?P<w1>\d\d?)(?:{_WEEKS})?(?: ?\+ ?| and | )(?P<d1>[0-6])/7(?:{_WEEKS})?"
    rf"|(?P<w2>{_COUNT}){_WEEKS}(?:{_AND}(?P<d2>\d\d?){_DAYS}"
    r"|(?: ?\+ ?|, (?=\d\)?$))(?P<d2b>[0-6])(?!\.?\d))?"
    rf"|(?P<w3>\d\d?) ?\+ ?(?P<d3>[0-6])(?:{_WEEKS}|(?P<short>)(?!\.?\d| ?[-+=×/]))"
    r"|(?P<pair>(?:[(\[]|^) ?'?(?P<w4>\d\d?)'?, ?'?(?P<d4>\d\d?)'? ?(?:[)\]]|$))"
    r"|weeks ?[:=] ?(?P<w5>\d\d?)[,;]?\s(?:and )?days ?[:=] ?(?P<d5>\d\d?)"
    r")",
    re.IGNORECASE,
)
_SPELLED_COUNT = re.compile(rf"(?<![\w-])(?<!ty )({_WORD})(?= (?:weeks?|days?)\b)", re.IGNORECASE)

_POINTS = frozenset(("point", "points", "pt", "pts", "criteria", "criterion"))
# Pint knows these as inches, years, attoseconds, technical atmospheres and so on.
_NOT_UNITS = frozenset(("a", "am", "are", "as", "at", "in", "is", "on", "or", "per", "to", "us", "x"))
_OPERATOR_WORDS = frozenset(("and", "divided", "minus", "multiplied", "plus", "times", "versus", "vs"))
# Units that no factor links, but that are written for one another.
_STAND_INS = (
    frozenset(("ml/min", "ml/min/1.73m2", "ml/min/1.73")),
    frozenset(("mmol/l", "meq/l", "mosm/kg", "mosm/l", "mmol/kg")),
    frozenset(("mg", "mg/day", "mme", "mme/day")),
)
_RATES = {" daily": "/day", " a day": "/day", " hourly": "/h", " an hour": "/h"}


def _key(unit: str) -> str:
    return unit.lower().replace(" per ", "/").replace(" ", "").replace("^", "").replace("²", "2")


def _analyte(name: str | None) -> Analyte | None:
    known = (item for item in vars(analytes).values() if isinstance(item, Analyte))
    return next((analyte for analyte in known if analyte.name == name), None)


@lru_cache(maxsize=4096)
def _fit(unit: str, asked: str, analyte: str | None) -> tuple[Fit, str | None]:
    """How a stated unit suits the asked one, and its spelling for `convert` if the number must change."""
    for words, symbol in _RATES.items():
        unit = unit.replace(words, symbol)
    if asked and _key(unit) == _key(asked):
        return Fit.EXACT, None
    if unit.lower() in _POINTS:
        return (Fit.BARE if asked else Fit.EXACT), None
    if asked:
        try:
            same = math.isclose(convert(1, unit, asked, _analyte(analyte)), 1)
        except UnitError:
            if any({_key(unit), _key(asked)} <= group for group in _STAND_INS):
                return Fit.NEAR, None
        else:
            return (Fit.EXACT, None) if same else (Fit.NEAR, unit)
    return (Fit.FOREIGN if "/" in unit or is_unit(unit) else Fit.BARE), None


def _magnitude(found: re.Match[str]) -> float | None:
    if found["word"]:
        text = str(_WORDS.index(found["word"].casefold())) if found["word"].isascii() else ""
    else:
        text = found["digits"].replace(",", "")
    try:
        value = float(f"{text}e{(found['e'] or found['power'] or '0').replace('−', '-')}")
    except ValueError:
        return None
    # No clinical quantity comes near this size: it is a model stuck on a digit.
    if value >= 1e16:
        return None
    return value if found["sign"] in (None, "+") else 0.0 - value


def _numbers(text: str, form: AnswerForm) -> Iterator[Mention]:
    asked = {"number": form.unit, "weeks": "days"}.get(form.kind, "")
    for found in _NUMBER.finditer(text):
        if not (found["digits"] or found["word"]) or found["adjective"]:
            continue
        value, unit, end = _magnitude(found), found["unit"], found.end()
        if found["scale"] and value is not None:
            # "7/15" is a score on a scale. For any other quantity it is a division left undone.
            on_a_scale = (form.kind == "score" or not asked) and value <= int(found["top"])
            if not on_a_scale or (form.kind != "score" and "/" in found["scale"]):
                value = None
        if unit and (unit.lower() in _NOT_UNITS or unit.lower() in _OPERATOR_WORDS):
            unit, end = None, found.start("unit")
        fit, source = _fit(unit, asked, form.analyte) if unit else (Fit.BARE, None)
        if found["bracketed"]:
            # Brackets after a number more often hold a remark than a unit.
            inside = _fit(found["bracketed"], asked, form.analyte)
            fit, source = inside if inside[0] > Fit.BARE else (fit, source)
            end = end if fit > Fit.BARE else found.start("bracketed") - 1
        if unit and fit is Fit.BARE and unit.lower() not in _POINTS:
            end = found.start("unit")
        if form.kind == "score" and fit is Fit.BARE and value and value % 0.5:
            fit = Fit.FOREIGN
        converted = False
        if source and value:
            try:
                value, converted = settle(convert(value, source, asked, _analyte(form.analyte))), True
            except UnitError:
                value = None
        yield Mention(found.start(), end - (text[end - 1] == " "), value, fit, converted)


def _durations(text: str, form: AnswerForm) -> Iterator[Mention]:
    """Weeks and days, as total days."""
    in_weeks = form.kind == "weeks"
    for found in _DURATION.finditer(text):
        if not in_weeks and found["short"] is not None:
            continue
        weeks = next(float(found[name]) for name in ("w1", "w2", "w3", "w4", "w5") if found[name])
        days = next((int(found[name]) for name in ("d1", "d2", "d2b", "d3", "d4", "d5") if found[name]), 0)
        total = None if found["minus"] else settle(7 * weeks + days)
        exact = in_weeks and weeks.is_integer()
        yield Mention(*found.span(), total, Fit.EXACT if exact else Fit.NEAR, not exact and bool(total))


def _dates(text: str) -> Iterator[Mention]:
    for found in _DATE.finditer(text):
        try:
            day = parse_date(found[0])
        except DateError:
            day = None
        yield Mention(*found.span(), day, Fit.EXACT)


def _counts_days(form: AnswerForm) -> bool:
    return form.kind == "weeks" or (form.kind == "number" and form.unit.lower() in ("days", "day", "d"))


def _as_digits(word: re.Match[str]) -> str:
    """Padded to the word's length, so that positions in the text still hold."""
    return str(_WORDS.index(word[0].lower())).rjust(len(word[0])) if word[0].isascii() else word[0]


def find_mentions(text: str, form: AnswerForm) -> list[Mention]:
    """Every value of the kind asked for, in the order written."""
    if form.kind == "date":
        return list(_dates(text))
    if not _counts_days(form):
        return list(_numbers(text, form))
    text = _SPELLED_COUNT.sub(_as_digits, text)
    mentions = list(_durations(text, form))
    for duration in mentions:
        text = text[: duration.start] + ";" * (duration.end - duration.start) + text[duration.end :]
    for number in _numbers(text, form):
        if form.kind == "number":
            mentions.append(number)
        elif number.fit is Fit.EXACT:
            mentions.append(Mention(number.start, number.end, number.value, Fit.NEAR, converted=True))
        else:
            # Nothing says whether a bare number is weeks or days. It is kept to show ranges and sums.
            mentions.append(Mention(number.start, number.end, None, Fit.FOREIGN))
    return sorted(mentions, key=lambda mention: mention.start)
