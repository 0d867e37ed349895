"""A row for each attempt, as JSON Lines, CSV or Parquet."""

import csv
import io
import json
import re
from typing import Any, Literal

from ...calculators import WorkupError
from .results import Run, Scored, StrPath, opened

Format = Literal["jsonl", "csv", "parquet"]


def export(run: Run | StrPath) -> list[dict[str, Any]]:
    """A row for each finished attempt, all with the same keys. `pandas.DataFrame` takes the list as it is."""
    found = opened(run)
    rows = [_row(each, found.manifest.data.version) for each in found.scored]
    blank = dict.fromkeys(key for row in rows for key in row)
    return [blank | row for row in rows]


def _row(each: Scored, version: str) -> dict[str, Any]:
    score = each.score
    unusable = each.outcome not in ("answered", "abstained")
    return {
        "case_id": each.case.id,
        "model": each.model,
        "design": each.design,
        "repeat": each.repeat,
        "answer": score.answer,
        "expected": score.expected,
        "correct": score.correct,
        "outcome": each.outcome,
        "cause": None
        if score.correct or each.outcome == "prompt_too_long"
        else "D"
        if unusable
        else "undetermined",
        "field": None,
        "basis": None,
        "data": version,
        **each.case.groups,
        **score.values,
        **dict(each.usage),
        "seconds": each.seconds,
    }


def encode(rows: list[dict[str, Any]], form: Format) -> bytes:
    if form == "jsonl":
        return "".join(json.dumps(row) + "\n" for row in rows).encode()
    if form == "csv":
        out = io.StringIO()
        lines = [list(rows[0]), *(row.values() for row in rows)] if rows else []
        csv.writer(out).writerows(map(inert, line) for line in lines)
        return out.getvalue().encode()
    try:
        import pyarrow
        import pyarrow.parquet
    except ModuleNotFoundError:
        raise WorkupError(
            'Parquet needs the `parquet` extra. In a clone, run: pip install ".[parquet]"'
        ) from None
    arrow: Any = pyarrow
    binary = io.BytesIO()
    arrow.parquet.write_table(arrow.Table.from_pylist(rows), binary)
    return binary.getvalue()


def inert(cell: object) -> object:
    """A spreadsheet runs a cell that starts like a formula. A plain negative number is left alone."""
    if (
        isinstance(cell, str)
        and re.match(r"\s*[=+@-]|[\t\r]", cell)
        and not re.fullmatch(r"-[\d.]+(e-?\d+)?", cell)
    ):
        return f"'{cell}"
    return cell
