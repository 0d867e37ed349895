"""Finds the calculator that a question asks for: by its name where it has one, and otherwise by search."""

import re
import threading
import unicodedata
from collections.abc import Iterable
from functools import cache, cached_property, lru_cache
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from ..calculators import Calculator, Choice, WorkupError, catalogue
from .index import Index

_CACHED_QUERIES = 1024


class Hit(NamedTuple):
    calculator: Calculator
    score: float
    """Orders the hits of one query. A named calculator has 1, the most possible."""
    named: bool
    """The query asks for this calculator by its title or an alias, and for nothing else."""


class FormulaIndex:
    """Safe to share between threads. Chroma and the embedder are loaded by the first `search`."""

    def __init__(self, calculators: Iterable[Calculator]) -> None:
        self._calculators = list(calculators)
        self._by_name = {calculator.name: calculator for calculator in self._calculators}
        self._index = Index((calculator.name, _document(calculator)) for calculator in self._calculators)
        self._named = lru_cache(_CACHED_QUERIES)(_Names(self._calculators).asked_for)
        self._ranked = lru_cache(_CACHED_QUERIES)(self._rank)

    def named(self, query: str) -> Calculator | None:
        """The one calculator that the query asks for by name, or None if there is any doubt."""
        return self._named(query)

    def search(self, query: str, k: int = 3) -> list[Hit]:
        """The k likeliest calculators, best first."""
        if k < 0:
            raise WorkupError(f"The number of search results cannot be negative, but is {k}.")
        return list(self._ranked(query)[:k])

    def _rank(self, query: str) -> tuple[Hit, ...]:
        # What follows the question mark is mostly about format, so the question itself counts twice.
        views = dict.fromkeys((query.strip(), "".join(query.partition("?")[:2]).strip()))
        scores: dict[str, float] = {}
        for view in views:
            for name, score in self._index.search(view, len(self._calculators)):
                scores[name] = scores.get(name, 0) + score / len(views)
        named = self.named(query)
        hits = [Hit(self._by_name[name], score, False) for name, score in scores.items()]
        others = sorted((hit for hit in hits if hit.calculator is not named), key=lambda hit: -hit.score)
        return (Hit(named, 1.0, True), *others) if named else tuple(others)


_lock = threading.Lock()


def formula_index() -> FormulaIndex:
    """The index of the built-in calculators."""
    with _lock:
        return _built_in()


@cache
def _built_in() -> FormulaIndex:
    return FormulaIndex(catalogue().values())


def _document(calculator: Calculator) -> str:
    names = ", ".join((calculator.title, *calculator.aliases))
    return f"{names}. {calculator.purpose} From {_inputs(calculator)}."


def _inputs(calculator: Calculator) -> str:
    options = [option for item in calculator.inputs if isinstance(item, Choice) for option in item.options]
    return "; ".join([*(item.label for item in calculator.inputs), *dict.fromkeys(options)]).replace("_", " ")


_SYNONYMS: dict[str, str] = {
    **dict.fromkeys(("index", "criteria", "rule", "scale"), "score"),
    **dict.fromkeys(("equation", "method"), "formula"),
}
_WORD = re.compile(r"[^\W\d_]+|\d+(?:\.\d+)?")
# Possessives, areas and example dates, whose letters and digits would pass for part of a name.
_NOISE = re.compile(
    r"['’]s\b|1\.73|(?<![^\W\d])m\^?2\b|\b(?:\d{1,4}|[MDY]{1,4})(?:/(?:\d{1,4}|[MDY]{1,4})){2}\b"
)
_SENTENCE_END = re.compile(r"(?<=[.?!])\s")


def _written(text: str) -> list[str]:
    return _WORD.findall(_NOISE.sub(" ", unicodedata.normalize("NFKC", text)))


def _key(word: str) -> str:
    word = word.casefold().replace("ae", "e").replace("oe", "e")
    word = word.removesuffix("s") if len(word) > 4 else word
    return _SYNONYMS.get(word, word)


def _keys(text: str) -> frozenset[str]:
    return frozenset(map(_key, _written(text)))


_JOINERS = _keys("a an the of for in to and")
_COMMANDS = _keys("calculate compute determine")
_OPENERS = _COMMANDS | _keys("what find give report")
_ASKING = (_JOINERS | _OPENERS) | _keys(
    """is are was be this his her their patient please me you your should can use using based on by according
    as per terms score formula calculated estimate estimated value level concentration serum total number
    points met answer return output"""
)
_UNITS = _keys(
    "mg g kg dl ml l liters litres mmol meq mosm mm hg mmhg ms msec min h hr hour day weeks percent"
)
_ASIDES = _keys("if one derived from likelihood probability quantity different each")
_DOUBTS = _keys("not no without instead rather except other given whose with versus vs why which")
_METHODS = _keys("formula score version variant modification correction calculator factor coefficient")


class _Lexicon:
    """The words that belong to one calculator."""

    def __init__(self, calculator: Calculator) -> None:
        self.calculator = calculator
        names = (calculator.title, *calculator.aliases)
        self.names = [words for name in names if (words := _keys(name) - _JOINERS)]
        self.name_words = _keys(" ".join(names))
        # An eponym or a year in the prose may be a rival's: "replaces the 2009 equation".
        subject = re.sub(r"(?<=[^.] )[A-Z][a-z]+|\d{4}", "", calculator.purpose)
        self.input_words = _keys(_inputs(calculator))
        own = self.name_words | self.input_words | _keys(f"{subject} {calculator.citation}")
        self.known = own | _ASKING | _UNITS | _ASIDES

    def mention(self, words: set[str]) -> frozenset[str]:
        """The words of each of its names that is there in full, in any order."""
        return frozenset(word for name in self.names if name <= words for word in name)

    def explains(self, question: list[str]) -> bool:
        """Whether the sentence asks for this and no more: "urine anion gap" and "MELD 3.0" say more."""
        if not set(question) <= self.known - (_DOUBTS - self.name_words):
            return False
        opener = next((at for at, word in enumerate(question) if word in _OPENERS), 0)
        lead, request = question[:opener], question[opener:]
        # "Based on the BMI, what is the weight?" and "the heart rate for Bazett's formula" ask for an input.
        wanted = [word for word in request if word not in _ASKING]
        if self.name_words.isdisjoint(wanted) or wanted[0] in self.input_words - self.name_words:
            return False
        if self.mention(set(request)) and not ({"and", "or"} - self.name_words).isdisjoint(request):
            return False
        clauses = [clause for clause in (lead, request) if self.mention(set(clause))] or [question]
        return all(map(self._stands_alone, clauses))

    def _stands_alone(self, clause: list[str]) -> bool:
        """Even a word of its own subject makes another thing of a name that it touches: "LDL/HDL ratio"."""
        present = [name for name in self.names if name <= set(clause)]
        shortest = (name for name in present if not any(other < name for other in present))
        mention = frozenset[str]().union(*shortest) - _ASKING
        beside = {
            word
            for at, here in enumerate(clause)
            if here in mention
            for word in clause[max(at - 1, 0) : at + 2]
        }
        return beside <= self.name_words | _ASKING


class _Names:
    """Matches by a closed vocabulary. No list could hold every calculator that we lack, so any word of the
    question that the candidate cannot account for is a reason to doubt it."""

    def __init__(self, calculators: list[Calculator]) -> None:
        self._calculators = calculators

    @cached_property
    def _lexicons(self) -> list[_Lexicon]:
        return [_Lexicon(calculator) for calculator in self._calculators]

    @cached_property
    def _known(self) -> frozenset[str]:
        return _DOUBTS.union(*(lexicon.known for lexicon in self._lexicons))

    @cached_property
    def _spellings(self) -> dict[str, str]:
        names = (name for each in self._calculators for name in (each.title, *each.aliases))
        return {word: word for name in names for word in sorted(_keys(name)) if word.isalpha()} | _SYNONYMS

    def _read(self, written: str) -> str:
        word = _key(written)
        if word in self._known or len(word) < 5:
            return word
        close = process.extract(word, list(self._spellings), scorer=OSA.distance, score_cutoff=2)
        for other, edits, _ in close:
            # A letter in front is no typo: qSOFA, pSOFA.
            if word[0] == other[0] and word[1:] != other and (edits == 1 or sorted(word) == sorted(other)):
                return self._spellings[other]
        return word

    def asked_for(self, query: str) -> Calculator | None:
        sentences = _SENTENCE_END.split(query.strip())
        questions = [sentence for sentence in sentences if sentence.endswith("?")] or sentences[:1]
        if len(questions) > 1:
            return None
        question = [self._read(word) for word in _written(questions[0])]
        mentions = {lexicon: lexicon.mention(set(question)) for lexicon in self._lexicons}
        mentioned = frozenset[str]().union(*mentions.values())
        # The most specific name is the one that takes in the words of all the others.
        fitting = [
            lexicon
            for lexicon, words in mentions.items()
            if words and mentioned <= lexicon.name_words | _ASKING and lexicon.explains(question)
        ]
        if len(fitting) != 1:
            return None
        remarks = (sentence for sentence in sentences if sentence != questions[0])
        return (
            None if any(self._redirects(remark, fitting[0]) for remark in remarks) else fitting[0].calculator
        )

    def _redirects(self, remark: str, lexicon: _Lexicon) -> bool:
        """Whether another sentence may ask for a different method, or a second result."""
        written = _written(remark)
        words = [self._read(word) for word in written]
        if not _METHODS.isdisjoint(words) or not _COMMANDS.isdisjoint(words):
            return not set(words) <= lexicon.known - _DOUBTS
        return any(
            word not in lexicon.known and re.fullmatch(r"[A-Z]\w*|(?:19|20)\d\d", original)
            for original, word in zip(written[1:], words[1:], strict=True)
        )
