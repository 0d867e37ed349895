import json

import pytest
from scripted import calling, exchange_of, failure, in_order, prompt_of

from workup.agents.trajectory import ModelCall, ToolCall
from workup.eval import UnfinishedError, compare, export

INPUTS = {"weight": "81 kg", "height": "1.8 m"}
CALCULATE = calling("calculate", calculator="bmi", inputs=INPUTS)
IN_TEXT = {"name": "calculate", "arguments": {"calculator": "bmi", "inputs": INPUTS}}


def test_a_sound_run_scores_in_full_at_every_step(server, run):
    quote = calling("check_quote", quote="weighs 81 kg")
    server.script = in_order(calling("search_formulas", query="BMI"), quote, CALCULATE, "Answer: 25")
    (attempt,) = export(run("react"))
    perfect = [
        "retrieved",
        "chosen",
        "field_precision",
        "field_recall",
        "valid_quotes",
        "follows_tool",
        "used_tool",
    ]
    assert {name: attempt[name] for name in perfect} == dict.fromkeys(perfect, 1)
    assert (attempt["model_calls"], attempt["tool_calls"], attempt["correct"]) == (4, 3, True)


def test_slips_show_in_the_trajectory_scores(server, run):
    wrong = calling("calculate", calculator="bmi", inputs=INPUTS | {"weight": 40})
    server.script = in_order(wrong, wrong, "Answer: 25")
    (attempt,) = export(run("react"))
    scores = ["field_precision", "field_recall", "repeated_calls", "follows_tool"]
    assert [attempt[name] for name in scores] == [0.5, 0.5, 0.5, 0]


@pytest.mark.parametrize(
    ("call", "told"),
    [
        (calling("convert_units", quantity="88.4 umol/L", to="mg/dL", analyte="creatinine"), "0.9999"),
        (calling("shift_date", date="02/20/2024", days=14), "03/05/2024"),
        (calling("date_span", start="03/23/2020", end="03/29/2020"), '"total_days": 6'),
        (calling("evaluate", expression="81 / 1.8^2"), "25.0"),
        (calling("evaluate", expression="__import__('os')"), "Error"),
        (calling("evaluate", expression="9**9**9"), "Error"),
        (calling("python", code="print(6 * 7)"), "42"),
        (calling("check_quote", quote="weighs 18 kg"), "false"),
        (calling("calculate", calculator="bmi", inputs={"weight": 81}), "Error: height"),
        (calling("calculate", calculator="bmi"), "Error: inputs"),
        (calling("guess"), "no such tool"),
    ],
)
def test_each_tool_tells_the_model_its_result_or_mistake(server, run, call, told):
    server.script = in_order(call, "Answer: 25")
    run("react")
    assert told in server.requests[1]["messages"][-1]["content"]


@pytest.mark.parametrize("arguments", ['{"weight_kg": 70, "age":', "", "[70]", "null"])
def test_broken_arguments_get_an_error_and_are_counted(server, run, arguments):
    server.script = in_order(calling("calculate", arguments), CALCULATE, "Answer: 25")
    finished = run("react")
    assert [export(finished)[0][name] for name in ("correct", "failed_calls", "recovered")] == [True, 0.5, 1]
    assert next(exchange_of(finished).each(ToolCall)).arguments == arguments


def test_a_call_in_text_is_marked_and_never_scored_as_the_answer(server, run):
    server.script = in_order(IN_TEXT)
    finished = run("react,steps=2")
    assert export(finished)[0]["outcome"] == "step_limit"
    assert next(exchange_of(finished).each(ModelCall)).requests[0].from_text


def test_a_model_without_tool_calling_gets_the_json_protocol_and_the_run_says_so(server, run):
    replies = in_order(IN_TEXT, {"answer": "25"})
    server.script = lambda body: (
        failure(400, "small does not support tools") if "tools" in body else replies(body)
    )
    finished = run("react")
    assert export(finished)[0]["correct"]
    assert [message["role"] for message in server.requests[-1]["messages"]] == [
        "system",
        "user",
        "assistant",
        "user",
    ]
    assert json.loads(server.requests[-1]["messages"][2]["content"]) == IN_TEXT
    assert finished.manifest.effective["vllm/scripted"]["tool_calls"] == "emulated"


def test_the_json_protocol_can_be_asked_for(server, run):
    server.script = in_order(IN_TEXT, {"answer": "25"})
    assert export(run("react,protocol=json"))[0]["follows_tool"] == 1
    assert not any("tools" in request for request in server.requests)


def test_the_run_stops_if_tools_cannot_have_the_reasoning_effort(server, run):
    server.script = lambda _: failure(400, "Function tools with reasoning_effort are not supported")
    with pytest.raises(UnfinishedError, match="Arms must share"):
        run("react", reasoning_effort="low")


def test_only_the_chosen_tools_are_offered(server, run):
    finished = run("react,tools=units+calculators")
    offered = [tool["function"]["name"] for tool in server.requests[0]["tools"]]
    assert offered == ["formula_card", "calculate", "convert_units"]
    assert "cockcroft_gault" in prompt_of(server.requests[0])
    assert "react,tools=calculators+units never called a tool" in str(compare(finished))


def test_a_broken_call_in_text_gets_an_error(server, run):
    server.script = in_order('<tool_call>{"name": "calculate", "arguments": {"kg":</tool_call>', "Answer: 25")
    assert export(run("react"))[0]["failed_calls"] == 1


def test_asking_for_the_answer_sends_no_tool_history(server, run):
    server.script = in_order(CALCULATE, "That settles the matter, I think.", {"answer": "25"})
    assert export(run("react"))[0]["correct"]
    assert "tool" not in [message["role"] for message in server.requests[-1]["messages"]]


def test_looking_at_the_right_card_is_not_choosing_it(server, run):
    other = calling("calculate", calculator="body_surface_area", inputs=INPUTS)
    server.script = in_order(calling("formula_card", calculator="bmi"), other, "Answer: 2.01")
    assert export(run("react,tools=calculators"))[0]["chosen"] == 0
