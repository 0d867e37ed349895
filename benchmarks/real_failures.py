"""Holds diagnosis, with no judge, against labelled causes of real failures.

    python benchmarks/real_failures.py V1.0.csv FOLDER

FOLDER has outputs of the official harness, and failure_causes.csv with the columns file, row and primary.
"""

import csv
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tabulate import tabulate

from workup.eval import import_outputs


def main(data, folder):
    with (Path(folder) / "failure_causes.csv").open(encoding="utf-8") as file:
        labelled = [row for row in csv.DictReader(file) if row["primary"] != "ambiguous"]
    found = Counter()
    for name in sorted({row["file"] for row in labelled}):
        wanted = {row["row"]: row["primary"] for row in labelled if row["file"] == name}
        with tempfile.TemporaryDirectory() as out:
            run = import_outputs("medcalc", Path(folder) / f"{name}.jsonl", data=data, out=out)
            for attempt in run.attempts():
                if attempt.case_id in wanted:
                    scored = run.score(attempt)
                    cause = "right" if scored.score.correct else scored.cause or "undetermined"
                    found[wanted[attempt.case_id], cause] += 1
                    if cause != wanted[attempt.case_id]:
                        print(
                            f"{name} row {attempt.case_id}: labelled {wanted[attempt.case_id]}, found {cause}"
                        )

    causes = ["A", "B", "C", "D", "label", "right", "undetermined"]
    rows = [[cause, *(found[cause, other] for other in causes)] for cause in causes[:-1]]
    print(tabulate(rows, ["labelled \\ found", *causes], "pipe"))
    given = sum(count for (_, cause), count in found.items() if cause != "undetermined")
    agreed = sum(found[cause, cause] for cause in causes)
    print(f"A cause for {given} of {found.total()}; {agreed} agree ({agreed / given:.1%})")


if __name__ == "__main__":
    main(*sys.argv[1:])
