"""Reads which points a reply gives for which criterion, from lists, tables and sentences."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import groupby

from ....calculators import Calculator
from .criteria import Criterion, criteria_of, named_in


@dataclass(frozen=True)
class Claim:
    criteria: tuple[Criterion, ...]
    """Those that it names, the likeliest first. Empty if the rule has no such criterion."""
    points: float | None
    """None for a list item whose points cannot be read."""
    text: str
    """What the reply says of it, without the points."""
    heading: str = ""
    block: int = 0
    """Claims in one list, or in one sentence, share this."""
    listed: bool = False
    implied: bool = False
    """The reply denies the finding and gives no points in so many words."""


_COUNTS = ("zero", "one", "two", "three", "four", "five", "six")
_SPELLED = {word: n for n, word in enumerate(_COUNTS)} | {"no": 0, "any": 0, "a": 1, "an": 1}
_N = r"(?<![\w./-])[+-]?\d{1,3}(?:\.[05])?(?![\d/%]|[.,-]\d)"
_POINTS = re.compile(
    rf"""(?P<minus>(?:subtract|deduct|minus)\w*\ )?
    (?:(?P<counted>{_N}|\b(?:{"|".join(_SPELLED)}))\ ?(?:additional\ |extra\ )?(?:points?|pts?)\b
        (?P<taken>\ (?:is|are)\ (?:subtracted|deducted))?
    |\b(?:scor(?:es?|ing|ed)(?:\ of|\ is|\ as|\ a|\ ?[=:])?|points?\ ?[=:]|gives)\ (?P<scored>{_N})
        (?=\ ?(?:[).,;(|]|$|for\b))
    |(?:(?:→|->|[=:|(]|\ -\ )\ ?|\ (?=\+\d))(?P<bare>{_N})
        (?=[ .|]*$|\)(?!:|\ (?-i:[A-Z]))|\.\ |\ \([^()]*\)[ .]*$))""",
    re.VERBOSE | re.IGNORECASE,
)
_VERDICT = re.compile(
    r"(?P<no>(?:not|n't) (?:meet|met|fulfil|satisf)|(?:\(|→ )no\b)"
    r"|\b(?:met|meets|fulfil|satisfie)|(?:\(|→ )yes\b",
    re.IGNORECASE,
)
_RUNNING_TOTAL = re.compile(
    r",? (?:making|keep(?:ing)?|bringing|leaving|for|resulting in) "
    r"(?:it|(?:the|a) (?:\w{1,12} ){0,2}(?:total|score))\b"
    r"(?! of \d (?:points? )?for)(?:[^.\n]|\.\d){0,60}"
    r"|(?: so)?(?: the)?(?: current)? (?:total|score) (?:remains|stays)\b(?:[^.\n]|\.\d){0,60}"
    r"|\b(?:so|current|running|new) total[a-z ,:]{1,10}[-\d.]{1,5} [-+] [\d.]{1,4} = -?\d+(?:\.5)?"
    r"|\((?:running )?total[^()\n]{0,30}\)",
    re.IGNORECASE,
)
_CITATION = re.compile(r"\b(?:By|According to|Based on|Under|Per) the [^,.\n]{1,40} (?:rule|score|criteria),")
_MOVED = "points in all"
_INCREMENT = re.compile(r"(?<![-+] )(?<![\d.])\d+(?:\.\d)? ([-+]) (\d+(?:\.\d)?) =")
_TOTAL = re.compile(
    r"\b(?:total(?! (?:bili|leu|white|hip|knee))|final (?:score|answer)|answer|sum(?:ming)?\b|overall"
    r"|adding (?:these|them|up|all)|rule score|so the score|\d (?:of (?:the )?\w{1,5} )?criteria)"
    r"|\d ?\+ ?\d",
    re.IGNORECASE,
)
_SENTENCES = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.) ?(?=[A-Z][a-z ])| (?<=[a-z)\d]\. )(?=[A-Z])")
_ALTERNATIVES = re.compile(r"\bor \d+ points?|points? (?:if|each|for each)\b|[eE]ach\b.{0,30}(?:point|score)")
_FOR = re.compile(r"points? for")
_ASIDE = re.compile(r"\([^()]{0,80}points?\b[^()]{0,80}points?\b[^()]{0,80}\)")
_TERM = re.compile(rf"({_N}) \(([A-Za-z][^()]{{0,40}})\)")
NEGATION = re.compile(
    r"\b(?:no|not|none|never|absent|absence|den(?:y|ies|ied)|without|negative|lacks?|unknown)\b|n't\b",
    re.IGNORECASE,
)
_LONGEST = 600
"""No claim takes more characters than this to make."""


def claims_in(text: str, calculator: Calculator) -> list[Claim]:
    """In the order made. The text is in the notation that `readable` gives."""
    criteria = criteria_of(calculator)
    # "HEART score" and "FeverPAIN" would be taken for criteria, and their values for points.
    titles = "|".join(re.escape(name) for name in sorted(calculator.aliases, key=len, reverse=True))
    text = re.sub(rf"(?i)\b(?:{titles or '(?!)'})\)?(?: score)?\b", "Rule score", text)
    text = re.sub(r"\([EVM] ?=? ?([1-6])\)", r"(\1)", _CITATION.sub("", text))  # The coma scale's "(E3)".
    counts = all(criterion.possible == {0, 1} for criterion in criteria)
    claims: list[Claim] = []
    context = ""
    for block, listed, piece in _pieces(_RUNNING_TOTAL.sub(_change, text)):
        if _sums_up(piece, listed):
            context = ""
            continue
        found = list(_item(piece, counts) if listed else _sentence(piece, counts))
        for points, said, heading in found:
            mentioned = named_in(re.sub(r"\([^()]*\)", "", said), criteria) or named_in(said, criteria)
            named = named_in(heading, criteria) or (mentioned[:1] if points or heading else mentioned)
            if not named and not heading and len(found) == 1:
                named = named_in(context, criteria)[:1]
            if not named and not listed and re.search(r"(?i)score\b[^,;]{0,30}? (?:is|of)\b", piece):
                continue  # The total, under a name that is not among the calculator's.
            if points is None and not listed:
                claims += [Claim(tuple(named), 0, said, block=block, implied=True)] * bool(named)
                continue
            # A nested list names the criterion on one line and scores it on the next.
            if claims and (above := claims[-1]).points is None and above.block == block and listed:
                if not named or above.criteria[:1] == tuple(named[:1]):
                    claims[-1] = replace(above, points=points, text=f"{above.text} {said}"[-_LONGEST:])
                    continue
            elif named and named[0] in named_in(context, criteria)[:1]:
                said = f"{context} {said}"
            claims.append(Claim(tuple(named), points, said, heading, block, listed))
        context = "" if any(points is not None for points, _, _ in found) or listed else piece
    if not any(claim.points for claim in claims):
        sums = [line for line in re.split(r"\n|\. ", text) if "+" in line][-1:]
        terms = [term for line in sums for term in _TERM.findall(line)]
        claims += [Claim(tuple(named_in(name, criteria)), float(n), name, name, -1) for n, name in terms]
    return _without_recital(claims, len(criteria))


def _change(total: re.Match[str]) -> str:
    """A running total, as the points by which it moved."""
    if added := _INCREMENT.search(total[0]):
        return f" ({added[1]}{added[2]} {_MOVED})"
    return f" (0 {_MOVED})" if re.search("keep|remain|stay|leaving", total[0]) else ""


def _sums_up(piece: str, listed: bool) -> bool:
    """Whether it gives the total, and not the points of one criterion."""
    if listed:
        return bool(_TOTAL.search(piece.partition(":")[0]))
    if _MOVED in piece:
        return False
    first = _POINTS.search(piece) or NEGATION.search(piece)
    return bool(_TOTAL.search(piece, 0, first.end() if first else len(piece))) and not _FOR.search(piece)


def _pieces(text: str) -> Iterator[tuple[int, bool, str]]:
    """List items, table rows and sentences, each with its block."""
    block = 0
    for line in filter(None, map(str.strip, text.split("\n"))):
        if line[0] == "|":
            line = "• " + line.strip("| ").replace(" |", ":", 1)
        sentences = _SENTENCES.split(line.removeprefix("• "))
        if line[0] == "•" or (len(sentences) < 3 and re.match(r"[^:.,]{2,40}: \S", line)):
            kept = next((at for at, s in enumerate(sentences) if at and _TOTAL.search(s)), len(sentences))
            item = " ".join(sentences[:kept])[:_LONGEST]
            if line[0] == "•" or len(_POINTS.findall(item)) == 1:
                yield block, True, item
                sentences = sentences[kept:]
        for sentence in sentences:
            block += 2
            yield block - 1, False, sentence[:_LONGEST]


def _value(match: re.Match[str]) -> float:
    written = (match["counted"] or match["scored"] or match["bare"]).lower()
    points = float(_SPELLED.get(written, written))
    return -abs(points) if match["minus"] or match["taken"] else points


def _verdict(text: str) -> float | None:
    verdicts = list(_VERDICT.finditer(text))
    return float(not verdicts[-1]["no"]) if verdicts else None


def _item(text: str, counts: bool) -> Iterator[tuple[float | None, str, str]]:
    """Its points, what it says and its heading. An item may recite the bands, so the last points count."""
    heading = text.partition(":")[0] if ":" in text else ""
    matches = list(_POINTS.finditer(text))
    if not matches:
        verdict = _verdict(text) if counts else None
        denied = heading and re.match(r": (?:no|none|absent)\b", text[len(heading) :], re.IGNORECASE)
        yield 0 if verdict is None and denied else verdict, text, heading
        return
    last = ([match for match in matches if not match[0].startswith("(")] or matches)[-1]
    points = _value(last)
    # In "Hypertension (1 point): absent", the heading gives what the criterion would be worth.
    if last.end() <= len(heading) + 1:
        bare = [match for match in matches if match.start() > len(heading)]
        points = _value(bare[-1]) if bare else 0 if NEGATION.search(text, len(heading)) else points
    yield points, _POINTS.sub(" ", text), heading


def _sentence(text: str, counts: bool) -> Iterator[tuple[float | None, str, str]]:
    """A claim for each mention of points. A denial with none is given with None for its points."""
    text = _ASIDE.sub("", text)
    matches = [
        m for m in _POINTS.finditer(text) if not m["bare"] or text[m.end() :][:1] == ")" or "→" in m[0]
    ]
    matches = [match for match in matches if not match["bare"]] or matches
    if moved := [match for match in matches if text.startswith(_MOVED, match.end() - len("points"))]:
        stated = [match for match in matches if match not in moved and match["counted"] not in ("a", None)]
        yield _value((stated or moved)[-1]), _POINTS.sub(" ", text[: moved[-1].start()]).rstrip(" ("), ""
        return
    if _ALTERNATIVES.search(text):
        return
    if not matches:
        verdict = _verdict(text) if counts else None
        if verdict is not None:
            yield verdict, text, ""
        elif denial := NEGATION.search(text):
            yield None, text[denial.start() :], ""
        return
    for at, match in enumerate(matches):
        start = matches[at - 1].end() if at else 0
        after = text[match.end() : matches[at + 1].start() if at + 1 < len(matches) else None]
        subject = re.match(r" for (?!(?:th(?:is|at|ese|ose)|it|them)\b)(.*)", after)
        heading = subject[1] if subject else ""
        said = text[start : match.start()] if not (subject and at) else ""
        said += after if subject or len(matches) == 1 else ""
        yield _value(match), re.sub(r"^\W*(?:and )?|[( ]+$", "", said), heading


def _without_recital(claims: list[Claim], size: int) -> list[Claim]:
    """Drop any list of the rule itself: it scores most criteria, all in full, and they are scored again."""
    last = {
        criterion: claim.block for claim in claims if claim.points is not None for criterion in claim.criteria
    }
    kept: list[Claim] = []
    for block, group in groupby(claims, key=lambda claim: claim.block):
        own = list(group)
        named = {claim.criteria[0] for claim in own if claim.criteria}
        scored_again = sum(last.get(criterion, block) != block for criterion in named) > 1
        in_full = len(named) >= min(0.6 * size, 5) and all(claim.points != 0 for claim in own)
        if not (scored_again and in_full):
            kept += own
    return kept
