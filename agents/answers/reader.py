"""From a reply to its answer."""

import re

from ...calculators.dates import DateError, parse_date
from .form import AnswerForm, Reading


def strip_reasoning(text: str) -> str:
    """The reply without its <think> blocks."""
    return text.rpartition("</think>")[2].partition("<think>")[0].strip()


def read_answer(reply: str, form: AnswerForm, *, truncated: bool = False) -> Reading:
    """Read the final answer of a reply."""
    if truncated:
        return Reading("cut_off")
    text = strip_reasoning(reply).rpartition('"answer":')[2].strip(' "}\n`')
    if text.lower() in ("n/a", "null", "unknown"):
        return Reading("abstained")
    if form.kind == "choice":
        return Reading("answered", text) if text in form.options else Reading("unparsed")
    if form.kind == "date":
        try:
            return Reading("answered", parse_date(text))
        except DateError:
            return Reading("unparsed")
    numbers = [float(number) for number in re.findall(r"-?\d+(?:\.\d+)?", text)]
    if not numbers:
        return Reading("unparsed")
    return Reading("answered", 7 * numbers[0] + sum(numbers[1:2]) if form.kind == "weeks" else numbers[0])
