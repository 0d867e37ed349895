"""Choosing the one value that a text gives as its answer, or deciding that it gives none."""

import re

from .abstention import REFUSAL, declines, is_qualified, opens_by_declining
from .form import AnswerForm, Reading
from .mentions import Fit, Mention, find_mentions
from .roles import SENTENCE_END, Candidate, find_candidates

_MORE_TO_DO = re.compile(
    r"\b(?:(?:we|I)(?: now| then)?(?: can| will|'ll| need to)|let's|let me|next,? (?:we|I))"
    r"(?: now| then)? (?:calculate|compute|plug|solve|substitute|apply|add|multiply|divide)\b",
    re.IGNORECASE,
)
_ANYWAY = re.compile(r"\b(?:but|however|assuming|nevertheless|best (?:estimate|guess)|likely)\b", re.IGNORECASE)
_UNPARSED = Reading("unparsed")


def _reading(mention: Mention) -> Reading:
    return _UNPARSED if mention.value is None else Reading("answered", mention.value, mention.converted)


def _agreed(candidates: list[Candidate]) -> Candidate | None:
    """The candidate that stands out, when nothing in the text is announced as a conclusion."""
    for merit in (
        lambda candidate: not candidate.aside,
        lambda candidate: candidate.mention.fit > Fit.FOREIGN,
        lambda candidate: not candidate.listed,
        lambda candidate: candidate.stated or candidate.alone,
        lambda candidate: candidate.mention.fit > Fit.BARE,
        lambda candidate: candidate.mention.fit is Fit.EXACT,
    ):
        candidates = list(filter(merit, candidates)) or candidates
    return candidates[-1] if len({candidate.mention.value for candidate in candidates}) == 1 else None


def _conclusion(candidates: list[Candidate], form: AnswerForm) -> Candidate | None:
    """The last value that the text concludes, or states afterwards in the unit asked for."""
    suitable = [candidate for candidate in candidates if candidate.mention.fit > Fit.FOREIGN]
    concluded = [candidate for candidate in suitable if candidate.concluded]
    if not concluded:
        return None
    closing = [candidate for candidate in concluded if candidate.sentence == concluded[-1].sentence]
    last = ([candidate for candidate in closing if not candidate.aside] or closing)[-1]
    later = [
        candidate
        for candidate in suitable
        if candidate.sentence > last.sentence
        and not (candidate.aside or candidate.listed)
        and (candidate.alone or (form.kind == "number" and candidate.stated and candidate.mention.fit > Fit.BARE))
    ]
    return (_agreed(later) or last) if later else last


def _choose(candidates: list[Candidate], form: AnswerForm) -> Candidate | None:
    if not candidates:
        return None
    first, conclusion = candidates[0], _conclusion(candidates, form)
    if first.alone and first.sentence == 0 and (first.mention.fit > Fit.FOREIGN or not conclusion):
        # An answer given first and then explained, unless the explanation ends in another.
        if conclusion is candidates[-1] and conclusion and conclusion.mention.fit >= max(first.mention.fit, Fit.NEAR):
            return conclusion
        return _agreed([candidate for candidate in candidates if candidate.alone])
    return conclusion or _agreed(candidates)


def _unfinished(text: str, chosen: Candidate, candidates: list[Candidate]) -> bool:
    """The working goes on after this value, and never reaches a result."""
    if chosen.alone:
        return False
    if _MORE_TO_DO.search(text, chosen.mention.end):
        return True
    later = [candidate for candidate in candidates if candidate.mention.start > chosen.mention.start]
    operands = [candidate for candidate in later if candidate.operand and not candidate.aside]
    if not operands:
        # A bare intermediate value, when the working ends on a quantity of some other kind.
        return chosen.mention.fit is Fit.BARE and not chosen.concluded and any(c.concluded for c in later)
    if any(candidate.mention.value == chosen.mention.value for candidate in operands) and (
        operands[-1].sentence > chosen.sentence
    ):
        return True
    return not chosen.concluded and chosen.mention.fit <= Fit.BARE and any(c.stated for c in operands)


def _overruled(text: str, chosen: Candidate) -> bool:
    """The text declines to answer, and the value is only something that it mentions on the way."""
    mention = chosen.mention
    if chosen.alone:
        return False
    refusals = list(REFUSAL.finditer(text))
    if refusals and (last := refusals[-1]).start() > mention.start:
        before = SENTENCE_END.split(text[mention.end : last.start()])[-1]
        after = SENTENCE_END.split(text[last.start() :], maxsplit=1)[0]
        return not (is_qualified(before + after) and (chosen.concluded or mention.fit > Fit.BARE))
    if mention.fit is Fit.FOREIGN:
        return declines(text)
    if chosen.concluded:
        return False
    if refusals or opens_by_declining(text):
        hedged = _ANYWAY.search(text, refusals[-1].end() if refusals else 0, mention.start)
        return not (hedged or (mention.fit > Fit.BARE and not chosen.aside and not declines(text[mention.end :])))
    return not chosen.stated and mention.fit is Fit.BARE and declines(text[mention.end :])


def read_value(text: str, form: AnswerForm) -> Reading | None:
    """The number, date or duration that plain text answers. None if it neither has one nor declines."""
    if len(text) < 40:
        mentions = find_mentions(text, form)
        if mentions and mentions[0].start == 0 and mentions[0].end == len(text):
            return _reading(mentions[0])
    candidates = find_candidates(text, form)
    values = [candidate for candidate in candidates if not candidate.operand]
    if form.kind == "weeks":
        values = [candidate for candidate in values if candidate.mention.fit > Fit.FOREIGN]
    chosen = _choose(values, form)
    if chosen is None:
        if declines(text):
            return Reading("abstained")
        return _UNPARSED if candidates else None
    if _overruled(text, chosen):
        return Reading("abstained")
    return _UNPARSED if _unfinished(text, chosen, candidates) else _reading(chosen.mention)
