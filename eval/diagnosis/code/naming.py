"""Which of a calculator's inputs an identifier names."""

from collections.abc import Iterable, Sequence
from functools import lru_cache

from ....calculators import Choice, Input, Measure
from ....calculators.units import is_unit
from .source import Constant, words_of

Words = Sequence[str]

_RULE_WORDS = frozenset(
    words_of("adjusted adj beta coef coeff coefficient const constant conversion corrected cutoff equivalent")
    + words_of("exponent factor ideal k limit lower max maximum min minimum mme molar molecular multiplier")
    + words_of("normal potency ratio ref reference standard threshold upper")
)
POINT_WORDS = frozenset(("point", "points", "pts", "score", "subscore"))
_DENIALS = frozenset(("no", "not", "non", "absence", "absent", "without", "lack", "lacks"))
_VAGUE = frozenset(("or", "of", "per", "the", "and", "in", "disease", "use", "high", "other", "rate", "risk"))
_FILLERS = frozenset(
    words_of("actual blood count current in level measured patient per plasma pt serum total value")
)
_SPELLINGS = {
    "sex": ("gender",),
    "previous": ("prior", "history", "past", "previously", "hx"),
    "day": ("daily", "freq", "frequency", "times", "doses"),
    "dose": ("mg", "mcg", "dosage", "strength", "amount"),
    "weight": ("wt",),
    "height": ("ht",),
    "systolic": ("sys",),
    "diastolic": ("dia", "dias"),
    "cholesterol": ("chol",),
    "triglycerides": ("trig", "trigs"),
    "source": ("from", "input", "original", "current"),
    "target": ("to", "output", "desired", "new"),
    "current": ("today", "todays", "now"),
    "urine": ("urinary", "u"),
    "treated": ("treatment", "meds", "medication", "medicated", "rx"),
    "kidney": ("renal",),
}
"""What programs call the words in inputs' names. The inputs' own terms are what notes call them."""


def is_part_of_rule(constant: Constant, item: Input) -> bool:
    """As `normal_albumin`, `stroke_points` and an entry in `conversion_factors` are."""
    own = {word for text in (item.name, *item.terms) for word in words_of(text)}
    banned = (_RULE_WORDS | POINT_WORDS) - own - ({"score"} if item.name == "gcs" else set[str]())
    table = {word.removesuffix("s") for word in words_of(constant.table) if constant.number is not None}
    if not isinstance(item, Measure):
        table -= {"factor"}  # `risk_factors` holds findings.
    return not banned.isdisjoint({*constant.words, *table})


def is_plain(constant: Constant, item: Input) -> bool:
    """Whether the name is the input's and no more, unlike `weight_loss` or `remaining_weight`."""
    own = {word for text in (item.name, item.label, *item.terms) for word in words_of(text)}
    own.update(*(_SPELLINGS.get(word, ()) for word in own.copy()))
    return all(
        word in own or word in _FILLERS or not word.isalpha() or is_unit(word) for word in constant.words
    )


def denies(words: Words) -> bool:
    return not _DENIALS.isdisjoint(words)


def _is(word: str, term: str) -> bool:
    """A long term may be a word's stem, as in a note."""
    return word == term or (len(term) > 4 and word.startswith(term)) or word == f"{term}s"


@lru_cache(maxsize=1024)
def _vocabulary(name: str, terms: tuple[str, ...], label: str) -> tuple[Words, list[Words], frozenset[str]]:
    own = [word for word in words_of(name) if word not in _VAGUE] or words_of(name)
    hints = frozenset(word[:5] for word in words_of(label) if len(word) > 3) - _VAGUE
    return own, [words_of(term) for term in terms], hints


def strength(words: Words, item: Input) -> float:
    """How well the words name the input: 0 for not at all, and about 1 for each word that does."""
    own, terms, hints = _vocabulary(item.name, item.terms, item.label)
    termed = {
        at + offset
        for term in terms
        for at in range(len(words) - len(term) + 1)
        if term and all(map(_is, words[at:], term))
        for offset in range(len(term))
    }
    hits = [
        {at for at, word in enumerate(words) if _is(word, part) or word in _SPELLINGS.get(part, ())}
        for part in own
    ]
    share = sum(map(bool, hits)) / len(own)
    if not termed and share < 1 and not (isinstance(item, Choice) and hits[0]) and sum(map(bool, hits)) < 2:
        return 0
    covered = termed.union(*hits)
    hinted = sum(word[:5] in hints for at, word in enumerate(words) if at not in covered)
    return len(covered) + share + 0.2 * hinted


def named(words: Words, items: Iterable[Input]) -> list[Input]:
    """The input that the words name best, or all that tie."""
    strengths = [(strength(words, item), item) for item in items]
    best = max((value for value, _ in strengths), default=0)
    return [item for value, item in strengths if value == best > 0]
