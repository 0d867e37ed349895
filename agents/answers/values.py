"""Choosing the one value that a text gives as its answer, or deciding that it gives none."""

import re
from collections.abc import Callable

from .abstention import REFUSAL, declines, is_qualified, opens_by_declining
from .form import AnswerForm, Reading
from .mentions import Fit, Mention, find_mentions
from .roles import SENTENCE_END, Candidate, find_candidates

_MORE_TO_DO = re.compile(
    r"\b(?:(?:we|I)(?: now| then)?(?: can| will|'ll| need to)|let's|let me|(?:next|then|finally),? (?:we|I))"
    r"(?: now| then)? (?:use [\w ]{1,30} to )?(?:calculate|compute|plug|solve|substitute|add|multiply"
    r"|divide)\b",
    re.IGNORECASE,
)
_ANYWAY = re.compile(
    r"\b(?:but|however|assum|nevertheless|estimat|guess|likely|probabl|approx|about|around|roughly)|~",
    re.IGNORECASE,
)
_UNPARSED = Reading("unparsed")


def _reading(mention: Mention) -> Reading:
    return _UNPARSED if mention.value is None else Reading("answered", mention.value, mention.converted)


def _prefer(candidates: list[Candidate], merit: Callable[[Candidate], bool]) -> list[Candidate]:
    return list(filter(merit, candidates)) or candidates


def _agreed(candidates: list[Candidate]) -> Candidate | None:
    """The candidate that stands out, when nothing in the text is announced as a conclusion."""
    if all(c.mention.fit is Fit.FOREIGN for c in candidates) and len(candidates) > 1:
        return candidates[-1] if candidates[-1].concluded else None
    candidates = _prefer(candidates, lambda c: c.mention.fit > Fit.FOREIGN)
    candidates = _prefer(candidates, lambda c: not c.aside)
    candidates = _prefer(candidates, lambda c: not c.listed)
    candidates = _prefer(candidates, lambda c: c.stated or c.alone or c.mention.fit > Fit.BARE)
    candidates = _prefer(candidates, lambda c: (c.stated or c.alone) and c.mention.fit > Fit.BARE)
    if all(c.mention.fit > Fit.BARE for c in candidates):
        candidates = _prefer(candidates, lambda c: c.mention.fit is Fit.EXACT)
    return candidates[-1] if len({c.mention.value for c in candidates}) == 1 else None


def _conclusion(candidates: list[Candidate], form: AnswerForm) -> Candidate | None:
    """The last value that the text concludes, or states afterwards in the unit asked for."""
    suitable = [c for c in candidates if c.mention.fit > Fit.FOREIGN]
    concluded = [c for c in suitable if c.concluded]
    if not concluded:
        return None
    last = _prefer([c for c in concluded if c.sentence == concluded[-1].sentence], lambda c: not c.aside)[-1]

    def supersedes(later: Candidate) -> bool:
        if later.mention.start <= last.mention.start or later.aside or later.listed:
            return False
        if later.alone or form.kind != "number" or later.mention.fit is Fit.BARE:
            return later.alone
        if last.mention.fit is Fit.BARE and later.mention.value is not None:
            return True
        return later.stated and later.sentence > last.sentence

    return _agreed(list(filter(supersedes, suitable))) or last


def _choose(candidates: list[Candidate], form: AnswerForm) -> Candidate | None:
    if not candidates:
        return None
    first, last, conclusion = candidates[0], candidates[-1], _conclusion(candidates, form)
    if first.alone and first.sentence == 0 and (first.mention.fit > Fit.FOREIGN or not conclusion):
        # An answer given first and then explained.
        return _agreed([c for c in candidates if c.alone])
    if not conclusion and last.concluded and form.kind == "number":
        # Working that ends in a unit which does not convert, such as kilograms for litres of water.
        return _agreed([c for c in candidates if c.mention.fit > Fit.BARE]) or last
    return conclusion or _agreed(candidates)


def _unfinished(text: str, chosen: Candidate, candidates: list[Candidate]) -> bool:
    """The working goes on after this value, and never reaches a result."""
    if chosen.alone or chosen.mention.start == 0:
        return False
    if _MORE_TO_DO.search(text, chosen.mention.end):
        return True
    operands = [c for c in candidates if c.operand and not c.aside and c.mention.start > chosen.mention.start]
    if any(c.mention.value == chosen.mention.value and c.sentence > chosen.sentence for c in operands):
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
        closes = mention.end >= len(text) - 1 and not chosen.aside and mention.fit > Fit.BARE
        caveat = refusals and is_qualified(text[: mention.start]) and mention.fit > Fit.BARE
        return declines(text[mention.end :]) or not (hedged or caveat or (closes and not chosen.stated))
    return not chosen.stated and mention.fit is Fit.BARE and declines(text[mention.end :])


def read_value(text: str, form: AnswerForm, *, firm: bool = False) -> Reading | None:
    """The number, date or duration that plain text answers. None if it neither has one nor declines.

    With `firm`, the value must be concluded and of the right kind, because it is to displace another.
    """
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
    if firm and (chosen.mention.fit is Fit.FOREIGN or not chosen.concluded):
        return None
    if _overruled(text, chosen):
        return Reading("abstained")
    return _UNPARSED if _unfinished(text, chosen, candidates) else _reading(chosen.mention)
