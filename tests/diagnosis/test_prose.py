"""Model-written replies in the styles that models use. The arithmetic in them was worked separately."""

import random
from collections import Counter
from datetime import date

import planted
import planted_prose
import pytest
from prose_cases import CLEARANCE, CURB, DUE, QTC, STROKE, WEEKS, reference

from workup.eval.diagnosis.findings import headline
from workup.eval.diagnosis.prose import diagnose_prose


def found(case, text, answer):
    answer = float(answer) if isinstance(answer, int) else answer
    return [(f.cause, f.kind) for f in diagnose_prose(case, text, answer)]


LATEX = r"""Convert creatinine: \( \frac{141.4}{88.4} \approx 1.6 \, \text{mg/dL} \)
\[
\text{CrCl} = \frac{(140 - 60) \times WEIGHT}{72 \times 1.6} \times 0.85
\]
\[
\text{CrCl} = \frac{TOP}{115.2} \times 0.85
\]
\[ \text{CrCl} \approx \boxed{RESULT} \text{ mL/min} \]"""


def latex(weight, top, result):
    return LATEX.replace("WEIGHT", weight).replace("TOP", top).replace("RESULT", result)


@pytest.mark.parametrize(
    ("case", "text", "answer"),
    [
        (CLEARANCE, latex("60", "4800", "35.42"), 35.42),
        (CLEARANCE, "Cr is 1.6 mg/dL. 140 - 60 = 80. 80 * 60 = 4800 * 0.85 = 4080. 4080 / 115.2 = 35.4", 35),
        (CLEARANCE, "For a man, (140 - 60) * 60 / (72 * 1.6) = 41.67, and 85% of 41.67 is 35.4.", 35.4),
        (QTC, "RR = 60/80 = 0.75 s. √0.75 ≈ 0.87. QTc = 400 / 0.87 ≈ 459.8 ms", 460),
        (QTC, "QTc = 0.4 / sqrt(60/80) = 0.462 s = 462 ms", 462),
        (QTC, "QTc = 0.4 s / sqrt(60 / 80) = 0.462 s, or 462 ms.", 462),
        (QTC, "QTc = 400 / 0.75 = 533. Wait, it is the root. QTc = 400 / sqrt(0.75) = 461.9", 461.9),
        (QTC, "QTc = 400 / 0.75\nWait, I forgot the root.\nQTc = 461.9", 461.9),
        (QTC, "400 / 0.866 = 461.9. To check: 461.9 × 0.866 = 400, and 400 / 0.866 = 461.9.", 461.9),
        (
            STROKE,
            "The rule:\n- Heart failure: 1 point\n- Hypertension: 1 point\n- Age ≥75: 2 points\n"
            "- Diabetes: 1 point\n- Stroke: 2 points\n- Vascular disease: 1 point\n- Female: 1 point\n"
            "This patient:\n- Hypertension: 1 point\n- Diabetes: 1 point\n- Age 65-74: 1 point\n"
            "- Female: 1 point\nTotal: 1 + 1 + 1 + 1 = 4",
            4,
        ),
        (
            STROKE,
            "1. **Age**\n   - She is 70, in the 65-74 band: 1 point\n2. **Sex**\n   - Female: 1 point\n"
            "3. **Hypertension** (1 point): present\n4. **Stroke** (2 points): not present\n"
            "5. **Diabetes**: yes (+1)\n\n**Total: 4**",
            4,
        ),
        (DUE, "LMP: 01/01/2024. Add 280 days: 10/07/2024. Add 3 days for her cycle: 10/10/2024.", DUE.label),
    ],
)
def test_sound_work_raises_no_alarm(case, text, answer):
    assert found(case, text, answer) == []


@pytest.mark.parametrize(
    ("case", "text", "answer", "expected"),
    [
        (CLEARANCE, latex("84", "6720", "49.58"), 49.58, [("B", "another value")]),
        (CLEARANCE, latex("60", "4800", "41.2"), 41.2, [("C", "arithmetic")]),
        (CLEARANCE, latex("60", "5800", "42.8"), 42.8, [("C", "arithmetic")]),
        (CLEARANCE, "CrCl = (140 - 60) × 60 × 0.85 / (72 × 141.4) = 0.40", 0.4, [("B", "unit")]),
        (
            CLEARANCE,
            "Her weight is 60 lb, which is 27.2 kg. (140 - 60) * 27.2 * 0.85 / (72 * 1.6) = 16.06",
            16.06,
            [("B", "unit")],
        ),
        (CLEARANCE, "CrCl = (140 - 60) x 60 / (72 x 1.6) = 41.67", 41.67, [("A", "known variant")]),
        (CLEARANCE, "(150 - 60) * 60 * 0.85 / (72 * 1.6) = 39.84", 39.84, [("A", "wrong formula")]),
        (
            CLEARANCE,
            "141.4 / 88.4 = 1.2 mg/dL. (140 - 60) * 60 * 0.85 / (72 * 1.2) = 47.2",
            47.2,
            [("C", "arithmetic")],
        ),
        (
            CLEARANCE,
            "Creatinine is 141.4 µmol/L, which is 1.2 mg/dL. (140 - 60) * 60 * 0.85 / (72 * 1.2) = 47.2",
            47.2,
            [("C", "conversion")],
        ),
        (QTC, "QTc = 400 / sqrt(60 / 80) = 461.9 ms", 520, [("C", "answer differs from the work")]),
        (QTC, "QT is 400 ms, and the pulse is 80. QTc = QT / sqrt(RR).", 517, [("C", "arithmetic")]),
    ],
)
def test_equations_are_replayed_link_by_link(case, text, answer, expected):
    assert found(case, text, answer) == expected


def test_a_slip_is_told_with_its_counterfactual():
    (finding,) = diagnose_prose(QTC, "QTc = 400 / sqrt(0.75) = 533 ms", 533.0)
    assert finding.sentence == (
        "400 / sqrt(0.75) is 461.9, not 533; worked properly, the same formula and values give 461.9, "
        "which is correct."
    )
    assert (finding.basis, finding.mattered) == ("replayed", True)


def test_a_wrong_formula_is_found_behind_a_correct_answer():
    (finding,) = diagnose_prose(QTC, "QTc = 400 / (60 / 80)^(1/3) = 440.3 ms", 440.3)
    assert (finding.cause, finding.mattered) == ("A", False)
    assert "Fridericia" in finding.sentence


def test_errors_that_cancel_are_both_found():
    assert found(QTC, "QTc = 400 / (60 / 80) = 462 ms", 462) == [("A", "known variant"), ("C", "arithmetic")]


def curb(bun="25 mg/dL (>19) → 1", rate="24/min (≥30 needed) → 0", age="70 (≥65) → 1", more=""):
    items = f"1. Confusion: none → 0\n2. BUN: {bun}\n3. Respiratory rate: {rate}\n4. BP: 120/80 → 0\n"
    return items + (f"5. Age: {age}\n" if age else "") + more


@pytest.mark.parametrize(
    ("text", "answer", "expected"),
    [
        (curb(), 2, []),
        (curb(rate="34/min (≥30) → 1"), 3, [("B", "another value")]),
        (curb(rate="24/min (≥22) → 1"), 3, [("A", "wrong threshold")]),
        (curb(rate="24/min (≥30) → 1"), 3, [("C", "comparison")]),
        (curb(rate="24 is greater than 30 → 1"), 3, [("C", "comparison")]),
        (curb(age="70 (≥65) → 0"), 1, [("C", "comparison")]),
        (curb(age="70 (≥65) → 2"), 3, [("A", "wrong points")]),
        (curb(age=""), 1, [("A", "criterion left out")]),
        (curb(more="6. Fever: 39 °C → 1\n"), 3, [("A", "invented criterion")]),
        (curb(more="Total: 0 + 1 + 0 + 0 + 1 = 3"), 3, [("C", "wrong sum")]),
        (curb(more="The total is 3."), 3, [("C", "wrong sum")]),
    ],
)
def test_a_score_is_checked_criterion_by_criterion(text, answer, expected):
    assert found(CURB, text, answer) == expected


def test_a_finding_taken_wrongly_is_extraction():
    text = "She is 70 years old (1 point) and female (1 point). "
    text += "We add 1 point for hypertension and 1 point for diabetes"
    assert found(STROKE, f"{text}. Her stroke adds 2 points.", 6) == [("B", "negation")]
    denied = "Age 70: 1 point. Female: 1 point. Hypertension: 1 point. She does not have diabetes."
    assert found(STROKE, denied, 3) == [("B", "missed")]


@pytest.mark.parametrize(
    ("case", "text", "answer", "expected"),
    [
        (DUE, "LMP 01/01/2024 + 280 days = 10/07/2024", date(2024, 10, 7), [("A", "known variant")]),
        (DUE, "LMP 01/01/2024 + 283 days = 10/20/2024", date(2024, 10, 20), [("C", "date arithmetic")]),
        (
            DUE,
            "The LMP is January 1, 2024. Adding 40 weeks gives October 17, 2024. Her cycle is 3 days longer, "
            "so we add 3 days, giving October 20, 2024.",
            date(2024, 10, 20),
            [("C", "date arithmetic")],
        ),
        (
            DUE,
            "The LMP is 01/01/2024. Add 1 year, subtract 3 months and add 7 days: 10/08/2024.",
            date(2024, 10, 8),
            [("A", "known variant")],
        ),
        (
            DUE,
            "The LMP is 01/01/2024. 38 weeks later is 09/23/2024.",
            date(2024, 9, 23),
            [("A", "wrong formula")],
        ),
        (DUE, "The LMP is 01/11/2024. Add 283 days: 10/20/2024.", date(2024, 10, 20), [("B", "invented")]),
        (
            WEEKS,
            "From 01/01/2024 to 03/15/2024 is 73 days: 10 weeks, 3 days.",
            73,
            [("C", "date arithmetic")],
        ),
        (
            WEEKS,
            "From 01/01/2024 to 03/15/2024 is 74 days: 11 weeks, 4 days.",
            81,
            [("C", "date arithmetic")],
        ),
    ],
)
def test_date_arithmetic_is_replayed(case, text, answer, expected):
    assert found(case, text, answer) == expected


def test_a_list_of_what_was_found_is_not_taken_for_the_rule_itself():
    items = ("Age 70: 2", "Female: 1", "Hypertension: 1", "Diabetes: 1", "Vascular disease: 1")
    text = "".join(f"- {item}\n" for item in items) + "No points for stroke, or for other vascular disease."
    assert ("A", "wrong threshold") in found(STROKE, text, 6)


def test_a_bare_answer_gets_a_letter_only_when_one_slip_reproduces_it():
    assert found(CLEARANCE, "", 49.6) == [("B", "another value")]
    assert found(CLEARANCE, "", 0.401) == [("B", "unit")]
    assert found(CLEARANCE, "", 41.68) == [("A", "known variant")]
    assert found(CLEARANCE, "", 47.3) == []


def test_a_match_that_luck_could_give_proves_nothing():
    assert found(CLEARANCE, "", 50) == []  # The other weight gives 49.6.
    assert found(STROKE, "", 3) == []  # So does leaving out the point for sex.
    assert found(STROKE, "I weighed her risk factors, and the score is 3.", 3) == []


def test_abstaining_over_a_value_that_the_note_gives_is_a_miss():
    assert found(QTC, "The note does not mention the heart rate.", None) == [("B", "missed")]
    assert found(QTC, "I cannot help with that.", None) == []


def test_a_right_answer_to_a_wrong_label_blames_the_label():
    case = reference("qtc_bazett", 533.3, QTC.note, **QTC.given)
    assert found(case, "400 / sqrt(0.75) = 461.9", 461.9) == [("label", "miscalculated label")]


def test_planted_faults_are_found_in_every_calculator(medcalc_data):
    patients = planted.patients(medcalc_data / "v1.0_test.csv", each=1, seed=1)
    outcomes, calculators = Counter(), set()
    for reply in planted_prose.replies(patients, seed=1):
        findings = diagnose_prose(reply.reference, reply.text, reply.answer)
        first = headline(findings)
        outcomes[reply.cause, first.cause if first else "minor" if findings else "none"] += 1
        calculators.add(reply.reference.calculator.name)
    assert len(calculators) == outcomes["none", "none"] == 55
    for cause in ("A", "B", "C", "label"):
        total = sum(count for (meant, _), count in outcomes.items() if meant == cause)
        assert outcomes[cause, cause] >= 0.9 * total > 40, outcomes


def test_chance_matches_on_bare_answers_are_rare():
    rng = random.Random(0)
    guesses = [round(rng.uniform(10, 90), rng.choice([0, 1])) + 0.0 for _ in range(300)]
    assert sum(bool(found(CLEARANCE, "", guess)) for guess in guesses) <= 3
