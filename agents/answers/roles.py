"""What each value is doing in its sentence: concluding, feeding a sum, or only passing by."""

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
    r"(?:(?:approximately|approx|about|around|roughly|nearly|exactly|therefore|thus|likely|only|now|still|just"
    r"|equal to|~|=) ?){0,3}"
)
_SUBORDINATE = r"(?:because|since|given|using|assuming|based on|where|with|from|if|when|after|despite|as(?! of))"
SENTENCE_END = re.compile(r"[.!?](?= |$)|\n")
_CLAUSE_START = _words(rf"[,;] |\b(?={_SUBORDINATE} |(?:which|but|so|and the|giving|resulting) )")
_ASIDE = _words(rf"(?:• )?(?:{_SUBORDINATE}|(?:which )?(?:correspond|indicat|suggest|mean|plac|put)\w*) ")
_STATED = _words(
    r"(?:[=:→]|\b(?:is|are|be|equals?|get|gives?(?: us)?|giving|yields?|yielding|(?:comes?|rounds?|rounded|out"
    rf"|up|down) to|results? in|(?:score|total|sum) (?:of|at)|scores?|totals?|totall?ing|as|on)) ?{_ABOUT}[(\[' ]{{0,3}}$"
)
_OUTCOME = _words(rf"\b(?:get|gives?(?: us)?|yields?|(?:comes?|rounds?|out) to|results? in) {_ABOUT}$")
_CONCLUSION = _words(r"\b(?:answer|final|result(?:ing)?|therefore|thus|hence|so|conclusion|round(?:ed|ing))\b")
_TOTAL = _words(r"\b(?:total\w*|overall|sum|final|answer)\b")
_SUBJECT = {
    "score": _words(r"\b(?:score|total\w*|overall|sum|index)\b"),
    "date": _words(r"\b(?:due|EDD|EDC|delivery|conception)\b"),
    "weeks": _words(r"\b(?:gestational age|E?GA)\b"),
}
_NOT_A_RESULT_BEFORE = _words(
    r"(?:\b(?:step|stage|class|grade|type|item|table|day|version|lead|criterion"
    r"|confidence'?(?: is|:| =)|out of|(?:multipl|divid)\w{1,4}(?: \w{1,9})? by|not|instead of|rather than|nearest)"
    r"|\b(?:normal(?:ly)?|reference|range|threshold|cut-?off|maximum|minimum)(?: (?:range|value|limit|score|possible))"
    r"{0,2}(?: is| of|:| =)?|^normal(?: [\w']{1,15}){1,4} (?:is|are))"
    rf" {_ABOUT}$"
)
_AGE = _words(r"(?<!gestational )\baged?(?: is| of|:| =)? $")
_NOT_A_RESULT_AFTER = _words(r" (?:decimal|significant|CKD|years? old)")
_PART_OF_SCORE = _words(r"(?: each)? (?:for(?! (?:this|the) patient| a total)|(?:is|are) (?:added|given|awarded))\b")
_INTERPRETED = _words(r" (?:\w{1,12}ly )?(?:indicat|suggest|correspond|mean|impl|warrant|is considered|would)")
_HYPOTHETICAL = _words(r"^\W*(?:note|for reference|(?:an? (?:\S{1,20} )?score|scores|values))\b|\b(?:if|had)\b.{0,200}\b(?:would|could)\b|\bwould\b.{0,200}\bif\b")
_BOUND_BEFORE = _words(
    r"(?:(?<![-=])>=?|<=?|[≤≥]|\b(?:than(?: or equal to)?|at least|at most|(?<!add )(?<!adds )up to|over|under|above"
    r"|below|exceeds|between)) ?$"
)
_BOUND_AFTER = _words(r"\+(?! ?[\w(])| (?:or|and) (?:more|less|higher|lower|greater|above|below|over|fewer)\b")
_PRONOUN = _words(r"\b(?:which|this|that|it)\b")
_OPERATOR = r"(?:[+×/÷^]|\b(?:x|plus|minus|times|divided by|multiplied by)\b)"
_OPERATOR_BEFORE = _words(rf"(?:{_OPERATOR}|√|\b(?:sqrt|ln|log|exp|min|max|round)(?=\()|[\d)] ?[-−])[ (\[]{{0,5}}$")
_OPERATOR_AFTER = _words(
    rf"[ )\]]{{0,5}}(?:\([^()\n]{{1,40}}\) ?)?(?:{_OPERATOR}|x(?=\d)|[-−] ?(?=[\d(]|[a-z]{{1,12}}\)))"
)
_RANGE = _words(r"-| ?(?:to|through) ?")
_ALTERNATIVE = _words(r"(?: \([^()]{1,40}\))?(?:'?[,;]? ?(?:and )?'?|(?: [^.\n]{1,40}?)?,? \(?(?:or|vs|versus) .{0,16})")
_RESTATED = _words(rf"[ ,(\[]{{0,3}}(?:(?:or|i\.e|which is|that is|equivalent to|/),? ?)?{_ABOUT}[(']{{0,2}}")
_LINE_START = _words(rf"[(\[' ]{{0,3}}{_ABOUT}")
_ENDS_THOUGHT = _words(rf"[)\]']{{0,2}} ?(?:$|[-.,;:!(\n]|{_SUBORDINATE} )")
_CONTEXT = 80


def _same_quantity(first: Mention, second: Mention) -> bool:
    if first.fit is second.fit or first.value is None or second.value is None:
        return False
    if first.converted or second.converted:
        numbers = [value for value in (first.value, second.value) if isinstance(value, float)]
        return min(first.fit, second.fit) is Fit.NEAR and max(numbers) - min(numbers) <= 0.05 * abs(numbers[0])
    return False


def _join(text: str, first: Mention, second: Mention) -> Mention | None:
    """Neighbours as one mention, if they are a range, alternatives, or one quantity in two units."""
    between = text[first.end : second.start]
    if len(between) > _CONTEXT:
        return None
    best = max(first, second, key=lambda mention: mention.fit)
    both = replace(best, start=first.start, end=second.end)
    fits = {first.fit, second.fit}
    if _RESTATED.fullmatch(between):
        other_unit = fits == {Fit.FOREIGN, Fit.EXACT} and first.value and second.value and "(" in between
        if _same_quantity(first, second) or other_unit or (fits == {Fit.NEAR, Fit.EXACT} and "(" in between):
            return replace(both, end=both.end + ("(" in between and text[both.end : both.end + 1] == ")"))
    # "4, 4.8% risk" is two facts, and "3, 4 points" is two answers.
    alike = len(fits) == 1 or Fit.FOREIGN not in fits or first.value is None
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


def find_candidates(text: str, form: AnswerForm) -> list[Candidate]:
    """The values in plain text that could be its answer, in the order written."""
    starts = [0, *(found.end() for found in SENTENCE_END.finditer(text)), len(text)]
    subject = _SUBJECT.get("weeks" if form.unit == "days" else form.kind)
    candidates: list[Candidate] = []
    for mention in _joined(text, find_mentions(text, form)):
        sentence = bisect_right(starts, mention.start) - 1
        opening, closing = starts[sentence], starts[sentence + 1]
        before = text[max(opening, mention.start - 3 * _CONTEXT) : mention.start].lstrip()
        near, clause = before[-_CONTEXT:], _CLAUSE_START.split(before)[-1]
        previous = candidates[-1] if candidates and candidates[-1].sentence == sentence else None
        operand = bool(
            _OPERATOR_BEFORE.search(near[-20:])
            or _OPERATOR_AFTER.match(text, mention.end)
            or (previous and text[previous.mention.end : mention.start].strip() in ("-", "−", ""))
        )
        if (
            _NOT_A_RESULT_BEFORE.search(near)
            or _NOT_A_RESULT_AFTER.match(text, mention.end)
            or (mention.fit <= Fit.BARE and _AGE.search(near))
        ):
            if not (operand and previous):
                continue
        if (bound := _BOUND_BEFORE.search(near)) or _BOUND_AFTER.match(text, mention.end):
            near = near[: bound.start()] if bound else near
            near = re.sub(r"(?:greater|more|less|higher|lower) $", "", near)
            if _PRONOUN.search(clause):
                continue
            mention, operand = replace(mention, value=None), False
        stated = bool(_STATED.search(near))
        worked_out = near.rstrip(" ~").endswith(("=", "→")) and bool(
            previous and (previous.operand or previous.concluded or previous.mention.value is None)
        )
        listed = text.startswith("•", opening)
        announced = stated and bool(
            _CONCLUSION.search(before) or _OUTCOME.search(near) or (subject and subject.search(clause))
        )
        concluded = worked_out or announced
        if form.kind == "score" and not _TOTAL.search(clause):
            if _PART_OF_SCORE.match(text, mention.end):
                concluded = stated = False
                mention = replace(mention, value=None) if previous else mention
            elif listed and not worked_out:
                concluded = False
        remark = _INTERPRETED.match(text, mention.end) or _HYPOTHETICAL.search(
            text[max(opening, mention.start - 200) : min(closing, mention.end + 200)]
        )
        bracketed = before.count("(") > before.count(")") and not _STATED.search(near.rstrip("(") + "(")
        if before.count("(") > before.count(")") and not near.endswith("("):
            bracketed = True
        candidates.append(
            Candidate(
                mention,
                sentence,
                operand,
                stated=stated and not remark,
                concluded=concluded and not remark and not bracketed,
                aside=bool(remark or bracketed or (_ASIDE.match(clause) and not worked_out)),
                listed=listed,
                alone=not operand
                and (opening == 0 or text[opening - 1] == "\n")
                and bool(_LINE_START.fullmatch(before) and _ENDS_THOUGHT.match(text, mention.end)),
            )
        )
    return candidates
