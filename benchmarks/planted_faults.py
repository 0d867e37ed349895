"""How often diagnosis names the cause that was planted, for each form of work, across all 55 calculators.

    python benchmarks/planted_faults.py DATA.csv

DATA.csv is a MedCalc-Bench file, whose rows supply the patients' inputs. Rows of each matrix are what was
planted, and columns the headline cause. On sound work any finding at all counts as a mistake; on faulty
work, `none` means that no cause was given.
"""

import argparse
import random
import sys
from collections import Counter
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import planted
import planted_code
import planted_prose

from workup.eval.diagnosis.code import diagnose_code
from workup.eval.diagnosis.findings import headline
from workup.eval.diagnosis.prose import diagnose_prose
from workup.eval.diagnosis.structured import diagnose_structured
from workup.tools.sandbox import Sandbox

CAUSES = ("none", "A", "B", "C", "D", "label")


def structured(options):
    """Each of these yields the planted cause, the kind if it is a B, the reference and the findings."""
    rng = random.Random(options.seed)
    for patient in planted.patients(options.data, options.each, options.seed, options.real_notes):
        for attempt in filter(None, (planted.structured(patient, fault, rng) for fault in planted.FAULTS)):
            findings = diagnose_structured(attempt.reference, attempt.exchange, attempt.answer) or []
            cause, kind = ("B", attempt.fault) if attempt.field else (attempt.fault, None)
            yield cause, kind, attempt.reference, findings


def code(options):
    with Sandbox() as sandbox:
        for reference, runs, answer, cause in planted_code.cases(options.data, options.each, options.seed):
            yield cause or "none", None, reference, diagnose_code(reference, runs, answer, sandbox)


def prose(options):
    patients = planted.patients(options.data, options.each, options.seed, options.real_notes)
    for reply in planted_prose.replies(patients, options.seed):
        findings = diagnose_prose(reply.reference, reply.text, reply.answer)
        yield reply.cause, reply.kind if reply.cause == "B" else None, reply.reference, findings


FORMS = {form.__name__: form for form in (structured, code, prose)}


def report(name, outcomes):
    matrix, kinds, calculators = Counter(), Counter(), set()
    for cause, kind, reference, findings in outcomes:
        found = next(iter(findings), None) if cause == "none" else headline(findings)
        matrix[cause, found.cause if found and found.cause in CAUSES else "none"] += 1
        calculators.add(reference.calculator.name)
        if kind:
            kinds[kind, bool(found) and (found.cause, found.kind) == (cause, kind)] += 1

    right, total = sum(matrix[cause, cause] for cause in CAUSES), matrix.total()
    print(f"{name}: {right} of {total} right ({right / total:.1%}), over {len(calculators)} calculators")
    print("planted", *(f"{cause:>6}" for cause in CAUSES))
    for row in CAUSES:
        if any(counts := [matrix[row, column] for column in CAUSES]):
            print(f"{row:7}", *(f"{count:6}" for count in counts))
    if kinds:
        named = (f"{k} {kinds[k, True]}/{kinds[k, True] + kinds[k, False]}" for k in planted.B_KINDS)
        print("Kind of B named:", ", ".join(named))
    print()


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("data", type=Path, metavar="DATA.csv")
    parser.add_argument("--form", choices=FORMS, action="append", help="only this form; may be repeated")
    parser.add_argument("--each", type=int, default=3, help="patients for each calculator (default: 3)")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument(
        "--real-notes", action="store_true", help="keep the rows' own notes, for structured work and prose"
    )
    options = parser.parse_args()
    for name in options.form or FORMS:
        report(name, FORMS[name](options))


if __name__ == "__main__":
    main()
