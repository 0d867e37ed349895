import pytest
from scripted import completion, in_order

from workup.eval import export


def test_all_designs_share_the_role_the_settings_and_the_start_of_the_prompt(server, run):
    run(["direct", "cot", "pipeline"], temperature=0.5, max_tokens=99, concurrency=1)
    starts = {(r["messages"][0]["content"], r["messages"][1]["content"][:130]) for r in server.requests}
    assert len(starts) == 1
    assert "N/A" in starts.pop()[0]
    assert {(request["temperature"], request["max_tokens"]) for request in server.requests} == {(0.5, 99)}


@pytest.mark.parametrize(
    "reply",
    ["81 / 3.24 is 25.\n\n**Answer:** 25 kg/m²", r"So it is \boxed{25} in all.", {"answer": 25}, "25"],
)
def test_cot_reasons_freely_in_one_call(server, run, reply):
    server.script = in_order(reply)
    assert export(run("cot"))[0]["correct"]
    assert ["response_format" in request for request in server.requests] == [False]


def test_cot_without_an_answer_line_is_asked_for_one(server, run):
    server.script = in_order("We divide 81 by 3.24 now.", {"answer": "25"})
    assert export(run("cot"))[0]["correct"]
    assert ["response_format" in request for request in server.requests] == [False, True]


def test_reasoning_that_is_cut_off_gives_no_answer(server, run):
    server.script = in_order(completion("The weight gives 25", "length"))
    assert export(run("cot"))[0]["outcome"] == "cut_off"
