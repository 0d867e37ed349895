import json

import pytest
from scripted import completion, exchange_of, in_order, prompt_of, row

from workup.agents.trajectory import Claim
from workup.eval import export

WEIGHT = {"value": 81, "unit": "kg", "quote": "weighs 81 kg"}
HEIGHT = {"value": 180, "unit": "cm", "quote": "height is 180 cm"}
GOOD = {"weight": WEIGHT, "height": HEIGHT}


def test_the_usual_case_takes_one_call_and_cites_the_note(server, run):
    server.script = in_order(GOOD)
    finished = run("pipeline")
    assert export(finished)[0]["answer"] == "25"
    assert len(server.requests) == 1
    exchange = exchange_of(finished)
    assert json.loads(exchange.reply)["evidence"] == {"weight": "weighs 81 kg", "height": "height is 180 cm"}
    assert [event.node for event in exchange.events] == ["retrieve", "extract", "verify", "verify", "compute"]


def test_the_model_chooses_when_the_question_names_no_calculator(server, run):
    server.script = in_order({"calculator": "bmi"}, GOOD)
    finished = run(
        "pipeline", [row(Question="How does weight compare with height squared, to grade obesity?")]
    )
    assert "- bmi:" in prompt_of(server.requests[0])
    assert export(finished)[0]["correct"]


def test_the_question_picks_the_calculator_and_not_the_rows_id(server, run):
    server.script = in_order(GOOD)
    assert export(run("pipeline", [row(Calculator_ID=60)]))[0]["answer"] == "25"


@pytest.mark.parametrize(
    "slip",
    [
        {"quote": "his stature measured 180"},
        {"quote": "180"},
        {"unit": "m"},
        {"unit": ""},
        {"value": "180 cm"},
    ],
)
def test_a_right_value_with_a_bad_quotation_or_unit_is_mended_from_the_note(server, run, slip):
    server.script = in_order({"weight": WEIGHT, "height": HEIGHT | slip})
    assert export(run("pipeline"))[0]["answer"] == "25"
    assert len(server.requests) == 1


def test_the_notes_unit_wins_over_the_models(server, run):
    server.script = in_order(
        {"weight": {"value": 180, "unit": "kg", "quote": "weighs 180"}, "height": HEIGHT}
    )
    (attempt,) = export(run("pipeline", [row(Patient_Note="He weighs 180 lb. His height is 180 cm.")]))
    assert float(attempt["answer"]) == pytest.approx(81.647 / 3.24, abs=0.001)


def test_an_invented_value_goes_back_to_the_model_alone(server, run):
    server.script = in_order({"weight": WEIGHT | {"value": 70}, "height": HEIGHT}, {"weight": WEIGHT})
    finished = run("pipeline")
    assert export(finished)[0]["correct"]
    repair = server.requests[1]
    assert "does not hold 70" in prompt_of(repair)
    assert repair["response_format"]["json_schema"]["schema"]["required"] == ["weight"]
    claims = [claim for claim in exchange_of(finished).each(Claim) if claim.field == "weight"]
    assert [(claim.value, claim.problem is None) for claim in claims] == [(70, False), (81, True)]


@pytest.mark.parametrize("height", [HEIGHT, {"value": "not stated", "unit": "", "quote": ""}, None])
def test_it_abstains_when_a_required_input_is_not_in_the_note(server, run, height):
    server.script = in_order({"weight": WEIGHT, "height": height})
    finished = run("pipeline", [row(Patient_Note="He weighs 81 kg.", Ground_Truth_Answer="N/A")])
    assert (export(finished)[0]["outcome"], export(finished)[0]["correct"]) == ("abstained", True)
    assert "height" in json.loads(exchange_of(finished).reply)["reason"]
    assert len(server.requests) == 2


def test_a_finding_counts_only_with_a_real_quotation(server, run):
    server.script = in_order(
        {
            "age": {"value": 70, "unit": "years", "quote": "70-year-old"},
            "sex": {"value": "male", "quote": "man"},
            "findings": [
                {"name": "hypertension", "quote": "high blood pressure"},
                {"name": "diabetes", "quote": "T2DM"},
            ],
        },
        {"findings": []},
    )
    note, question = "A 70-year-old man with high blood pressure.", "What is the CHA2DS2-VASc score?"
    case = row(Calculator_ID=4, Patient_Note=note, Question=question, Ground_Truth_Answer=2)
    assert export(run("pipeline", [case]))[0]["answer"] == "2"


@pytest.mark.parametrize(
    ("reply", "outcome"),
    [("I think it is 25.", "unparsed"), (completion('{"weight": {"value": 25', "length"), "cut_off")],
)
def test_no_number_in_a_broken_extraction_becomes_the_answer(server, run, reply, outcome):
    server.script = in_order(reply)
    assert export(run("pipeline"))[0]["outcome"] == outcome


def test_without_constrained_decoding_json_is_found_among_prose(server, run):
    server.script = in_order(f"<think>{{hm}}</think>Here:\n```json\n{json.dumps(GOOD)}\n```")
    assert export(run("pipeline", constrained=False))[0]["correct"]
    assert "response_format" not in server.requests[0]


def test_a_value_that_the_model_converted_is_accepted(server, run):
    server.script = in_order({"weight": WEIGHT, "height": {"value": 71, "unit": "in", "quote": "5 ft 11 in"}})
    assert export(run("pipeline", [row(Patient_Note="He weighs 81 kg and stands 5 ft 11 in.")]))[0]["correct"]
    assert len(server.requests) == 1


def test_another_things_number_is_not_mended_into_the_input(server, run):
    server.script = in_order(
        {"weight": WEIGHT, "height": {"value": 95, "unit": "cm", "quote": "height 95 cm"}}
    )
    case = row(Patient_Note="He weighs 81 kg. His waist is 95 cm.")
    assert export(run("pipeline", [case]))[0]["outcome"] == "abstained"


def test_a_repair_that_is_cut_off_is_not_an_abstention(server, run):
    server.script = in_order({"weight": WEIGHT}, completion(None, "length"))
    (attempt,) = export(run("pipeline", [row(Ground_Truth_Answer="N/A")]))
    assert (attempt["outcome"], attempt["correct"]) == ("cut_off", False)


def test_the_model_may_abstain_in_place_of_extracting(server, run):
    server.script = in_order({"answer": "N/A"})
    (attempt,) = export(run("pipeline"))
    assert (attempt["outcome"], attempt["field_recall"]) == ("abstained", 0)
