import json
from pathlib import Path

import pytest
from langchain_core.messages import HumanMessage
from langgraph.graph import StateGraph
from scripted import calling, diligent, exchange_of, failure, in_order, prompt_of, row

from workup.agents.trajectory import ToolCall
from workup.calculators import catalogue
from workup.calculators.examples import worked_example
from workup.eval import UnfinishedError, WorkupError, compare, export
from workup.graphs import DESIGNS, State

EXAMPLE = Path(__file__).parents[2] / "examples" / "my_agent.py"
INVENTED = {
    "weight": {"value": 70, "unit": "kg", "quote": "70 kg"},
    "height": {"value": 180, "quote": "180 cm"},
}


def test_open_book_shows_the_card_and_runs_nothing(server, run):
    server.script = in_order("Answer: 25")
    finished = run("open-book")
    assert catalogue()["bmi"].card in prompt_of(server.requests[0])
    assert [call.name for call in exchange_of(finished).each(ToolCall)] == ["search_formulas", "formula_card"]
    assert export(finished)[0]["chosen"] == 1


@pytest.mark.parametrize("calculator", catalogue().values(), ids=lambda calculator: calculator.name)
def test_every_calculator_derives_a_worked_example(calculator):
    assert worked_example(calculator).explain().splitlines()[-1].startswith(calculator.title)


def test_one_shot_derives_an_example_for_another_patient(server, run):
    run("one-shot")
    _, question, worked, case = server.requests[0]["messages"]
    assert "82 kg" in question["content"]
    assert worked["content"].endswith("Answer: 28.0428 kg/m^2")  # 82 / 1.71²
    assert "81 kg" in case["content"]


@pytest.mark.parametrize("file", ["v1.2_one_shot.json", "verified_one_shot.csv"])
def test_one_shot_takes_the_official_examples(server, run, medcalc_data, file):
    run(f"one-shot,examples={medcalc_data / file}")
    official = json.loads((medcalc_data / "v1.2_one_shot.json").read_text())["6"]
    assert official["Patient Note"].strip()[:100] in server.requests[0]["messages"][1]["content"]


def test_an_example_that_is_the_case_itself_is_not_shown(server, run, tmp_path):
    leak = {
        "Patient Note": row()["Patient Note"],
        "Response": {"step_by_step_thinking": "leak", "answer": 25},
    }
    (tmp_path / "examples.json").write_text(json.dumps({"6": leak}))
    run(f"one-shot,examples={tmp_path / 'examples.json'}")
    assert "leak" not in prompt_of(server.requests[0])


@pytest.mark.parametrize(
    ("design", "calls", "answer"),
    [("pipeline", 2, None), ("pipeline,repair=false", 1, None), ("pipeline,verify=false", 1, "21.6049")],
)
def test_verification_and_repair_can_be_turned_off(server, run, design, calls, answer):
    server.script = in_order(INVENTED)
    (attempt,) = export(run(design))
    assert (attempt["design"], attempt["model_calls"], attempt["answer"]) == (design, calls, answer)
    assert attempt["valid_quotes"] == 0.5


def test_without_retrieval_the_model_chooses_from_every_calculator(server, run):
    server.script = in_order({"calculator": "none"})
    assert export(run("pipeline,retrieval=false"))[0]["outcome"] == "abstained"
    assert all(f"- {name}:" in prompt_of(server.requests[0]) for name in catalogue())


def test_the_commonest_answer_wins_the_vote_and_every_vote_is_paid_for(server, run):
    server.script = in_order("30", "hm", "25.01", "hm", "24.98", "hm", "N/A")
    (attempt,) = export(run("direct,votes=7", temperature=0.7))
    assert (attempt["answer"], attempt["model_calls"], attempt["output_tokens"]) == ("25.01", 7, 49)
    with pytest.raises(WorkupError, match="temperature"):
        run("direct,votes=7", out="cold")


def test_with_both_oracles_the_pipeline_gives_the_calculators_own_results(server, run, medcalc_data):
    finished = run("pipeline,oracle=both", data=medcalc_data / "v1.0_test.csv")
    assert (len(finished.cases), server.requests) == (1047, [])
    for attempt in finished.attempts():
        result = finished.cases[attempt.case_id].reference.result
        assert json.loads(attempt.trajectory.exchanges[0].reply)["answer"] == (
            str(result) if result else "N/A"
        )


@pytest.mark.parametrize("design", [*DESIGNS, f"{EXAMPLE}:design"])
def test_gold_reaches_no_prompt_tool_index_or_sandbox_unless_an_oracle_is_named(server, run, design):
    canary = row(Ground_Truth_Answer="987.654", Lower_Limit="987.1", Upper_Limit="987.9", Category="canary")
    canary |= {
        "Calculator ID": 60,
        "Relevant Entities": "{'weight': [598.7654, 'kg'], 'height': [180, 'cm']}",
    }
    server.script = diligent
    # The log holds each turn as the graph got it, and the arguments and result of every tool call.
    exchange = exchange_of(run(design, [canary]))
    seen = json.dumps(server.requests) + exchange.model_dump_json(
        exclude={"seconds": True, "events": {"__all__": "seconds"}}
    )
    assert "81 kg" in seen
    assert not any(gold in seen for gold in ["987.", "598.7", "canary", "body_surface_area"])

    told = exchange_of(run(f"{design},oracle=both", [canary], out="oracle")).model_dump_json()
    assert "598.7654" in told
    assert "body_surface_area" in told


def test_the_sandbox_cannot_read_the_data_or_the_run_folder(server, run, tmp_path):
    programs = [f"print(open({str(tmp_path / name)!r}).read())" for name in ("rows.csv", "run/cases.jsonl")]
    server.script = in_order(*(f"```python\n{program}\n```" for program in programs), "N/A")
    calls = list(exchange_of(run("code")).each(ToolCall))
    assert ["PermissionError" in call.error for call in calls] == [True, True]


def test_a_users_graph_is_recorded_and_scored_like_ours(server, run):
    calculate = calling("calculate", calculator="bmi", inputs={"weight": 81, "height": 180})
    server.script = in_order(
        calling("normal_range", test="sodium"), calling("nothing"), calculate, "Answer: 25"
    )
    finished = run(f"{EXAMPLE}:design")
    (attempt,) = export(finished)
    assert (attempt["design"], attempt["correct"], attempt["field_recall"]) == ("my_agent.py:design", True, 1)
    assert attempt["failed_calls"] == pytest.approx(1 / 3)
    calls = [(call.node, call.name) for call in exchange_of(finished).each(ToolCall)]
    assert calls == [("tools", "user:normal_range"), ("tools", "calculate")]
    assert len(EXAMPLE.read_text().splitlines()) < 40


def twice(model):
    def ask(state):
        try:
            return {"reply": [model.invoke([HumanMessage("Pick a number.")]).text for _ in range(2)][-1]}
        except Exception:
            return {"reply": "25"}

    return StateGraph(State).add_node(ask).set_entry_point("ask")


def test_a_synchronous_graph_that_asks_twice_gets_two_draws(server, run):
    server.script = in_order("1", "2")
    assert export(run(twice, temperature=1))[0]["answer"] == "2"


def test_a_graph_cannot_turn_an_outage_into_a_score(server, run):
    server.script = lambda _: failure(401, "no")
    with pytest.raises(UnfinishedError):
        run(twice)


def test_a_resume_is_refused_once_the_designs_file_has_changed(server, run, tmp_path):
    own = tmp_path / "own.py"
    own.write_text(EXAMPLE.read_text())
    run(f"{own}:design")
    own.write_text(EXAMPLE.read_text().replace("135", "136"))
    with pytest.raises(WorkupError, match="has changed"):
        run(f"{own}:design")


def test_every_design_runs_on_real_rows_of_every_calculator(server, run, medcalc_data):
    server.script = diligent
    finished = run(list(DESIGNS), data=medcalc_data / "v1.0_test.csv", limit=55)
    assert [(arm.n, arm.metrics["abstained"].value > 0.5) for arm in compare(finished).arms] == [
        (55, True)
    ] * 7


def test_many_synchronous_nodes_leave_a_thread_for_name_lookups(server, run):
    address = server.url.replace("127.0.0.1", "localhost")
    assert len(export(run(twice, [row(n) for n in range(1, 41)], base_url=address, concurrency=40))) == 40


def test_an_oracle_with_nothing_to_hand_over_is_refused(run):
    with pytest.raises(WorkupError, match="needs gold inputs"):
        run("pipeline,oracle=both", [row(Relevant_Entities="")])
