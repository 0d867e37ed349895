"""The commands that read stored runs."""

import sys
from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

from ... import eval as api

Folder = Annotated[Path, Argument(metavar="DIR", help="A run folder.")]
Folders = Annotated[list[Path], Argument(metavar="DIR...", help="Run folders.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]


def compare(folders: Folders, as_json: AsJson = False) -> None:
    """Compare the arms of one or more runs."""
    comparison = api.compare(*folders)
    print(comparison.model_dump_json(indent=2) if as_json else comparison)


def show(folder: Folder, case_id: Annotated[str, Argument(help="For MedCalc, the row number.")]) -> None:
    """Show one case, and each attempt at it step by step."""
    print(api.show(folder, case_id))


def export(
    folder: Folder,
    form: Annotated[Literal["jsonl", "csv", "parquet"], Option("--format")] = "jsonl",
    out: Annotated[Path | None, Option(help="Write to this file, and not to standard output.")] = None,
) -> None:
    """Print a row for each attempt."""
    from ..analysis.rows import encode

    if form == "parquet" and out is None and sys.stdout.isatty():
        raise api.WorkupError("Parquet is binary: pass --out FILE.")
    run = api.Run(folder)
    rows = api.export(run)
    if len(rows) < (planned := run.manifest.cases * run.manifest.repeats * len(run.manifest.arms)):
        print(f"Warning: the run is unfinished, with {len(rows)} of {planned} attempts.", file=sys.stderr)
    (out.write_bytes if out else sys.stdout.buffer.write)(encode(rows, form))
