"""Worked answers in plain text, markdown and LaTeX, each with one planted fault or none.

The answers are written from the calculators' declarations, so they name things as the declarations do and
are tidier than a model's. Nothing here calls the diagnosis.
"""

import ast
import math
import random
from dataclasses import dataclass
from datetime import date, timedelta

import planted

from workup.calculators import Finding, Formula, InputError, Measure, Points, Variant
from workup.calculators.expressions import FUNCTIONS, Expression
from workup.eval.diagnosis.reference import Reference

STYLES = ("plain", "markdown", "latex")
FAULTS = (
    ("none", "none"),
    ("A", "variant"),
    ("A", "constant"),
    *(("B", kind) for kind in planted.B_KINDS),
    ("C", "arithmetic"),
    ("label", "miscalculated"),
    ("label", "entity"),
)


@dataclass(frozen=True)
class Reply:
    cause: str
    kind: str
    style: str
    reference: Reference
    text: str
    answer: float | date | None


def replies(patients, seed=0):
    """For each patient, a reply for every fault that the patient allows, in a style drawn at random."""
    rng = random.Random(seed)
    for patient in patients:
        for cause, kind in FAULTS:
            style = rng.choice(STYLES)
            if made := _plant(patient, cause, kind, style, rng):
                yield Reply(cause, kind, style, *made)


def _plant(patient, cause, kind, style, rng):
    calculator, given, reference = patient.calculator, patient.given, patient.reference
    if cause == "label":
        reference = (planted.wrong_label if kind == "miscalculated" else planted.wrong_entity)(patient, rng)
    if cause in ("none", "label"):
        return reference and (reference, *write(calculator, given, style))
    if cause == "B":
        if (slip := planted.slip(patient, kind, rng)) is None:
            return None
        if slip.value is None:
            name = _name(calculator.fields[slip.field])
            return slip.patient.reference, f"The note does not give the {name}, so the answer is N/A.", None
        return slip.patient.reference, *write(calculator, slip.given, style)
    for _ in range(12):
        try:
            if cause == "C":
                text, answer = write(calculator, given, style, rng)
            else:
                variant = _variant(patient, rng) if kind == "variant" else _altered(patient, rng)
                text, answer = write(calculator.varied(variant), given, style) if variant else ("", None)
        except (InputError, ArithmeticError):
            continue
        if answer is not None and patient.is_wrong(answer):
            return reference, text, answer
    return None


def _variant(patient, rng):
    # The calendar variants are functions, which have no working to write out.
    usable = [v for v in patient.calculator.variants if not any("month" in step.rule for step in v.steps)]
    return rng.choice(usable) if usable else None


def _altered(patient, rng):
    """The rule with one constant, or one criterion's points, misremembered."""
    step = rng.choice(patient.calculator.steps)
    if isinstance(step, Points):
        table = {condition.text: points + 2 for condition, points in step.table}
        return Variant("", (Points(step.name, table, step.otherwise),))
    if not isinstance(step, Formula) or patient.calculator.output == "score":
        return None
    tree = ast.parse(step.rule, mode="eval")
    compared = {id(n) for test in ast.walk(tree) if isinstance(test, ast.Compare) for n in ast.walk(test)}
    numbers = [n for n in ast.walk(tree) if isinstance(n, ast.Constant) and id(n) not in compared and n.value]
    if not numbers:
        return None
    chosen = rng.choice(numbers)
    chosen.value = round(chosen.value * rng.choice([0.7, 1.35]), 0 if chosen.value >= 10 else 3)
    return Variant("", (Formula(step.name, ast.unparse(tree), step.unit),))


def write(calculator, given, style, slipping=None):
    """The text and the answer. Given a random generator as `slipping`, one line is miscalculated."""
    values = calculator.read(given)
    writer = {"decimal": _equations, "score": _score}.get(calculator.output, _dates)
    lines, answer = writer(calculator, given, values, style, slipping)
    final = calculator.show(answer)
    closing = {"plain": f"So the answer is {final}.", "markdown": f"**Answer: {final}**"}
    return "\n".join([*lines, closing.get(style, rf"\[ \boxed{{\text{{{final}}}}} \]")]), answer


def _name(item):
    return item.name.replace("_", " ")


def _figures(value):
    return f"{float(f'{value:.5g}'):.10g}" if abs(value) < 1e5 else f"{value:.0f}"


def _stated(item, given, values):
    if isinstance(item, Finding):
        return "present" if values[item.name] else "absent"
    if given.get(item.name) is None:
        return "not mentioned"
    if not isinstance(item, Measure):
        return item.show(values[item.name])
    text, number = planted.text_of(given[item.name]), _figures(values[item.name])
    return text if text.split()[0] == number else f"{text}, which is {number} {item.unit}"


def _inputs(calculator, given, values, style):
    items = [i for i in calculator.inputs if i.name in given and not getattr(i, "convention", False)]
    layout = "The {} is {}." if style == "plain" else "- **{}**: {}"
    return [layout.format(_name(item), _stated(item, given, values)) for item in items]


def _equations(calculator, given, values, style, slipping):
    lines = _inputs(calculator, given, values, style)
    values = {name: float(_figures(v)) if isinstance(v, float) else v for name, v in values.items()}
    slip_at = slipping.choice(calculator.steps) if slipping else None
    for step in calculator.steps:
        value, name = step.evaluate(values), step.name.replace("_", " ")
        if not math.isfinite(value):
            raise ArithmeticError
        tree = _filled(step.expression.tree, values) if isinstance(step, Formula) else ast.Constant(value)
        if step is slip_at and not isinstance(tree, ast.Constant):
            value *= slipping.choice([0.7, 0.85, 1.2, 1.45])
        values[step.name] = float(result := _figures(value))
        if isinstance(tree, ast.Constant):
            lines += [f"Take {name} = {result}."] * bool(value)
        elif style == "latex":
            lines.append(rf"\[ \text{{{name}}} = {_shown(tree, style)} \]")
            lines.append(rf"\[ \text{{{name}}} \approx {result} \, \text{{{step.unit}}} \]")
        elif style == "markdown":
            lines.append(f"{len(lines)}. **{name}** = {_shown(tree, style)} ≈ **{result}** {step.unit}")
        else:
            lines.append(f"For the {name} we get {_shown(tree, style)} = {result} {step.unit}.")
    return lines, values[calculator.steps[-1].name]


def _filled(node, values):
    """The branch that applies, with numbers for its names, and without terms that are nought."""
    match node:
        case ast.IfExp():
            return _filled(node.body if Expression(ast.unparse(node.test))(values) else node.orelse, values)
        case ast.Name(id=name):
            return ast.Constant(float(values[name]))
        case ast.UnaryOp(operand=ast.Constant(value=value)):
            return ast.Constant(-value)
        case ast.BinOp():
            left, right = _filled(node.left, values), _filled(node.right, values)
            kept = [side for side in (left, right) if not isinstance(side, ast.Constant) or side.value]
            return (
                kept[0]
                if isinstance(node.op, ast.Add) and len(kept) == 1
                else (left if isinstance(node.op, ast.Add) and not kept else ast.BinOp(left, node.op, right))
            )
        case ast.Call(func=ast.Name(id=name)) if name in FUNCTIONS:
            return ast.Call(node.func, [_filled(argument, values) for argument in node.args], [])
    return node


_RANKS = {ast.Add: 1, ast.Sub: 1, ast.Mult: 2, ast.Div: 2, ast.Pow: 3}
_TIMES = {"plain": " x ", "markdown": " × ", "latex": r" \times "}


def _shown(node, style, floor=0):
    latex = style == "latex"
    if isinstance(node, ast.Constant):
        text, rank = f"{node.value:.10g}", 0 if node.value < 0 else 9
    elif isinstance(node, ast.Call):
        name, inner, rank = node.func.id, ", ".join(_shown(each, style) for each in node.args), 9
        root = {"latex": rf"\sqrt{{{inner}}}", "markdown": f"√({inner})"}.get(style)
        text = root if name == "sqrt" and root else f"{name}({inner})"
    elif latex and isinstance(node.op, ast.Div):
        text, rank = rf"\frac{{{_shown(node.left, style)}}}{{{_shown(node.right, style)}}}", 3
    elif isinstance(node.op, ast.Pow):
        power = f"^{{{_shown(node.right, style)}}}" if latex else f"^{_shown(node.right, style, 4)}"
        text, rank = _shown(node.left, style, 4) + power, 3
    else:
        rank = _RANKS[type(node.op)]
        sign = {ast.Add: " + ", ast.Sub: " − " if style == "markdown" else " - ", ast.Div: " / "}
        left, right = _shown(node.left, style, rank), _shown(node.right, style, rank + 1)
        text = left + sign.get(type(node.op), _TIMES[style]) + right
    return text if rank >= floor else rf"\left({text}\right)" if latex else f"({text})"


def _reads(calculator, name):
    step = next((step for step in calculator.steps if step.name == name), None)
    return [i for need in step.needs for i in _reads(calculator, need)] if step else [calculator.fields[name]]


def _score(calculator, given, values, style, slipping):
    values = calculator.evaluate(values)
    lines = ["| Criterion | Finding | Points |", "|---|---|---|"] * (style == "latex")
    points = []
    for step in (step for step in calculator.steps if step.name.endswith("_points")):
        items = list({item.name: item for item in _reads(calculator, step.name)}.values())
        if not items:
            continue
        name, value = step.name.removesuffix("_points").replace("_", " "), values[step.name]
        named = [item for item in items if given.get(item.name)] or items[:1]
        facts = "; ".join(
            f"{_name(item)} " * (len(items) > 1) + _stated(item, given, values) for item in named
        )
        points.append(value)
        worth = f"{value:g} point{'s' * (value != 1)}"
        lines.append(
            {
                "plain": f"Looking at {name} ({facts}), we add {worth}.",
                "markdown": f"{len(points)}. **{name.capitalize()}**: {facts} → {worth}",
                "latex": f"| {name.capitalize()} | {facts} | {value:g} |",
            }[style]
        )
    total = values[calculator.steps[-1].name]
    terms = [*points, *[total - sum(points)] * (total != sum(points))]
    total += slipping.choice([-1, 1, 2]) if slipping else 0
    addition = " + ".join(f"{term:g}" for term in terms).replace("+ -", "- ") + f" = {total:g}"
    return [
        *lines,
        rf"\[ \text{{Total}} = {addition} \]" if style == "latex" else f"Total: {addition}",
    ], total


def _dates(calculator, given, values, style, slipping):
    lines, values = _inputs(calculator, given, values, style), calculator.evaluate(values)
    start, answer = values["last_period"], values[calculator.steps[-1].name]
    error = slipping.choice([-10, -3, 2, 5, 30]) if slipping else 0
    if not isinstance(answer, date):
        elapsed = (values["current_date"] - start).days
        lines.append(f"From one date to the other is {elapsed + error} days.")
        if answer != elapsed:
            why = "Counting from conception" if answer < elapsed else "Counting both end days"
            lines.append(f"{why} makes it {answer:g} days.")
        return lines, answer + error
    answer += timedelta(days=error)
    days = f"{values['days']:g}"
    return [
        *lines,
        {
            "plain": f"Adding {days} days to {start:%B} {start.day}, {start.year} gives {answer:%B %d, %Y}.",
            "markdown": f"{start:%m/%d/%Y} + {days} days = **{answer:%m/%d/%Y}**",
            "latex": rf"\[ \text{{{start:%m/%d/%Y}}} + {days} \text{{ days}} = \text{{{answer:%m/%d/%Y}}} \]",
        }[style],
    ], answer
