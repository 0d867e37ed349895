"""Invented patients for the tests of prose diagnosis. Their labels were worked separately."""

from datetime import date

from workup.calculators import get_calculator
from workup.eval.diagnosis.reference import Reference


def reference(name, label, note, **given):
    calculator = get_calculator(name)
    tolerance = 0.05 if calculator.output == "decimal" else 0

    def accepts(value):
        return abs(value - label) <= abs(label) * tolerance if tolerance else value == label

    return Reference(calculator, given, label, accepts, tolerance, note, "")


CLEARANCE = reference(
    "cockcroft_gault",
    35.42,
    "A 60-year-old woman. Her weight was 84 kg last year; her weight is 60 kg. Creatinine 141.4 µmol/L.",
    age=(60, "years"),
    sex="female",
    weight=(60, "kg"),
    creatinine=(141.4, "µmol/L"),
)
QTC = reference("qtc_bazett", 461.9, "QT 400 ms, pulse 80/min.", qt=(400, "ms"), heart_rate=(80, "/min"))
STROKE = reference(
    "cha2ds2_vasc",
    4.0,
    "A 70-year-old woman with hypertension and diabetes. No history of stroke.",
    age=(70, "years"),
    sex="female",
    hypertension=True,
    diabetes=True,
)
CURB = reference(
    "curb65",
    2.0,
    "Age 70. BUN 25 mg/dL. Respiratory rate 24/min, later respiratory rate 34/min. BP 120/80 mmHg.",
    age=(70, "years"),
    bun=(25, "mg/dL"),
    respiratory_rate=(24, "/min"),
    systolic=(120, "mmHg"),
    diastolic=(80, "mmHg"),
)
DUE = reference(
    "due_date",
    date(2024, 10, 10),
    "Her last menstrual period was 01/01/2024. Her cycle length is 31 days.",
    last_period="01/01/2024",
    cycle_length=31,
)
WEEKS = reference(
    "gestational_age",
    74.0,
    "Her last menstrual period was 01/01/2024. Today is 03/15/2024.",
    last_period="01/01/2024",
    current_date="03/15/2024",
)
