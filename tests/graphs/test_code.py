import pytest
from scripted import exchange_of, in_order, prompt_of, row

from workup.agents.trajectory import ToolCall
from workup.eval import export

BMI = "```python\nprint(81 / 1.8**2)\n```"


@pytest.mark.parametrize("closing", ["</answer>", "<\\answer>"])
def test_code_runs_and_the_model_answers_from_its_output(server, run, closing):
    server.script = in_order(BMI, f"<answer>25.0{closing}")
    (attempt,) = export(run("code"))
    assert (attempt["correct"], attempt["follows_tool"]) == (True, 1)
    assert "printed:\n25.0" in prompt_of(server.requests[1])


def test_a_traceback_goes_back_and_recovery_is_scored(server, run):
    server.script = in_order("```python\nprint(weight)\n```", BMI, "<answer>25</answer>")
    (attempt,) = export(run("code"))
    assert "NameError" in prompt_of(server.requests[1])
    assert (attempt["correct"], attempt["failed_calls"], attempt["recovered"]) == (True, 0.5, 1)


@pytest.mark.parametrize(
    "early", ["<answer>99</answer>", f"{BMI}\n<answer>99</answer>", "```python\nx = 1\n```"]
)
def test_no_answer_counts_before_code_has_printed(server, run, early):
    server.script = in_order(early, BMI, "<answer>25</answer>")
    assert export(run("code"))[0]["answer"] == "25"


def test_rounds_run_out(server, run):
    server.script = in_order("Let me think.")
    finished = run("code")
    assert (export(finished)[0]["outcome"], len(server.requests)) == ("step_limit", 20)


def test_code_that_floods_or_asks_for_input_does_not_stop_the_other_cases(server, run):
    programs = {"Bed 1": "input()", "Bed 2": 'while True: print("x")', "Bed 3": "print(25)"}

    def script(body):
        program = next(code for bed, code in programs.items() if bed in prompt_of(body))
        return f"```python\n{program}\n```" if len(body["messages"]) == 2 else "<answer>25</answer>"

    server.script = script
    finished = run("code,steps=2", [row(1), row(2), row(3)])
    assert [attempt["outcome"] for attempt in export(finished)] == ["unparsed", "step_limit", "answered"]


def test_each_program_starts_afresh(server, run):
    server.script = in_order("```python\nx = 25\nprint(x)\n```", "```python\nprint(x)\n```", "N/A")
    assert "NameError" in list(exchange_of(run("code")).each(ToolCall))[1].error
