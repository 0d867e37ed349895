import random
from dataclasses import replace
from datetime import date

import planted
import pytest
from hypothesis import given
from hypothesis import strategies as st
from planted import calculate
from scripted import exchange_of, in_order

from workup.agents.answers import AnswerForm
from workup.agents.trajectory import Claim, ToolCall
from workup.agents.turn import Turn
from workup.calculators import get_calculator
from workup.eval.diagnosis.findings import headline
from workup.eval.diagnosis.reference import Reference
from workup.eval.diagnosis.structured import diagnose_structured

SIZE = {"weight": (81, "kg"), "height": (180, "cm")}
NOTE = "He weighs 81 kg, down from 97.2 kg. His height is 180 cm."
BMI = Reference(get_calculator("bmi"), SIZE, 25.0, lambda value: 23.75 <= value <= 26.25, 0.05, NOTE, "")
TURN = Turn(prompt="", form=AnswerForm(kind="number"))


def diagnose(events, answer, reference=BMI):
    return diagnose_structured(reference, planted.exchange(TURN, events, answer), answer)


def brief(findings):
    return [(finding.cause, finding.kind, finding.event) for finding in findings]


def tool(name, result, **arguments):
    return ToolCall(node="", name=name, arguments=arguments, result=result)


def dated(name, gold, label, note):
    return Reference(get_calculator(name), gold, label, lambda value: value == label, 0, note, "")


def test_an_exchange_without_our_tools_is_left_to_other_methods():
    assert diagnose([], 30.0) is None
    assert diagnose([tool("python", "30", code="print(30)"), tool("calculate", 30, sum="5*6")], 30.0) is None


def test_sound_work_has_no_findings_even_after_a_retry():
    assert diagnose([calculate("bmi", {"weight": 81}), calculate("bmi", SIZE)], 25.0) == []


def test_the_call_that_gave_the_answer_is_the_one_judged():
    calls = [calculate("bmi", SIZE | {"weight": 97.2}), calculate("bmi", SIZE)]
    assert brief(diagnose(calls, 30.0)) == [("B", "another value", 0)]
    assert diagnose(calls, 25.0) == []


def test_the_wrong_calculator_is_knowledge():
    assert brief(diagnose([calculate("body_surface_area", SIZE)], 2.01)) == [("A", "wrong calculator", 0)]


def test_a_wrong_calculator_is_found_behind_a_correct_answer():
    # At 64 beats a minute, Bazett gives 413.1 ms and Hodges 407.
    gold = {"qt": 400, "heart_rate": 64}
    case = Reference(get_calculator("qtc_bazett"), gold, 413.1, lambda v: 392 < v < 434, 0.05, "", "")
    (finding,) = diagnose([calculate("qtc_hodges", gold)], 407.0, case)
    assert (finding.cause, finding.mattered) == ("A", False)


@pytest.mark.parametrize("answer", [52.0, None])
def test_an_answer_at_odds_with_the_tools_result_is_computation(answer):
    assert brief(diagnose([calculate("bmi", SIZE)], answer)) == [("C", "result not used", 0)]


def test_a_small_slip_and_a_small_miscopy_matter_together():
    findings = diagnose([calculate("bmi", SIZE | {"weight": 83.6})], 26.7)
    assert [finding.cause for finding in findings] == ["B", "C"]
    assert headline(findings) is not None


def test_a_helper_calculator_followed_by_work_by_hand_shows_too_little():
    assert diagnose([calculate("ideal_body_weight", {"sex": "male", "height": 180})], 30.0) is None


def test_a_further_step_on_the_calculators_result_is_knowledge():
    events = [calculate("bmi", SIZE), tool("evaluate", 21.25, expression="25 * 0.85")]
    assert brief(diagnose(events, 21.25)) == [("A", "extra step", 1)]


def test_abstaining_after_a_rejected_claim_points_at_the_last_claim():
    events = [
        Claim(field="weight", value=81.0, unit="kg"),
        Claim(field="height", value=170.0, unit="cm"),
        Claim(field="height", value=180.0, unit="cm", problem="the quotation is not in the note"),
        calculate("bmi", {"weight": 81}),
    ]
    (finding,) = diagnose(events, None)
    assert brief([finding]) == [("B", "missed", 2)]
    assert "rejected" in finding.taken


def test_abstaining_after_an_implausible_value_is_extraction():
    assert brief(diagnose([calculate("bmi", SIZE | {"height": 1.8})], None)) == [("B", "unit", 0)]


def test_abstaining_where_the_note_lacks_the_input_faults_the_label():
    case = replace(BMI, note="He weighs 81 kg.")
    assert headline(diagnose([calculate("bmi", {"weight": 81})], None, case)).cause == "label"


def test_where_the_label_is_not_applicable_only_an_answer_is_at_fault():
    case = replace(BMI, label=None, note="He weighs 81 kg.")
    assert brief(diagnose([calculate("bmi", SIZE)], 25.0, case)) == [("B", "invented", 0)]
    assert diagnose([calculate("bmi", {"weight": 81})], None, case) == []


@pytest.mark.parametrize("answer", [None, 31.0])
def test_only_broken_calls_is_other(answer):
    events = [calculate("body mass", SIZE), calculate("bmi", {"kg": 81, "cm": 180})]
    assert brief(diagnose(events, answer)) == [("D", "broken tool call", 1)]


def test_claims_alone_are_enough_if_the_answer_follows_from_them():
    claims = [Claim(field="weight", value=97.2, unit="kg"), Claim(field="height", value=180.0, unit="cm")]
    assert brief(diagnose(claims, 30.0)) == [("B", "another value", 0)]


def test_abstaining_after_searches_that_missed_the_calculator_is_knowledge():
    search = tool("search_formulas", [{"calculator": "target_weight"}], query="weight")
    assert brief(diagnose([search], None)) == [("A", "calculator not found", 0)]


def test_the_expression_tool_shows_a_miscopy_but_not_an_unknown_formula():
    right = tool("evaluate", 25.0, expression="81 / 1.8**2")
    assert diagnose([right], 25.0) == []
    assert brief(diagnose([right], 52.0)) == [("C", "result not used", 0)]
    assert diagnose([tool("evaluate", 261.0, expression="81 + 180")], 261.0) is None


def test_the_date_tools_show_the_rule_and_the_dates():
    gold = {"last_period": "01/01/2021", "cycle_length": 30}
    due = dated("due_date", gold, date(2021, 10, 10), "LMP 01/01/2021, with a cycle of 30 days.")
    (finding,) = diagnose(
        [tool("shift_date", "10/08/2021", date="01/01/2021", days=280)], date(2021, 10, 8), due
    )
    assert (finding.cause, finding.taken) == ("A", "cycle length ignored")

    gold = {"last_period": "01/02/2021", "current_date": "03/01/2021"}
    age = dated("gestational_age", gold, 58.0, "LMP 01/02/2021. Today is 03/01/2021.")
    (finding,) = diagnose([tool("date_span", {}, start="02/01/2021", end="03/01/2021")], 28.0, age)
    assert (finding.cause, finding.field) == ("B", "last_period")


def test_a_real_pipeline_run_is_diagnosed_from_its_events(server, run):
    server.script = in_order(*[{"weight": {"value": 81, "unit": "kg", "quote": "weighs 81 kg"}}] * 2)
    finding = headline(diagnose_structured(BMI, exchange_of(run("pipeline")), None))
    assert (finding.cause, finding.kind, finding.field) == ("B", "missed", "height")


_JUNK = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(max_size=8),
    lambda inner: st.lists(inner, max_size=2),
    max_leaves=3,
)


@given(_JUNK, st.sampled_from([None, 0.0, 30.0]))
def test_whatever_a_model_passes_as_a_weight_the_height_is_not_blamed(weight, answer):
    arguments = {"calculator": "bmi", "inputs": {"weight": weight, "height": 180}}
    events = [ToolCall(node="", name="calculate", arguments=arguments, error="refused")]
    assert all(finding.field != "height" for finding in diagnose(events, answer) or [])


def test_planted_faults_are_found_in_every_calculator(medcalc_data):
    rng, patients = random.Random(0), planted.patients(medcalc_data / "v1.0_test.csv", each=1)
    assert len({patient.calculator.name for patient in patients}) == 55
    for patient in patients:
        for attempt in filter(None, (planted.structured(patient, fault, rng) for fault in planted.FAULTS)):
            findings = diagnose_structured(attempt.reference, attempt.exchange, attempt.answer)
            if attempt.fault == "none":
                assert findings == []
            elif attempt.field:
                assert (headline(findings).kind, headline(findings).field) == (attempt.fault, attempt.field)
            else:
                assert headline(findings).cause == attempt.fault
