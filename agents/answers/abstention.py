"""The ways in which a reply declines to answer."""

import re

_SOLVE = r"(?:calculat|comput|determin|estimat|assess|answer|deriv|establish|provid|giv|scor|obtain)"
_DATA = r"(?:information|info|data|details?|values|evidence)"

REFUSAL = re.compile(
    r"\b(?:can ?not|can't|could ?not|couldn't|unable to|not able to|impossible to|(?:not|n't) possible to"
    r"|no way to)"
    rf" (?:be )?(?:\w{{1,15}}ly )?(?:be )?(?:{_SOLVE}|tell\b|say\b)\w*"
    rf"|\b(?:not|n't)(?: \w{{1,12}})? (?:enough|sufficient) (?:\w{{1,15}} )?{_DATA}"
    rf"|\b(?:insufficient|inadequate) (?:\w{{1,15}} )?{_DATA}"
    rf"|\b{_DATA} (?:\w{{1,15}} )?(?:is|are) insufficient"
    r"|\b(?:not |un|in)(?:calculable|computable|determinable|answerable)\b"
    r"|\bI (?:do not|don't) know\b|\bI (?:must |will )?(?:abstain|decline)\b"
    r"|\b(?:answer|result)(?: is:?|:) (?:N/A|unknown|not available|undetermined)\b",
    re.IGNORECASE,
)
"""Says that there is no answer."""

_LACK = re.compile(
    r"\bN/A\b|\b(?:unknown|unavailable|missing|undetermined|lacks|lacking)\b"
    r"|(?:\bnot|n't) (?:been )?(?:available|applicable|provided?|given|mention(?:ed)?|specif(?:y|ied)|stated?"
    r"|reported|documented|recorded|known|contain|include)\b"
    r"|\bno (?:[\w']{1,20} ){1,4}(?:given|provided|available|reported|recorded|documented)\b"
    rf"|\b{_DATA} (?:is|are) (?:needed|required)\b"
    rf"|\b(?:needs?|requires?) (?:more|additional|further) {_DATA}",
    re.IGNORECASE,
)
_WORD_ALONE = re.compile(
    r"[\s('\[]*(?:n/a\b|(?:n\.?a|none|null|abstain(?:ed)?|indeterminate|undefined|unclear|insufficient"
    r"|no answer"
    r"|not possible|unknown|not (?:applicable|available))(?=[ ')\]]{0,3}(?:$|[-.,;:!(\n])))",
    re.IGNORECASE,
)
_QUALIFIED = re.compile(
    r"\b(?:exact|precise|certain|definit|true|further|fully|although|though)", re.IGNORECASE
)


def opens_by_declining(text: str) -> bool:
    """The text starts with a word such as "N/A" or "Unknown" that stands on its own."""
    return bool(_WORD_ALONE.match(text))


def is_qualified(sentence: str) -> bool:
    """A refusal in this sentence is only a caveat, as in "the exact value cannot be determined"."""
    return bool(_QUALIFIED.search(sentence))


def declines(text: str) -> bool:
    """Whether a text that gives no value says that none can be given.

    Working often notes that some finding is not mentioned, so a mere lack counts only at the close.
    """
    closing = re.split(r"[.!] |\n", text)[-1]
    return bool(opens_by_declining(text) or REFUSAL.search(text) or _LACK.search(closing))
