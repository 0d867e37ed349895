"""Programs for all 55 calculators, in several styles, with a fault planted in each.

What was planted is known from how the program was made: planting never calls the diagnosis. The programs
are written from the calculators' declarations, so they are tidier than a model's.

For the confusion matrix: python tests/planted_code.py MEDCALC_FILE [PATIENTS_EACH [SEED]]
"""

import ast
import contextlib
import io
import random
import re
import sys
from collections import Counter
from dataclasses import replace
from datetime import date
from pathlib import Path

import planted

from workup.agents.trajectory import ToolCall
from workup.calculators import Choice, Day, Finding, Formula, InputError, Measure, Points
from workup.calculators.units import UnitError, convert
from workup.eval.diagnosis.code import diagnose_code
from workup.eval.diagnosis.findings import headline
from workup.tools.sandbox import Sandbox

KINDS = ("none", "variant", "constant", *planted.B_KINDS, "misreport", "crash", "label", "entity")
STYLES = ("variables", "arguments", "keywords", "dict", "main")

_HEADER = """from datetime import datetime, timedelta
from math import exp, log as ln, log10, sqrt


def given(value):
    return value == value


def round(value, digits=0):
    return (value * 10**digits + 0.5 + 1e-9) // 1 / 10**digits

"""
_COEFFICIENT = r"(?:^|(?<=\()|(?<=[-+*/<>=] )|(?<=else ))\d+(?:\.\d+)?"
_DATE_STEPS = {
    "last_period + days": "last_period + timedelta(days=days)",
    "current_date - last_period": "(current_date - last_period).days",
}


def cases(path, each=2, seed=0, share=1.0):
    """Yields (reference, runs, answer, planted cause). The cause is None where nothing is wrong."""
    rng = random.Random(seed)
    for patient in planted.patients(path, each, seed):
        for kind in KINDS:
            if rng.random() < share and (case := _plant(patient, kind, rng)):
                yield case


def confusion(planted_cases, sandbox):
    """Counts of (planted cause, diagnosed cause). Any finding at all on a sound program counts against it."""
    matrix = Counter()
    for reference, runs, answer, cause in planted_cases:
        findings = diagnose_code(reference, runs, answer, sandbox)
        found = headline(findings) if cause else next(iter(findings), None)
        matrix[cause, found and found.cause] += 1
    return matrix


def _plant(patient, kind, rng):
    calculator, given, reference, cause = patient.calculator, patient.given, patient.reference, None
    if kind in ("variant", "constant"):
        rivals = _variants(calculator, rng) if kind == "variant" else _misremembered(calculator, rng)
        results = ((rival, planted.result(rival, given)) for rival in rivals)
        calculator = next(
            (rival for rival, value in results if value is not None and patient.is_wrong(value)), None
        )
        cause = "A"
    elif kind in planted.B_KINDS:
        if not (slip := planted.slip(patient, kind, rng)):
            return None
        given, reference, cause = slip.given, slip.patient.reference, "B"
    elif kind in ("label", "entity"):
        reference = (planted.wrong_label if kind == "label" else planted.wrong_entity)(patient, rng)
        cause = "label"
    if calculator is None or reference is None:
        return None

    code = write(calculator, given, rng)
    if kind == "crash":
        code, cause = code.replace("result =", "reslut ="), "D"
    call, answer = run(code)
    if kind in ("misreport", "crash"):
        answer, cause = planted.wrong_label(patient, rng).label, cause or "C"
    # An exact threshold can fall the other way after a conversion in floating point.
    elif answer is not None and not reference.within(answer, planted.result(calculator, given)):
        return None
    return reference, [(1, call)], answer, cause


def run(code):
    """The tool call and the program's `result`. These programs are our own, so they need no sandbox."""
    printed, names, error = io.StringIO(), {"__name__": "__main__"}, None
    try:
        with contextlib.redirect_stdout(printed):
            exec(code, names)
    except (NameError, TypeError, AttributeError) as failure:
        error = f"Traceback (most recent call last):\n{type(failure).__name__}: {failure}"
    result = names.get("result")
    value = None if result is None else result.date() if isinstance(result, date) else float(result)
    call = ToolCall(
        node="act", name="python", arguments={"code": code}, result=printed.getvalue(), error=error
    )
    return call, value


def _variants(calculator, rng):
    for variant in rng.sample(calculator.variants, len(calculator.variants)):
        if not variant.inputs and all(_source(step) for step in variant.steps):
            yield calculator.varied(variant)


def _misremembered(calculator, rng):
    """The calculator with one coefficient, threshold or number of points changed."""
    places = [
        (at, number)
        for at, step in enumerate(calculator.steps)
        if isinstance(step, Formula | Points)
        for number in re.finditer(_COEFFICIENT, _source(step))
    ]
    for at, number in rng.sample(places, min(len(places), 25)):
        step, old = calculator.steps[at], float(number[0])
        new = (
            round(old * rng.choice([0.7, 1.3, 1.5]), 3)
            if calculator.output == "decimal" or old > 9
            else old + 1
        )
        new = new if calculator.output == "decimal" else round(new)
        text = _source(step)[: number.start()] + f"{new:g}" + _source(step)[number.end() :]
        if "'" not in text[number.start() - 12 : number.start()] and new != old:
            steps = (*calculator.steps[:at], Formula(step.name, text, step.unit), *calculator.steps[at + 1 :])
            yield replace(calculator, steps=steps, variants=())


def _source(step):
    if isinstance(step, Points):
        return (
            "".join(f"{points:g} if {test.text} else " for test, points in step.table) + f"{step.otherwise:g}"
        )
    return step.rule if isinstance(step, Formula) else _DATE_STEPS.get(step.rule)


def write(calculator, given, rng):
    """A program that works the calculator on these inputs."""
    if calculator.output == "score" and rng.random() < 0.35 and planted.result(calculator, given) is not None:
        return _tallied(calculator, given, rng) + _printing(calculator, rng)
    names, literals, body = [], [], []
    for item in calculator.inputs:
        value = given.get(item.name)
        if value is None and not item.required and not isinstance(item, Finding):
            body.append(f"{item.name} = {_unstated(item)}")
            continue
        name, literal, reading = _holding(calculator, item, value, rng)
        names.append(name)
        literals.append(literal)
        body += [f"{item.name} = {reading}"] * (reading != item.name)
    body += [f"{step.name} = {ast.unparse(ast.parse(_source(step).strip()))}" for step in calculator.steps]
    last, pairs = calculator.steps[-1].name, list(zip(names, literals, strict=True))
    style = rng.choice(STYLES)
    if style == "variables":
        lines = [*(f"{name} = {literal}" for name, literal in pairs), *body, f"result = {last}"]
    else:
        unpacked = [f"{name} = patient[{name!r}]" for name in names] * (style == "dict")
        lines = [f"def calculate({'patient' if unpacked else ', '.join(names)}):"]
        lines += [f"    {line}" for line in (*unpacked, *body, f"return {last}")]
        if style == "main":
            lines += ['if __name__ == "__main__":', *(f"    {name} = {literal}" for name, literal in pairs)]
            lines.append(f"    result = calculate({', '.join(names)})")
        else:
            form = {"arguments": "{1}", "keywords": "{0}={1}", "dict": "{0!r}: {1}"}[style]
            listed = ", ".join(form.format(*pair) for pair in pairs)
            lines.append(f"result = calculate({'{' + listed + '}' if unpacked else listed})")
    return _HEADER + "\n".join(lines) + "\n" + _printing(calculator, rng)


def _unstated(item):
    if isinstance(item, Measure) and item.optional:
        return 'float("nan")'
    return repr(item.fallback)


def _holding(calculator, item, value, rng):
    """The name that holds an input, its literal, and the expression that gives it as the steps need it."""
    name = item.name
    if isinstance(item, Measure | Day):
        own = [
            t for t in item.terms[:2] if t not in ("aged", "weighs", "mg", "blood pressure") and t.isascii()
        ]
        if rng.random() < 0.4 and (term := rng.choice(own or [name])) and _only_for(calculator, item, term):
            name = re.sub(r"\W+", "_", term)
    name = rng.choice(["", "", "patient_", "has_" if isinstance(item, Finding) else ""]) + name
    if isinstance(item, Finding):
        return name, repr(rng.choice([bool, bool, int])(bool(value and item.read(value)))), name
    if value is None:
        return name, "None", f"{name}.strip()" if isinstance(item, Choice) else f"{name} + 0"
    if isinstance(item, Choice):
        if item.name == "sex" and rng.random() < 0.3:
            return "is_female", repr(item.read(value) == "female"), "'female' if is_female else 'male'"
        return name, repr(item.read(value).capitalize()), _matching(item, name)
    if isinstance(item, Day):
        day = item.read(value)
        if rng.random() < 0.5:
            return name, f"datetime({day.year}, {day.month}, {day.day})", name
        return name, f'"{day:%m/%d/%Y}"', f'datetime.strptime({name}, "%m/%d/%Y")'
    number, unit = value if isinstance(value, tuple) else (value, item.unit)
    if isinstance(number, str) or rng.random() < 0.3:
        return name, f"{item.read(value):.10g}", name
    try:
        zero, one = (convert(mark, unit, item.unit, item.analyte) for mark in (0, 1))
    except (UnitError, InputError):
        return name, f"{item.read(value):.10g}", name
    if (zero, one) == (0, 1):
        return name, f"{item.read(value):.10g}", name
    conversion = f" * {one - zero:.10g}" + f" + {zero:.10g}" * bool(zero)
    if rng.random() < 0.3:
        return name, f"{number:.10g}{conversion}", name
    name += rng.choice(["_raw", "_" + re.sub(r"[\W^]+", "_", unit.replace("µ", "u")).strip("_").lower()])
    return name, f"{number:.10g}", name + conversion


def _only_for(calculator, item, term):
    return not any(term in other.terms for other in calculator.inputs if other is not item)


def _matching(item, name):
    if all(option.islower() for option in item.options):
        return f"{name}.lower()"
    return f"next(each for each in {item.options} if each.lower() == {name}.lower())"


def _tallied(calculator, given, rng):
    """The model's commonest way with a score: it awards the points itself, and the program adds them up."""
    values, total = calculator(**given).values, calculator.steps[-1]
    steps = {step.name: step for step in calculator.steps}
    running, lines, names = rng.random() < 0.3, [], []
    for name in total.needs:
        needs = [need for need in steps[name].needs if need in calculator.fields] if name in steps else [name]
        facts = "; ".join(planted.sentence(calculator.fields[n], given[n])[:-1] for n in needs if n in given)
        stem = name.removesuffix("_points")
        names.append(stem + rng.choice(["_points", "_score"]))
        if running:
            lines += [f"# {stem.replace('_', ' ')}: {facts or 'not mentioned'}", f"total += {values[name]:g}"]
        else:
            lines.append(f"{names[-1]} = {values[name]:g}  # {facts or 'not mentioned'}")
    lines = ["total = 0", *lines, "result = total"] if running else [*lines, f"result = {' + '.join(names)}"]
    return "\n".join(lines) + "\n"


def _printing(calculator, rng):
    if calculator.output == "date":
        return rng.choice(
            ['print(result.strftime("%m/%d/%Y"))', "print(result)", 'print(f"Date: {result:%B %d, %Y}")']
        )
    if calculator.output == "weeks":
        return rng.choice(["print(divmod(result, 7))", 'print(result // 7, "weeks and", result % 7, "days")'])
    shown = "{result:g}" if calculator.output == "score" else rng.choice(["{result}", "{result:.5g}"])
    titled = f'print(f"{calculator.title}: {shown} {calculator.unit}")'
    return rng.choice(["print(result)", titled, f'print("Working for 1 patient")\n{titled}\nprint("Done")'])


def main(path, each=2, seed=0):
    with Sandbox() as sandbox:
        matrix = confusion(cases(Path(path), int(each), int(seed)), sandbox)
    causes = ["A", "B", "C", "D", "label", None]
    print("planted", *(f"{cause or 'none':>6}" for cause in causes))
    for row in causes:
        print(f"{row or 'none':7}", *(f"{matrix[row, column]:6}" for column in causes))
    right = sum(matrix[cause, cause] for cause in causes)
    print(f"{right} of {matrix.total()} right ({right / matrix.total():.1%})")


if __name__ == "__main__":
    main(*sys.argv[1:])
