"""A row for each attempt, as JSON Lines, CSV or Parquet."""

import io
import json
from importlib import import_module
from typing import Any, Literal

from ...calculators import WorkupError
from .results import Run, Scored, StrPath, opened
from .text import as_csv

Format = Literal["jsonl", "csv", "parquet"]


def export(run: Run | StrPath) -> list[dict[str, Any]]:
    """A row for each finished attempt, all with the same keys."""
    found = opened(run)
    rows = [_row(each, found) for each in found.scored]
    blank = dict.fromkeys(key for row in rows for key in row)
    return [blank | row for row in rows]


def frame(run: Run | StrPath) -> Any:
    """The rows of `export`, as a pandas data frame."""
    return _extra("pandas").DataFrame(export(run))


def _row(each: Scored, run: Run) -> dict[str, Any]:
    score, finding = each.score, each.finding
    return {
        "case_id": each.case.id,
        "model": each.model,
        "design": each.design,
        "repeat": each.repeat,
        "answer": score.answer,
        "expected": score.expected,
        "correct": score.correct,
        "outcome": each.outcome,
        **{key: finding and getattr(finding, key) for key in ("cause", "kind", "field", "basis")},
        "findings": " ".join(f"{found.cause}: {found.sentence}" for found in score.findings),
        "right_for_wrong_reason": each.right_for_wrong_reason,
        **({} if each.recorded is None else {"recorded_correct": each.recorded}),
        "data": run.manifest.data.version,
        **each.case.groups,
        **score.values,
        **dict(each.usage),
        "seconds": each.seconds,
    }


def encode(rows: list[dict[str, Any]], form: Format) -> bytes:
    if form == "jsonl":
        return "".join(json.dumps(row) + "\n" for row in rows).encode()
    if form == "csv":
        return as_csv([rows[0], *(row.values() for row in rows)] if rows else []).encode()
    binary = io.BytesIO()
    _extra("pyarrow.parquet").write_table(_extra("pyarrow").Table.from_pylist(rows), binary)
    return binary.getvalue()


def _extra(module: str) -> Any:
    try:
        return import_module(module)
    except ModuleNotFoundError:
        raise WorkupError('This needs the `data` extra. In a clone, run: pip install ".[data]"') from None
