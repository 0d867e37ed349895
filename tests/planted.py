"""Sound patients for all 55 calculators, and faults planted in work on them.

What was planted is known from how it was made: nothing here calls the diagnosis. A patient takes the inputs
of a MedCalc-Bench row, and gets a note written from those inputs and a label recomputed from them.
"""

import random
from dataclasses import dataclass, replace
from datetime import date, timedelta

from workup.calculators import Calculator, Choice, Day, Finding, InputError, Measure
from workup.eval.benchmarks.medcalc import data
from workup.eval.benchmarks.medcalc.case import TOLERANCE, MedCalcCase
from workup.eval.diagnosis.reference import Reference

B_KINDS = ("unit", "another value", "negation", "missed", "invented")

_OTHER_UNITS = ("µmol/L", "mmol/L", "mg/dL", "g/L", "g/dL", "kg", "lb", "cm", "in", "months", "kPa", "mg")


@dataclass(frozen=True)
class Patient:
    case: MedCalcCase
    """The row that the inputs came from. Its note and label are not this patient's."""
    given: dict
    """The right inputs: (number, unit) pairs, bare numbers, booleans, options and dates as text."""
    note: str

    @property
    def calculator(self) -> Calculator:
        return self.case.calculator

    @property
    def value(self):
        """The right answer."""
        return self.calculator(**self.given).value

    @property
    def reference(self) -> Reference:
        return self.labelled(self.value)

    def labelled(self, label, given=None) -> Reference:
        """A reference with this label and, if they are passed, other gold inputs."""
        tolerance = TOLERANCE if self.calculator.output == "decimal" else 0

        def accepts(value):
            if isinstance(label, float) and isinstance(value, float):
                return abs(value - label) <= abs(label) * tolerance + 1e-9
            return value == label

        given = self.given if given is None else given
        return Reference(self.calculator, given, label, accepts, tolerance, self.note, self.case.question)

    def is_wrong(self, value) -> bool:
        """Whether a value is clearly outside the tolerance, and would be however it was rounded."""
        if isinstance(value, date) or self.calculator.output != "decimal":
            return value != self.value
        return abs(value - self.value) > 0.08 * max(abs(self.value), abs(value)) + 0.02


@dataclass(frozen=True)
class Slip:
    """One input taken wrongly, which makes the answer wrong."""

    kind: str
    field: str
    patient: Patient
    """Use this one's reference: its note may have gained the sentence that misled."""
    given: dict
    """All of the inputs as the agent took them. One that was missed is left out."""

    @property
    def value(self):
        """The published formula on the agent's inputs. None if a required one was missed."""
        return result(self.patient.calculator, self.given)


def result(calculator, given):
    try:
        return calculator(**given).value
    except InputError:
        return None


def patients(path, each=2, seed=0) -> list[Patient]:
    """Up to `each` patients for every calculator in a MedCalc-Bench file."""
    cases = list(data.load(path).cases)
    random.Random(seed).shuffle(cases)
    found = {}
    for case in cases:
        group = found.setdefault(case.calculator_id, [])
        if len(group) < each and (reference := case.reference()).result and reference.result.value:
            given = dict(reference.given)
            group.append(Patient(case, given, write_note(case.calculator, given)))
    return [patient for _, group in sorted(found.items()) for patient in group]


def text_of(given) -> str:
    """An input as a note or a tool call writes it."""
    if isinstance(given, tuple):
        return f"{given[0]:.12g} {given[1]}"
    return f"{given:.12g}" if isinstance(given, float) else str(given)


def sentence(item, given) -> str:
    name = item.terms[0] if isinstance(item, Measure | Day) else item.name.replace("_", " ")
    if isinstance(item, Finding):
        return f"The patient has {name}." if given else f"There is no {name}."
    if isinstance(item, Choice) and item.convention:
        return ""
    return f"The {name} is {text_of(given)}."


def write_note(calculator, given) -> str:
    return " ".join(filter(None, (sentence(calculator.fields[name], value) for name, value in given.items())))


def slip(patient, kind, rng) -> Slip | None:
    """A slip of one of `B_KINDS`, or None if this patient allows none that makes the answer wrong.

    Only "missed" can leave the formula without a result.
    """
    items = [item for item in patient.calculator.inputs if not getattr(item, "convention", False)]
    for item in rng.sample(items, len(items)):
        for changed, taken in _mistakes(patient, item, kind, rng):
            given = {k: v for k, v in (patient.given | {item.name: taken}).items() if v is not None}
            value = result(patient.calculator, given)
            if (kind == "missed" and item.required) if value is None else patient.is_wrong(value):
                return Slip(kind, item.name, changed, given)
    return None


def wrong_label(patient, rng) -> Reference:
    """A reference whose label was miscalculated from the right inputs."""
    value = patient.value
    if isinstance(value, date):
        return patient.labelled(value + timedelta(days=rng.choice([-9, 4, 12])))
    if patient.calculator.output == "decimal":
        return patient.labelled(value * rng.choice([0.5, 1.4, 10]))
    return patient.labelled(value + rng.choice([1, 2, 4]))


def wrong_entity(patient, rng) -> Reference | None:
    """A reference whose label follows from a gold measurement or date that the note does not give."""
    for _ in range(5):
        planted = slip(patient, "invented", rng)
        if planted and isinstance(patient.calculator.fields[planted.field], Measure | Day):
            return patient.labelled(planted.value, planted.given)
    return None


def _mistakes(patient, item, kind, rng):
    """Each patient, perhaps with a longer note, and the value that the agent takes for the input."""
    right = patient.given.get(item.name)
    if kind == "missed":
        if right:
            yield patient, None
    elif isinstance(item, Finding):
        if kind == "negation" and not right:
            stated = right is False
            yield patient if stated else _adding(patient, sentence(item, False)), True
        elif kind == "invented" and not right:
            silent = replace(patient, note=patient.note.replace(sentence(item, False), "").strip())
            if not any(term.lower() in silent.note.lower() for term in item.terms):
                yield silent, True
    elif right is None:
        return
    elif kind == "unit" and isinstance(right, tuple):
        for unit in rng.sample(_OTHER_UNITS, len(_OTHER_UNITS)):
            yield patient, (right[0], unit)
    elif kind == "another value" and isinstance(item, Choice):
        for option in rng.sample(item.options, len(item.options)):
            if option != item.fallback and item.read(right) != item.fallback and item.name != "sex":
                yield _adding(patient, f"A year ago it was {option}."), option
    elif kind in ("another value", "invented") and isinstance(item, Measure | Day):
        for other in _other_values(item, right, rng):
            if text_of(other[0] if isinstance(other, tuple) else other) not in patient.note:
                earlier = sentence(item, other).replace("The ", "Last year the ").replace(" is ", " was ")
                yield _adding(patient, earlier) if kind == "another value" else patient, other


def _adding(patient, text):
    return replace(patient, note=f"{patient.note} {text}")


def _other_values(item, right, rng):
    if isinstance(item, Day):
        yield item.show(item.read(right) - timedelta(days=rng.randint(3, 25)))
        return
    number = right[0] if isinstance(right, tuple) else right
    for factor in rng.sample([0.45, 0.6, 0.75, 0.88, 1.12, 1.3, 1.6, 2.2], 8):
        other = float(round(number * factor, 0 if item.whole or number >= 20 else 2))
        yield (other, right[1]) if isinstance(right, tuple) else other
