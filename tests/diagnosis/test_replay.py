from dataclasses import replace
from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from workup.calculators import get_calculator
from workup.eval.diagnosis import evidence
from workup.eval.diagnosis.findings import headline
from workup.eval.diagnosis.reference import Reference
from workup.eval.diagnosis.replay import input_findings, label_finding, rule_finding
from workup.eval.diagnosis.values import rounds_to, same


def reference(name, gold, label, note):
    calculator = get_calculator(name)
    tolerance = 0.05 if calculator.output == "decimal" else 0

    def accepts(value):
        return abs(value - label) <= abs(label) * tolerance if isinstance(label, float) else value == label

    return Reference(calculator, gold, label, accepts, tolerance, note, "")


SIZE = {"weight": (81, "kg"), "height": (180, "cm")}
NOTE = "He weighs 81 kg; two years ago his weight was 97.2 kg. His height is 180 cm."
BMI = reference("bmi", SIZE, 25.0, NOTE)
RISKS = {"age": (70, "years"), "sex": "male", "hypertension": True}
STROKE_RISK = reference(
    "cha2ds2_vasc", RISKS, 2.0, "A 70-year-old man with hypertension. He denies diabetes."
)


def test_a_finding_names_the_field_both_values_the_passage_and_the_counterfactual():
    (finding,) = input_findings(BMI, SIZE | {"weight": "97.2 kg"}, 30.0, events={"weight": 3})
    assert (
        finding.sentence
        == "With weight 81 kg instead of 97.2 kg, the same formula gives 25, which is correct."
    )
    assert (finding.cause, finding.kind, finding.field) == ("B", "another value", "weight")
    assert (finding.taken, finding.right, finding.event) == ("97.2 kg", "81 kg", 3)
    assert NOTE[slice(*finding.passage)] == "weighs 81 kg"


@pytest.mark.parametrize(
    ("case", "change", "answer", "kind"),
    [
        (BMI, {"weight": "81 lb"}, 11.3, "unit"),
        (BMI, {"height": 1.8}, 250000.0, "unit"),
        (BMI, {"weight": 64.8}, 20.0, "invented"),
        (BMI, {"height": None}, None, "missed"),
        (STROKE_RISK, {"diabetes": True}, 3.0, "negation"),
        (STROKE_RISK, {"heart_failure": True}, 3.0, "invented"),
        (STROKE_RISK, {"hypertension": False}, 1.0, "missed"),
    ],
)
def test_each_kind_of_slip_is_told_apart(case, change, answer, kind):
    (finding,) = input_findings(case, case.given | change, answer)
    assert (finding.cause, finding.kind, finding.field, finding.mattered) == ("B", kind, *change, True)


@given(st.floats(45, 150), st.floats(150, 200))
def test_the_same_patient_in_other_units_and_rounded_has_no_findings(kg, cm):
    kg, cm = round(kg, 1), round(cm)
    case = reference("bmi", {"weight": (kg, "kg"), "height": (cm, "cm")}, kg / (cm / 100) ** 2, "")
    used = {"weight": f"{kg * 2.2:.1f} lb", "height": f"{cm / 2.54:.1f} in"}
    assert input_findings(case, used, case.label) == []


def test_rounding_that_crosses_a_threshold_is_a_finding():
    gold = {"creatinine": (2.04, "mg/dL")}
    case = reference("revised_cardiac_risk", gold, 1.0, "Creatinine is 2.04 mg/dL.")
    (finding,) = input_findings(case, {"creatinine": 2}, 0.0)
    assert (finding.kind, finding.mattered) == ("rounding", True)


def test_inputs_that_were_not_seen_are_not_blamed():
    assert input_findings(BMI, {"weight": 81}, 31.0, complete=False) == []


def test_slips_that_matter_only_together_still_give_a_cause():
    findings = input_findings(BMI, {"weight": 84, "height": 177}, 26.8)
    assert headline(findings).cause == "B"


def test_a_slip_within_the_tolerance_is_reported_but_did_not_matter():
    (finding,) = input_findings(BMI, SIZE | {"weight": 83}, 25.6)
    assert not finding.mattered


def test_errors_that_cancel_are_both_reported():
    findings = input_findings(STROKE_RISK, RISKS | {"hypertension": False, "diabetes": True}, 2.0)
    assert {(f.field, f.mattered) for f in findings} == {("hypertension", False), ("diabetes", False)}


def test_a_difference_that_changes_no_points_is_no_finding():
    assert input_findings(STROKE_RISK, RISKS | {"age": 71}, 2.0) == []


def test_a_mean_pressure_given_for_its_two_parts_is_no_finding():
    gold = {"age": (40, "years"), "systolic": (80, "mmHg"), "diastolic": (50, "mmHg")}
    case = reference("apache_ii", gold, 2.0, "Aged 40. BP 80/50.")
    assert input_findings(case, {"age": 40, "mean_pressure": 60}, 2.0) == []


# Ideal weight 50 + 2.3 * 10 = 73 kg, adjusted weight 73 + 0.4 * 30 = 85 kg, and (140 - 68) / 72 = 1.
KIDNEY = {"age": 68, "sex": "male", "weight": (103, "kg"), "creatinine": 1}
CLEARANCE = reference(
    "cockcroft_gault",
    KIDNEY | {"height": (70, "in"), "weight_basis": "by_bmi"},
    85.0,
    "A man aged 68, weight 103 kg, height 70 in, creatinine 1 mg/dL.",
)


@pytest.mark.parametrize("weight", [103.0, 73.0])
def test_the_wrong_weight_for_the_question_is_knowledge_and_not_extraction(weight):
    (finding,) = input_findings(CLEARANCE, KIDNEY | {"weight": weight}, weight)
    assert (finding.cause, finding.field) == ("A", "weight_basis")


def test_the_right_weight_worked_out_beforehand_is_sound():
    assert input_findings(CLEARANCE, KIDNEY | {"weight": 85}, 85.0) == []


def test_a_miscalculated_label_is_found_only_for_the_right_answer():
    case = reference("bmi", SIZE, 45.0, NOTE)
    assert label_finding(case, 25.0).cause == "label"
    assert label_finding(case, 30.0) is None
    assert label_finding(BMI, 25.0) is None


def test_a_corrected_label_that_the_note_could_support_is_not_called_wrong():
    corrected = replace(reference("bmi", SIZE, 30.0, NOTE), relabelled=True)
    assert input_findings(corrected, SIZE, 25.0) == []
    assert input_findings(corrected, SIZE | {"weight": 97.2}, 30.0) == []


def test_a_corrected_label_that_follows_another_convention_is_not_called_wrong():
    note = "Her last menstrual period was on 03/01/2021, and her cycle length is 21 days."
    case = reference("conception_date", {"last_period": "03/01/2021"}, date(2021, 3, 8), note)
    assert label_finding(case, date(2021, 3, 15)).cause == "label"
    assert label_finding(replace(case, relabelled=True), date(2021, 3, 15)) is None


def test_where_the_note_supports_the_agent_and_not_the_gold_the_label_is_wrong():
    note = "He weighs 97.2 kg, with a pulse of 81. His height is 180 cm."
    case = reference("bmi", SIZE, 25.0, note)
    (finding,) = input_findings(case, SIZE | {"weight": 97.2}, 30.0)
    assert (finding.cause, finding.field, note[slice(*finding.passage)]) == (
        "label",
        "weight",
        "weighs 97.2 kg",
    )
    assert input_findings(case, SIZE | {"weight": 97.2}, 41.0) == []


def test_a_finding_that_the_note_denies_is_the_golds_mistake():
    case = reference("cha2ds2_vasc", RISKS | {"diabetes": True}, 3.0, STROKE_RISK.note)
    assert headline(input_findings(case, RISKS, 2.0)).cause == "label"


def test_a_relatives_disease_does_not_excuse_the_agent():
    case = replace(STROKE_RISK, note="A 70-year-old man with hypertension. His mother has diabetes.")
    assert headline(input_findings(case, RISKS | {"diabetes": True}, 3.0)).cause == "B"


def test_abstaining_is_right_where_the_note_lacks_an_input():
    case = reference("bmi", SIZE, 25.0, "He weighs 81 kg.")
    assert headline(input_findings(case, {"weight": 81}, None)).cause == "label"


def test_answering_where_the_label_is_not_applicable_names_the_invented_input():
    (finding,) = input_findings(reference("bmi", SIZE, None, "He weighs 81 kg."), SIZE, 25.0)
    assert (finding.cause, finding.kind, finding.field) == ("B", "invented", "height")


def test_a_known_variant_and_another_calculator_are_named():
    gold = {"age": 68, "sex": "female", "weight": 60, "creatinine": 1}
    woman = reference("cockcroft_gault", gold, 51.0, "")
    assert rule_finding(woman, gold, 60.0).taken == "female factor left out"
    assert rule_finding(woman, gold, 51.0) is None
    assert rule_finding(woman, gold, 17.3) is None
    # Mosteller's area is the root of 180 * 81 / 3600.
    assert "surface area" in rule_finding(BMI, SIZE, 2.012).sentence.lower()


@pytest.mark.parametrize(
    ("exact", "written", "expected"),
    [(25.24, 25.2, True), (25.24, 25.0, True), (25.26, 25.2, False), (1.4, 1.0, False), (4.5, 4.0, False)],
)
def test_results_are_compared_at_the_precision_written(exact, written, expected):
    assert rounds_to(exact, written) is expected
    assert not rounds_to(date(2020, 1, 1), written)


def test_inputs_are_compared_after_conversion():
    creatinine = get_calculator("mdrd").fields["creatinine"]
    assert same(creatinine, "88 µmol/L", 1.0)
    assert not same(creatinine, "88 µmol/L", 1.1)
    assert not same(creatinine, "88 µmol/L", 88)


@pytest.mark.parametrize(
    ("name", "field", "value", "note", "found"),
    [
        ("bmi", "height", (170.18, "cm"), "She is 5 ft 7 in.", True),
        ("bmi", "weight", (76, "kg"), "He was 170 cm tall and 76 kg.", True),
        ("mdrd", "creatinine", (1.4, "mg/dL"), "Creatinine, 124 µmol/L.", True),
        ("mdrd", "creatinine", (1.4, "mg/dL"), "Creatinine, 1.4 mg/L.", False),
        ("mdrd", "creatinine", (1.4, "mg/dL"), "CRP 1.4 mg/dL, creatinine 0.8 mg/dL.", False),
        ("mdrd", "creatinine", (1.4, "mg/dL"), "Creatinine 11.4 mg/dL.", False),
        ("fib4", "ast", (45, "U/L"), "AST and ALT were 45 and 60 U/L, respectively.", True),
        ("fib4", "platelets", (127000, "/µL"), "Platelets 12.7 × 10^4/µL.", True),
        ("mean_arterial_pressure", "diastolic", (80, "mmHg"), "BP 120/80.", True),
    ],
)
def test_a_value_is_located_in_any_unit_but_not_under_another_name(name, field, value, note, found):
    assert bool(evidence.locate(note, get_calculator(name).fields[field], value)) is found


@pytest.mark.parametrize(
    ("note", "present"),
    [
        ("No fever, cough or stroke.", False),
        ("No fever, but a stroke in May.", True),
        ("Non-insulin-dependent diabetes, stroke.", True),
        ("Stroke was ruled out.", False),
    ],
)
def test_a_denial_reaches_to_the_end_of_its_clause(note, present):
    (seen,) = evidence.statements(note, get_calculator("has_bled").fields["stroke"])
    assert seen.given is present
