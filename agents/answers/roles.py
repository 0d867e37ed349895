"""What each value is doing in its sentence: concluding, feeding a sum, or only passing by."""

import math
import re
from bisect import bisect_right
from dataclasses import dataclass, replace

from .form import AnswerForm
from .mentions import Fit, Mention, find_mentions


@dataclass(frozen=True)
class Candidate:
    """A value that might be the answer. A range, a bound or a list is a candidate without a value."""

    mention: Mention
    sentence: int
    """Where its sentence starts."""
    operand: bool
    """Part of an expression."""
    stated: bool
    """Follows "is", "=" or the like."""
    concluded: bool
    """The outcome of arithmetic, or announced by a word such as "therefore" or "total"."""
    aside: bool
    """In brackets, or in a clause that gives a reason or a condition."""
    listed: bool
    alone: bool
    """Opens its line, and nothing but punctuation or an aside follows it."""


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


_ABOUT = (
    r"(?:(?:approximately|approx|about|around|roughly|nearly|exactly|therefore|thus|likely|only|now|still"
    r"|just|equal to|equivalent to|~|=) ?){0,3}"
)
_SUBORDINATE = (
    r"(?:because|since|given|using|assuming|based on|where|with|from|if|when|after|despite|as(?! of| $))"
)
SENTENCE_END = re.compile(r"[.!?]'?(?= |$)|\n")
_CLAUSE_START = _words(rf"[,;] |\b(?={_SUBORDINATE} |(?:which|but|so|and the|giving|resulting) )")
_ASIDE = _words(rf"(?:• )?(?:{_SUBORDINATE}|(?:which )?(?:indicat|suggest|plac|put)\w*) ")
_STATED = _words(
    r"(?:[=:→]|\b(?:is|are|be|equals?|get|gives?(?: us)?|gives an? \w{1,12} of|giving|yields?|yielding"
    r"|(?:comes?|rounds?|rounded|out|up|down|correspond(?:s|ing)) to(?: an?)?|results? in"
    r"|(?:score|total|sum) (?:of|at)|scores?|totals?|totall?ing|as|on))"
    rf" ?{_ABOUT}[(\[' ]{{0,3}}$"
)
_OUTCOME = _words(rf"\b(?:get|gives?(?: us)?|yields?|(?:comes?|rounds?|out) to|results? in) {_ABOUT}$")
_CONCLUSION = _words(
    r"\b(?:answer|final|result(?:ing)?|therefore|thus|hence|so|conclusion|round(?:ed|ing))\b"
)
_TOTAL = _words(r"\b(?:total\w*|overall|sum|final|answer)\b")
_SUBJECT = {
    "score": _words(r"\b(?:score|total\w*|overall|sum|index)\b"),
    "date": _words(r"\b(?:due|EDD|EDC|delivery|conception)\b"),
    "weeks": _words(r"\b(?:gestational age|E?GA)\b"),
}
_NOT_A_RESULT_BEFORE = _words(
    r"(?:\b(?:step|stage|class|grade|type|item|table|day|version|lead|criterion"
    r"|confidence'?(?: is|:| =)|out of|(?:multipl|divid)\w{1,4}(?: \w{1,9})? by|not|instead of"
    r"|rather than|nearest)"
    r"|\b(?:(?<!is )normal(?:ly)?|reference|range|threshold|cut-?off|maximum|minimum)"
    r"(?: (?:range|value|limit|score|possible)){0,2}(?: is| of|:| =)?"
    r"|^normal(?: [\w']{1,15}){1,4} (?:is|are))"
    rf" {_ABOUT}$"
)
_AGE = _words(r"(?<!gestational )\baged?(?: is| of|:| =)? $")
_NOT_A_RESULT_AFTER = _words(r" (?:decimal|significant|CKD|years? old)")
_PART_OF_SCORE = _words(
    r"(?: each)? (?:for(?! (?:this|the) patient| a total)|(?:is|are) (?:added|given|awarded))\b"
)
_ITEM_GIVES = _words(r"\w (?:gives|scores|yields) $")
_INTERPRETED = _words(
    r" (?:\w{1,12}ly )?(?:indicat|suggest|correspond|mean|impl|warrant|is considered|would)"
)
_HYPOTHETICAL = _words(
    r"^\W*(?:note|for reference|(?:an? (?:\S{1,20} )?score|scores|values))\b"
    r"|\b(?:if|had)\b.{0,200}\b(?:would|could)\b|\bwould\b.{0,200}\bif\b"
)
_BOUND_BEFORE = _words(
    r"(?:(?<![-=])>=?|<=?|[≤≥]"
    r"|\b(?:(?:\w{1,7} )?than(?: or equal to)?|at least|at most|(?<!add )(?<!adds )up to|over|under|above"
    r"|below|exceeds|between)) ?$"
)
_BOUND_AFTER = _words(
    r"\+(?! ?[\w(])| (?:or|and) (?:more|less|higher|lower|greater|above|below|over|fewer)\b"
)
_PRONOUN = _words(r"\b(?:which|this|that|it)\b")
_OPERATOR = r"(?:[+×/÷^]|\b(?:x|plus|minus|times|divided by|multiplied by)\b)"
_OPERATOR_BEFORE = _words(
    rf"(?:{_OPERATOR}|√|\b(?:sqrt|ln|log|exp|min|max|round)(?=\()|[\d)] ?[-−])[ (\[]{{0,5}}$"
)
_OPERATOR_AFTER = _words(
    rf"[ )\]]{{0,5}}(?:\([^()\n]{{1,40}}\) ?)?(?:{_OPERATOR}|x(?=\d)|[-−] ?(?=[\d(]|[a-z]{{1,12}}\)))"
)
_RANGE = _words(r"-| ?(?:to|through) ?")
_ALTERNATIVE = _words(
    r"(?: \([^()]{1,40}\)| (?:using|if) [^.,;\n]{1,40}(?=[,;]))?"
    r"(?:'?[,;]? ?(?:and )?'?|(?: [^.\n]{1,40}?)?,? \(?(?:or|vs|versus) .{0,16})"
)
_RESTATED = _words(rf"[ ,(\[]{{0,3}}(?:(?:or|i\.e|which is|that is|equivalent to|/),? ?)?{_ABOUT}[(']{{0,2}}")
_LINE_START = _words(rf"[(\[' ]{{0,3}}{_ABOUT}")
_ENDS_THOUGHT = _words(rf"[)\]']{{0,2}} ?(?:$|[-.,;:!(\n]|{_SUBORDINATE} )")
_CONTEXT = 80


def _restates(first: Mention, second: Mention, between: str) -> bool:
    """The two are one quantity in two units, as in "1.2 L/day (50 mL/h)"."""
    lesser, better = sorted((first.fit, second.fit))
    if better is not Fit.EXACT or lesser is Fit.EXACT or not _RESTATED.fullmatch(between):
        return False
    if not (isinstance(first.value, float) and isinstance(second.value, float)):
        return False
    if lesser is Fit.BARE:
        # A fraction, and then its percentage.
        return math.isclose(100 * first.value, second.value, rel_tol=0.05)
    return "(" in between or (lesser is Fit.NEAR and math.isclose(first.value, second.value, rel_tol=0.05))


def _join(text: str, first: Mention, second: Mention) -> Mention | None:
    """Neighbours as one mention, if they are a range, alternatives, or one quantity in two units."""
    between = text[first.end : second.start]
    if len(between) > _CONTEXT:
        return None
    best = max(first, second, key=lambda mention: mention.fit)
    both = replace(best, start=first.start, end=second.end)
    if _restates(first, second, between):
        return replace(both, end=both.end + ("(" in between and text.startswith(")", both.end)))
    # "4, 4.8% risk" is two facts, and "3, 4 points" is two answers.
    alike = first.fit is second.fit or min(first.fit, second.fit) > Fit.FOREIGN or first.value is None
    listed = alike and _ALTERNATIVE.fullmatch(between) and not _OPERATOR_AFTER.match(text, second.end)
    if listed and ("or" in between or not _PART_OF_SCORE.match(text, second.end)):
        return both if first.value == second.value and between.strip() else replace(both, value=None)
    if _RANGE.fullmatch(between) and not text[second.end : second.end + 3].lstrip(" )").startswith("="):
        return replace(both, value=None)
    return None


def _joined(text: str, mentions: list[Mention]) -> list[Mention]:
    joined: list[Mention] = []
    for mention in mentions:
        if joined and (both := _join(text, joined[-1], mention)):
            joined[-1] = both
        else:
            joined.append(mention)
    return joined


def _passes_by(text: str, mention: Mention, before: str) -> bool:
    """It is a step number, a stage, an age, a normal value or the like."""
    return bool(
        _NOT_A_RESULT_BEFORE.search(before)
        or _NOT_A_RESULT_AFTER.match(text, mention.end)
        or (mention.fit <= Fit.BARE and _AGE.search(before))
    )


def _is_operand(text: str, mention: Mention, before: str, previous: Candidate | None) -> bool:
    return bool(
        _OPERATOR_BEFORE.search(before[-20:])
        or _OPERATOR_AFTER.match(text, mention.end)
        or (previous and text[previous.mention.end : mention.start].strip() in ("-", "−", ""))
    )


def _candidate(
    text: str, mention: Mention, sentence: range, previous: Candidate | None, form: AnswerForm
) -> Candidate | None:
    """The role of one mention, given the candidate before it in the same sentence."""
    before = text[max(sentence.start, mention.start - 3 * _CONTEXT) : mention.start].lstrip()
    after = text[mention.end : min(sentence.stop, mention.end + 3 * _CONTEXT)]
    near, clause = before[-_CONTEXT:], _CLAUSE_START.split(before)[-1]
    operand = _is_operand(text, mention, near, previous)
    if _passes_by(text, mention, near) and not (operand and previous):
        return None
    if (bound := _BOUND_BEFORE.search(near)) or _BOUND_AFTER.match(after):
        # "This is below 30" compares a result. "The GFR is below 30" stands in place of one.
        if _PRONOUN.search(clause):
            return None
        near = near[: bound.start()] if bound else near
        mention, operand = replace(mention, value=None), False

    stated = bool(_STATED.search(near))
    listed = text.startswith("•", sentence.start)
    worked_out = near.rstrip(" ~").endswith(("=", "→")) and bool(
        previous and (previous.operand or previous.concluded or previous.mention.value is None)
    )
    subject = _SUBJECT.get("weeks" if form.unit == "days" else form.kind)
    concluded = worked_out or (
        stated
        and bool(
            _CONCLUSION.search(before.rpartition(";")[2])
            or _OUTCOME.search(near)
            or (subject and subject.search(clause))
        )
    )
    if form.kind == "score" and not _TOTAL.search(clause):
        if _PART_OF_SCORE.match(after):
            concluded = stated = False
            mention = replace(mention, value=None) if previous else mention
        elif listed or (_ITEM_GIVES.search(clause) and not _PRONOUN.search(clause)):
            concluded = worked_out

    remark = bool(_INTERPRETED.match(after) or _HYPOTHETICAL.search(before + after))
    bracketed = before.count("(") > before.count(")") and not (stated and near.endswith("("))
    opens_line = sentence.start == 0 or text[sentence.start - 1] == "\n"
    return Candidate(
        mention,
        sentence.start,
        operand,
        stated=stated and not remark,
        concluded=concluded and not remark and not bracketed,
        aside=remark or bracketed or bool(_ASIDE.match(clause) and not worked_out),
        listed=listed,
        alone=opens_line
        and not operand
        and bool(_LINE_START.fullmatch(before) and _ENDS_THOUGHT.match(after)),
    )


def find_candidates(text: str, form: AnswerForm) -> list[Candidate]:
    """The values in plain text that could be its answer, in the order written."""
    starts = [0, *(found.end() for found in SENTENCE_END.finditer(text)), len(text)]
    candidates: list[Candidate] = []
    for mention in _joined(text, find_mentions(text, form)):
        index = bisect_right(starts, mention.start)
        sentence = range(starts[index - 1], starts[index])
        previous = candidates[-1] if candidates and candidates[-1].sentence == sentence.start else None
        if candidate := _candidate(text, mention, sentence, previous, form):
            candidates.append(candidate)
    return candidates
