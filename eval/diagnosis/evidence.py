"""What a note bears out.

Reading by pattern is fallible, so the two questions are asked with opposite care. `statements` is strict,
and lists only what the note plainly gives for an input. `locate` is generous, and finds a value wherever
it could be meant. A value is refuted only if even `locate` cannot find it.
"""

import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cache, lru_cache
from typing import Literal

from ...calculators import Analyte, Choice, Day, Finding, Input, Measure, catalogue
from ...calculators.units import UnitError, convert, is_unit
from ...tools.mentions import names_of, pattern_of, unit_after
from ...tools.quotes import Number, numbers_in
from .values import number_of, plausible, same, value_of

Passage = tuple[int, int]


@dataclass(frozen=True, slots=True)
class Sighting:
    given: object
    """What the note says there, as a calculator takes it."""
    passage: Passage
    tie: Literal["own", "open", "foreign"] = "own"
    """Whether it stands under the input's name, under no clear name, or under another's."""
    owner: str = ""
    """That other name."""


def statements(note: str, item: Input) -> list[Sighting]:
    """Each value that the note plainly gives for an input."""
    match item:
        case Measure():
            named = (_sighting(note, item, at) for at in _near_names(note, item))
            return [seen for seen in named if seen.tie == "own" and plausible(item, seen.given)]
        case Finding():
            return list(_findings(note, item))
        case Choice():
            return list(_choices(note, item))
        case _:
            return [seen for seen in _dates(note, item) if seen.tie == "own"]


def places(note: str, item: Input, given: object) -> list[Sighting]:
    """Everywhere that the note has this value, in any unit and under any name. The clearest comes first."""
    if not isinstance(item, Measure):
        seen = _dates(note, item) if isinstance(item, Day) else statements(note, item)
        found = [each for each in seen if same(item, each.given, given)]
    else:
        found = list(_measured(note, item, given))
    return sorted(found, key=lambda each: ("own", "open", "foreign").index(each.tie))


def locate(note: str, item: Input, given: object) -> Sighting | None:
    """Where the note could mean this value of the input."""
    if isinstance(item, Measure) and (seen := _verbatim(note, item, given)):
        return seen
    return next((seen for seen in places(note, item, given) if seen.tie != "foreign"), None)


def checkable(item: Input) -> bool:
    """Whether a note that gives this input must spell its value out. A finding or a grade may be implied."""
    return isinstance(item, Measure | Day) or (isinstance(item, Choice) and item.options[0] in item.terms)


def holds(note: str, number: float) -> bool:
    """Whether a number stands anywhere in the note."""
    return any(found.value == number for found in _numbers(note))


_REACH = 60
"""How far, in characters, a name may stand before its number."""
_BREAK = re.compile(r"[.;]\s+(?=[A-Z])|\n(?!\s*\d)")
_TAIL = re.compile(r"(?:(?!\band\b|\bwith\b)[^,;:.()\n\d]){0,28}")
_COMPOUND = re.compile(
    r"""\d+[ -]?(?:ft|feet|foot|['’′]|years?|lbs?|pounds)\.?[ ,-]{0,2}(?:and )?\d+(?:\.\d+)?"""
    r"""(?:[ -]?(?:inches|inch|in\b|["”″]|months?|oz|ounces))?"""
)
_USUAL_UNITS = (
    *("mmol/L", "µmol/L", "pmol/L", "g/L", "mg/L", "/µL", "/L", "kPa", "°F"),
    *("lb", "g", "m", "in", "s", "months", "weeks", "days"),
)
"""What a number may be in when the note leaves its unit out."""
_OTHER_TESTS = (
    *("C-reactive protein", "CRP", "procalcitonin", "ESR", "ferritin", "troponin", "BNP", "D-dimer"),
    *("lactate", "LDH", "lipase", "amylase", "alkaline phosphatase", "ALP", "GGT", "total protein"),
    *("creatine kinase", "creatinine kinase", "creatinine clearance", "GFR", "eGFR", "uric acid", "LDL"),
    *("magnesium", "phosphate", "phosphorus", "globulin", "fibrinogen", "HbA1c", "TSH", "anion gap"),
)
_TOO_COMMON = frozenset(("age", "aged", "old", "dose", "mg", "length", "fever", "urine", "room air", "coma"))


@cache
def _any_name() -> re.Pattern[str]:
    measures = (item for each in catalogue().values() for item in each.inputs if isinstance(item, Measure))
    terms = {term for item in measures for term in item.terms} - _TOO_COMMON
    return pattern_of(tuple(sorted({*terms, *_OTHER_TESTS})))


@lru_cache(maxsize=64)
def _numbers(note: str) -> tuple[Number, ...]:
    return tuple(numbers_in(note))


def _verbatim(note: str, item: Measure, given: object) -> Sighting | None:
    """The usual case, found without reading the whole note: the name, then the same digits and unit."""
    match given:
        case [int() | float() as number, str(unit)]:
            digits = f"{number:g}"
        case _:
            return None
    at = -1
    while (at := note.find(digits, at + 1)) >= 0:
        after = _AFTER_DIGITS.match(note, at + len(digits))
        if after is None or note[at - 1 : at] not in ("", " ", "(", ":", "=", "\n"):
            continue
        written = unit_after(note, after.end(), number, item)
        if written and value_of(item, (number, written)) != value_of(item, (number, unit)):
            continue
        start, end = max(0, at - 30), after.end()
        name = names_of(item).search(note, start, end + 12)
        if name and not re.search(r"[\d,;]", note[min(name.end(), end) : max(name.start(), at)]):
            end = note.find(written, end) + len(written)
            return Sighting(given, (min(at, name.start()), max(end, name.end())))
    return None


_AFTER_DIGITS = re.compile(r"(?:\.0+|(?<=\.\d)0+)?(?![.,]?\d)")


def _near_names(note: str, item: Measure) -> Iterator[int]:
    names = [name.span() for name in names_of(item).finditer(note)]
    for at, number in enumerate(_numbers(note) if names else ()):
        if any(start - 30 <= number.span.end and number.span.start <= end + _REACH for start, end in names):
            yield at


def _measured(note: str, item: Measure, given: object) -> Iterator[Sighting]:
    value, written = value_of(item, given), number_of(given)
    if not isinstance(value, float) or value != value:
        return
    near = set(_near_names(note, item))
    sizes = [(value - zero) / scale for zero, scale in _scales(item.unit, item.analyte).values()]
    for at, (number, span) in enumerate(_numbers(note)):
        could_be = number == written or any(abs(number - size) <= 0.05 * size for size in sizes)
        if not (could_be or at in near or _COMPOUND.match(note, span.start)):
            continue
        seen = _sighting(note, item, at)
        if same(item, seen.given, given):
            yield seen
        elif isinstance(seen.given, float):  # No unit is written, so any could be meant.
            units = _scales(item.unit, item.analyte) if could_be and seen.tie != "foreign" else ()
            if number == written or any(same(item, (number, unit), given) for unit in units):
                guessed = number != written and seen.tie == "own" and plausible(item, number)
                yield replace(seen, tie="open") if guessed else seen


@cache
def _scales(unit: str, analyte: Analyte | None) -> dict[str, tuple[float, float]]:
    """Each usual unit that converts to `unit`, with the zero and the scale of that conversion."""
    scales = {unit: (0.0, 1.0)}
    for other in (*_USUAL_UNITS, ""):
        with suppress(UnitError):
            zero, one = (convert(mark, other, unit, analyte) for mark in (0, 1))
            scales[other] = (zero, one - zero)
    return scales


def _sighting(note: str, item: Measure, at: int) -> Sighting:
    """The note's number at this place, read as a value of the measurement."""
    numbers = _numbers(note)
    number, (start, end, _) = numbers[at]
    given: object = number
    if (compound := _COMPOUND.match(note, start)) and plausible(item, compound[0]):
        given, end, unit = compound[0], compound.end(), "compound"
    elif unit := unit_after(note, end, number, item):
        given, end = (number, unit), note.find(unit, end) + len(unit)

    earlier = [each.span for each in numbers[max(0, at - 4) : at] if each.span.end <= start]
    second_of_pair = bool(earlier) and note[earlier[-1].end : start].strip() == "/"
    if second_of_pair and item.name == "diastolic":
        start = earlier.pop().start
    reach = max(earlier[-1].end if earlier else 0, start - _REACH)
    reach = max((found.end() for found in _BREAK.finditer(note, reach, start + 1)), default=reach)

    before = list(names_of(item).finditer(note, reach, start))
    others = [name for name in _any_name().finditer(note, reach, start) if not _is_own(item, name[0])]
    tail = _TAIL.match(note, end)
    after = names_of(item).search(note, numbers[at].span.end, tail.end() if tail else end)
    if before and not (others and others[-1].end() >= before[-1].end()):
        passage = (before[-1].start(), end)
    elif after and not others:
        passage = (start, max(end, after.end()))
    elif others and not _listed(note, reach, end, before, others[-1]) and not after:
        return Sighting(given, (others[-1].start(), end), "foreign", others[-1][0])
    else:
        return Sighting(given, (start, end), "open")
    following = re.match(r"[ -]?([^\s,;.()-]+)", note[end : end + 20])
    wrong_unit = not unit and following is not None and is_unit(following[1])
    wrong_half = item.name == "diastolic" and not second_of_pair and note[end : end + 1] == "/"
    return Sighting(given, passage, "open" if wrong_unit or wrong_half else "own")


def _is_own(item: Measure, name: str) -> bool:
    """Under a heading of "Urine", plain "sodium" names the urine sodium."""
    return any(name.lower() in term.lower().split() or name.lower() == term.lower() for term in item.terms)


def _listed(note: str, start: int, end: int, own: list[re.Match[str]], other: re.Match[str]) -> bool:
    """Whether names and numbers come in separate lists, as in "AST and ALT were 45 and 60"."""
    apart = bool(own) and own[-1].end() <= other.start()
    return apart or "respective" in _BREAK.split(note[start : end + 120], maxsplit=1)[0]


_DATE = re.compile(
    r"\b(?:\d{1,4}[-/.]\d{1,2}[-/.]\d{2,4}|[A-Z][a-z]{2,8}\.? \d{1,2}(?:st|nd|rd|th)?,? \d{4}"
    r"|\d{1,2}(?:st|nd|rd|th)? (?:of )?[A-Z][a-z]{2,8},? \d{4})\b"
)


def _dates(note: str, item: Input) -> Iterator[Sighting]:
    reach = 0
    for found in _DATE.finditer(note):
        name = names_of(item).search(note, max(reach, found.start() - _REACH), found.start())
        if plausible(item, found[0]):
            yield Sighting(found[0], ((name or found).start(), found.end()), "own" if name else "open")
        reach = found.end()


_SEXES = {"male": ("gentleman", "he", "his", "him", "Mr"), "female": ("lady", "she", "her", "Mrs", "Ms")}


def _choices(note: str, item: Choice) -> Iterator[Sighting]:
    for option in item.options if checkable(item) else ():
        synonyms = [word for word, meant in (item.synonyms or {}).items() if meant == option and word[2:]]
        words = "|".join(map(re.escape, [option, *synonyms, *_SEXES.get(option, ())]))
        if found := re.search(rf"\b(?:{words})\b", note, re.IGNORECASE):
            yield Sighting(option, found.span())


_CLAUSE = re.compile(r"[.;:](?:\s|$)|\n|\b(?:but|however|although|though|except|apart from)\b", re.IGNORECASE)
_DENIED_BEFORE = re.compile(
    r"\b(?:no|not|non|nor|neither|never|without|den(?:y|ies|ied|ying)"
    r"|negative for|absence of|free of)\b|n't\b",
    re.IGNORECASE,
)
_DENIED_AFTER = re.compile(
    r"[^,.;\n]{0,30}?\b(?:absent|negative|ruled out|excluded|denied|not (?:present|seen|noted|found))\b"
    r"|\w*: ?(?:no|none)\b",
    re.IGNORECASE,
)
_ASSERTED_AGAIN = re.compile(r"(?:,|\band) (?:\w+ )?(?:has|had|is|was|with|reports|presents)\b")


def _findings(note: str, item: Finding) -> Iterator[Sighting]:
    """Each place that names the finding, as present or as denied."""
    for name in names_of(item).finditer(note):
        lead = _CLAUSE.split(note[max(0, name.start() - 100) : name.start()])[-1]
        denials = list(_DENIED_BEFORE.finditer(lead))
        end = name.end() + len(re.split(r"\W", note[name.end() : name.end() + 20], maxsplit=1)[0])
        if denials and not _ASSERTED_AGAIN.search(lead, denials[-1].end()):
            yield Sighting(False, (name.start() - len(lead) + denials[-1].start(), end))
        elif denial := _DENIED_AFTER.match(note, name.end()):
            yield Sighting(False, (name.start(), denial.end()))
        else:
            yield Sighting(True, (name.start(), end))


_HEDGE = re.compile(
    r"\b(?:family|mother|father|brother|sister|parent|possibl|suspect|risk|concern|rule out|gestational|pre"
    r"-|pulmonary|portal|insipidus|heat|if\b|\?)",
    re.IGNORECASE,
)


def settles(note: str, item: Finding, present: bool) -> Sighting | None:
    """Where the note leaves no doubt that a finding is present, or that it is absent.

    Naming a finding does not show that a criterion with conditions is met ("uncontrolled", "in the last
    month"), so only a criterion that is no more than its name can be shown present.
    """
    seen = statements(note, item)
    if not seen or any(each.given != present for each in seen):
        return None
    name = item.name.replace("_", " ")
    plain = re.fullmatch(rf"(?:history of )?(?:congestive )?{name}(?: mellitus)?", item.label)
    for each in seen:
        start, end = each.passage
        lead = _CLAUSE.split(note[max(0, start - 60) : start])[-1]
        if not present:
            return each if end - start <= 45 else None
        if plain and name in note[start:end].lower() and not _HEDGE.search(lead + note[start : end + 12]):
            return each
    return None
