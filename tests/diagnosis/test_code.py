"""The programs here are model-written, and their results are worked out from the published formulas."""

from collections import Counter
from datetime import date

import planted_code
import pytest
from hypothesis import given
from hypothesis import strategies as st

from workup.agents.trajectory import ToolCall
from workup.calculators import get_calculator
from workup.eval.diagnosis.code import diagnose_code
from workup.eval.diagnosis.findings import headline
from workup.eval.diagnosis.reference import Reference
from workup.tools.sandbox import Sandbox


def reference(name, label, note, **gold):
    calculator = get_calculator(name)
    tolerance = 0.05 if calculator.output == "decimal" else 0

    def accepts(value):
        return abs(value - label) <= abs(label) * tolerance if tolerance else value == label

    return Reference(calculator, gold, label, accepts, tolerance, note, "")


NOTE = "Her weight is 48 kg and her height is 138 cm. Last year her weight was 84 kg."
BMI = reference("bmi", 25.2, NOTE, weight=(48, "kg"), height=(138, "cm"))
GFR = reference(
    "mdrd",
    28.3,  # 175 * 2^-1.154 * 35^-0.203 * 0.742
    "A 35-year-old woman has a creatinine of 176.8 µmol/L.",
    age=(35, "years"),
    sex="female",
    creatinine=(176.8, "µmol/L"),
)
MDRD = "print(175 * scr ** -1.154 * age ** -0.203 * 0.742)"
STROKE = reference(
    "cha2ds2_vasc",
    2.0,
    "A 62-year-old woman has hypertension. She has no diabetes.",
    age=(62, "years"),
    sex="female",
    hypertension=True,
    diabetes=False,
)


@pytest.fixture(scope="module")
def sandbox():
    with Sandbox() as shared:
        yield shared


@pytest.fixture(scope="module")
def diagnose(sandbox):
    def go(against, answer, *programs):
        ran = [(code, sandbox.run(code)) for code in programs]
        calls = [
            ToolCall(node="act", name="python", arguments={"code": code}, result=run.output, error=run.error)
            for code, run in ran
        ]
        return diagnose_code(against, list(enumerate(calls)), answer, sandbox)

    return go


def summary(findings):
    return [(finding.cause, finding.kind, finding.field, finding.mattered) for finding in findings]


@pytest.mark.parametrize(
    "code",
    [
        "weightKg = {}\nheight_m = 1.38\nprint(weightKg / height_m ** 2)",
        "def bmi(wt, ht):\n    return wt / (ht / 100) ** 2\nprint(f'BMI: {{bmi({}, ht=138):.1f}} kg/m^2')",
        "p = {{'weight': {}, 'height': 138}}\nprint(round(p['weight'] / p['height'] ** 2 * 1e4, 1))",
        "w, h = {}, 1.38\nprint('Height is 138 cm')\nprint(w / h / h)\nprint('Overweight from 25')",
        "print({} / 1.38 ** 2)",
    ],
)
def test_a_wrong_value_is_found_however_the_program_holds_it(diagnose, code):
    assert diagnose(BMI, 25.2, code.format(48)) == []
    (finding,) = diagnose(BMI, 44.1, code.format(84))
    assert summary([finding]) == [("B", "another value", "weight", True)]
    assert "48 kg instead of 84 kg" in finding.sentence
    assert "gives 25.2, which is correct" in finding.sentence


@given(st.sampled_from([("lb", 0.45359237), ("g", 0.001), ("kg", 1)]), st.sampled_from([2.54, 100, 1]))
def test_right_values_in_any_units_are_not_blamed(diagnose, weight, height):
    unit, kg = weight
    code = f"weight_{unit} = {48 / kg}\nheight = {138 / height}\n"
    assert diagnose(BMI, 25.2, code + f"print(weight_{unit} * {kg} / (height * {height} / 100) ** 2)") == []


def test_a_unit_left_unconverted_is_b_and_a_miscalculated_conversion_is_c(diagnose):
    assert diagnose(GFR, 28.3, f"age = 35\nscr = 176.8 / 88.4\n{MDRD}") == []
    unconverted = diagnose(GFR, 0.161, f"age = 35\nscr = 176.8\n{MDRD}")
    assert summary(unconverted) == [("B", "unit", "creatinine", True)]
    for conversion in "scr = 176.8 / 884", "creatinine_umol_l = 176.8\nscr = creatinine_umol_l / 884":
        miscalculated = diagnose(GFR, 404.2, f"age = 35\n{conversion}\n{MDRD}")
        assert summary(miscalculated) == [("C", "conversion", "creatinine", True)]


def test_a_known_variant_is_named(diagnose):
    (finding,) = diagnose(GFR, 38.2, "age = 35\nscr = 2.0\nprint(175 * scr ** -1.154 * age ** -0.203)")
    assert (finding.cause, finding.taken, finding.basis) == ("A", "female factor left out", "replayed")


def test_a_wrong_formula_is_told_from_a_wrong_input_in_the_same_program(diagnose):
    findings = diagnose(BMI, 31.96, "weight = 84\nheight = 1.38\nprint(weight / height ** 3)")
    assert {(finding.cause, finding.mattered) for finding in findings} == {("A", True), ("B", True)}
    assert "on the right inputs it gives 18.26" in headline(findings).sentence


def test_a_wrong_formula_within_the_tolerance_did_not_matter(diagnose):
    code = f"age = 35\nscr = 2.0\n{MDRD.replace('175', '180')}"
    assert summary(diagnose(GFR, 29.16, code)) == [("A", "wrong formula", None, False)]


def test_probes_expose_a_variant_that_agrees_for_this_patient(diagnose):
    bazett = reference("qtc_bazett", 400.0, "QT 400 ms, pulse 60.", qt=(400, "ms"), heart_rate=60)
    (finding,) = diagnose(bazett, 400.0, "qt = 400\nhr = 60\nprint(qt / (60 / hr) ** (1 / 3))")
    assert (finding.cause, finding.mattered) == ("A", False)
    assert "Fridericia" in finding.sentence


def test_the_answer_is_held_against_the_run_that_it_came_from(diagnose):
    wrong, right = "weight = 84\nprint(weight / 1.38 ** 2)", "weight = 48\nprint(weight / 1.38 ** 2)"
    assert [(f.cause, f.event) for f in diagnose(BMI, 44.1, "print(1 / 0)", wrong, right)] == [("B", 1)]
    assert [(f.cause, f.event) for f in diagnose(BMI, 52.2, wrong, right)] == [("C", 1)]
    assert [f.cause for f in diagnose(BMI, None, right)] == ["C"]


@pytest.mark.parametrize(
    "code", ["print(48 / 1.38 **)", "print('Step 1')\nprint(weigth)", "bmi = 48 / 1.38 ** 2"]
)
def test_code_that_gave_no_result_is_d(diagnose, code):
    assert summary(diagnose(BMI, 30.0, code)) == [("D", "code never ran", None, True)]


def test_an_abstention_is_blamed_on_the_input_left_blank(diagnose):
    findings = diagnose(BMI, None, "weight = None\nheight = 1.38\nprint(weight / height ** 2)")
    assert summary(findings) == [("B", "missed", "weight", True)]


def test_dates_are_bound_as_text_and_as_objects(diagnose):
    note = "Her last menstrual period was on 03/01/2024."
    conception = reference("conception_date", date(2024, 3, 15), note, last_period="03/01/2024")
    code = "from datetime import *\nlmp = {}\nprint(lmp + timedelta(days={}))"
    misread = diagnose(conception, date(2024, 1, 17), code.format("date(2024, 1, 3)", 14))
    assert [(finding.cause, finding.field) for finding in misread] == [("B", "last_period")]
    wrong = diagnose(
        conception, date(2024, 3, 6), code.format("datetime.strptime('03/01/2024', '%m/%d/%Y')", 5)
    )
    assert [finding.cause for finding in wrong] == ["A"]


def test_a_table_of_factors_is_not_taken_for_doses(diagnose):
    gold = {"oxycodone_dose": (10, "mg"), "oxycodone_per_day": 2}
    mme = reference("morphine_equivalents", 30.0, "He takes oxycodone 10 mg twice a day.", **gold)
    code = "factors = {'codeine': 0.15, 'oxycodone': 2}\noxycodone_mg = 10\noxycodone_freq = 2\n"
    findings = diagnose(mme, 40.0, code + "print(oxycodone_mg * oxycodone_freq * factors['oxycodone'])")
    assert [finding.cause for finding in findings] == ["A"]


def tally(**changes):
    lines = dict.fromkeys(["chf", "age", "diabetes", "stroke", "vascular"], "0")
    lines |= {"htn": "1", "female": "1"} | changes
    return "".join(f"{name} = {text}\n" for name, text in lines.items()) + f"print({' + '.join(lines)})"


@pytest.mark.parametrize(
    ("code", "answer", "found"),
    [
        (tally(), 2.0, []),
        (tally(diabetes="1"), 3.0, [("B", "diabetes")]),
        (tally(htn="0"), 1.0, [("B", "hypertension")]),
        (tally(htn="2"), 3.0, [("A", "hypertension")]),
        (tally(age="1  # age 65-74"), 3.0, [("C", "age")]),
        (tally(age="1  # age over 55"), 3.0, [("A", "age")]),
        (tally().replace("htn +", "htn + htn +"), 3.0, [("A", "hypertension")]),
        (tally(age="1"), 3.0, []),
    ],
)
def test_points_that_the_model_awarded_are_checked_one_by_one(diagnose, code, answer, found):
    assert [(finding.cause, finding.field) for finding in diagnose(STROKE, answer, code)] == found


@pytest.mark.parametrize(
    ("against", "answer", "code"),
    [
        (BMI, 31.7, "print(31.7)"),
        (BMI, 31.7, "weight = 48\nheight = 138\nbmi = 31.7\nprint(bmi)"),
        (STROKE, 4.0, "score = 4\nprint(score)"),
        (STROKE, 4.0, "a, b = 1, 3\nprint(a + b)"),
    ],
)
def test_a_program_that_hides_its_work_gives_no_finding(diagnose, against, answer, code):
    assert diagnose(against, answer, code) == []


@pytest.mark.parametrize(
    "code", ["weight = 9**9**9", "weight = " + "-" * 5000 + "1", "weight = 1e999", "\0", "x = ("]
)
def test_a_recorded_program_that_cannot_be_rerun_gives_no_finding(sandbox, code):
    call = ToolCall(node="act", name="python", arguments={"code": code}, result="31.7\n")
    assert diagnose_code(BMI, [(0, call)], 31.7, sandbox) == []


def test_planted_faults_get_their_cause(sandbox, medcalc_data):
    """A sample that takes a few seconds; `python tests/planted_code.py` gives the whole matrix."""
    sample = planted_code.cases(medcalc_data / "v1.0_test.csv", each=1, seed=7, share=0.2)
    matrix = planted_code.confusion(sample, sandbox)
    right = Counter({cause: count for (cause, found), count in matrix.items() if cause == found})
    assert set(right) == {None, "A", "B", "C", "D", "label"}
    assert right.total() >= 0.93 * matrix.total()
