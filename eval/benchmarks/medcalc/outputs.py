"""Reading what was run elsewhere: the official harness's JSON Lines, or a table of row number and reply."""

import json
import math
import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from ....agents.answers import AnswerForm, read_answer
from ....agents.programs import code_in
from ....agents.trajectory import Event, Exchange, Message, ModelCall, ToolCall, Trajectory
from ....calculators import WorkupError
from ...benchmark import Imported
from ...tables import read_table, read_text
from .case import MedCalcCase

_PLACEHOLDERS = ("", "N/A", "None", "No Explanation", "No Thoughts")
_EXCEPTION = re.compile(
    r"name '.*' is not defined|cannot access local variable|local variable '.*' referenced"
    r"|does not match format"
    r"|invalid (syntax|literal|decimal)|leading zeros in|could not convert string|index out of range"
    r"|object (has no attribute|is not (callable|subscriptable))|unsupported operand|not supported between"
    r"|unterminated string|unexpected EOF|was never closed|out of range for month|division by zero"
)
_PRINTED = re.compile(r"the output is:(.*?)(?:If there was an error|\Z)", re.DOTALL)
_ALIASES = dict.fromkeys(["Unique ID", "case_id", "id", "row"], "Row Number") | dict.fromkeys(
    ["response", "output", "completion", "LLM Answer"], "reply"
)


def read_outputs(path: Path, cases: Mapping[str, MedCalcCase], partial: bool) -> list[Imported]:
    imported: list[Imported] = []
    for line, row in _rows(path):
        case = cases.get(str(row["Row Number"]))
        if case is None and partial:
            continue
        if case is None:
            raise WorkupError(f"{path}, line {line}: the data has no row {row['Row Number']}.")
        # Row numbers do not carry over between versions. Some of the paper's runs cut their notes short.
        if "".join(str(row.get("Patient Note") or "").split())[:80] not in "".join(case.note.text.split()):
            raise WorkupError(
                f"{path}, line {line}: its note is not that of row {case.id}. Is --data its version?"
            )
        try:
            exchange = _exchange(row, case)
        except (LookupError, TypeError):
            raise WorkupError(f"{path}, line {line}: its chat is not a list of roles and contents.") from None
        recorded = {"correct": True, "incorrect": False}.get(str(row.get("Result")).lower())
        imported.append(Imported(case.id, Trajectory(exchanges=(exchange,)), recorded))
    return imported


def _rows(path: Path) -> Iterator[tuple[int, dict[str, Any]]]:
    text = read_text(path)
    if not text.lstrip().startswith("{"):
        for row in read_table(path, ["Row Number", "reply"], ["Patient Note"], _ALIASES):
            yield row.line, {**row.cells, "Row Number": row.integer("Row Number")}
        return
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            found: dict[str, Any] = json.loads(line)
            found["Row Number"] = int(float(found["Row Number"]))
        except (ValueError, LookupError, TypeError, OverflowError):
            raise WorkupError(f"{path}, line {number}: expected a JSON object with a Row Number.") from None
        if not found.keys() & {"LLM Answer", "reply"}:
            raise WorkupError(f"{path}, line {number}: it has neither LLM Answer nor reply.")
        yield number, found


def _exchange(row: Mapping[str, Any], case: MedCalcCase) -> Exchange:
    if "reply" in row:
        reply = str(row["reply"] or "")
        return Exchange(turn=case.turn, events=(_said(reply),), reply=reply)
    if isinstance(row.get("LLM Chat History"), list) and (events := tuple(_chat(row["LLM Chat History"]))):
        last = next(event for event in reversed(events) if isinstance(event, ModelCall))
        return Exchange(turn=case.turn, events=events, reply=last.reply)

    stored = str(row["LLM Answer"]).strip()
    working, thinking = (_text(row.get(key)) for key in ("LLM Explanation", "LLM Thinking"))
    if _EXCEPTION.search(stored) or (stored in _PLACEHOLDERS and not working):
        return Exchange(
            turn=case.turn, reply="", ending="lost", detail=f"The harness kept only {stored[:120]!r}."
        )
    if stored in _PLACEHOLDERS or _misread(stored, working, case.form):
        reply = working
    else:
        reply = f"{working}\n\nAnswer: {stored}".strip()
    return Exchange(turn=case.turn, events=(_said(reply, thinking),), reply=reply)


def _text(cell: object) -> str:
    """The harness cuts the explanation out of the raw JSON, escapes and all."""
    text = str(cell).strip()
    return "" if text in _PLACEHOLDERS or _EXCEPTION.match(text) else re.sub(r"\\n(?!eq|u\b)", "\n", text)


def _said(reply: str, reasoning: str = "", prompt: tuple[Message, ...] = ()) -> ModelCall:
    return ModelCall(node="imported", messages=prompt, reply=reply, reasoning=reasoning)


def _chat(history: list[dict[str, str]]) -> Iterator[Event]:
    program = None
    for message in history:
        text = str(message["content"])
        if message["role"] == "assistant":
            program = code_in(text)
            yield _said(text).model_copy(update={"offered": ("python",)})
        elif program and (printed := _PRINTED.search(text)):
            output = printed[1].strip()
            outcome = (
                {"error": output} if "Traceback (most recent call last)" in output else {"result": output}
            )
            yield ToolCall.model_validate(
                {"node": "imported", "name": "python", "arguments": {"code": program}} | outcome
            )


def _misread(stored: str, working: str, form: AnswerForm) -> bool:
    """Whether a known defect of the official parser turns the working's conclusion into the stored answer.

    Any other difference between the two is the model's own, and the stored answer stands.
    """
    kept, concluded = read_answer(stored, form).value, read_answer(working, form).value
    if not isinstance(concluded, float) or kept == concluded:
        return False
    if form.kind == "weeks":  # It splits the digits of one number into weeks and days.
        return re.search(rf"(?<!\d){''.join(re.findall(r'[0-9]+', stored))}(?!\d)", working) is not None
    if not isinstance(kept, float):
        return False
    # It takes the last number that it sees, which may be in a unit, a denominator or the name of a score.
    trailing = re.findall(r"(?:m\^?|\d/|[A-Za-z](?=-))(-?\d+(?:\.\d+)?)", working[-80:])
    return (
        kept in map(float, trailing)
        or (form.unit == "%" and math.isclose(kept * 100, concluded))
        or (concluded >= 1000 and math.isclose(kept, concluded % 1000))
        or (kept == -concluded and "−" in working)
    )
