import json

import pytest
from scripted import in_order, row, write_rows

from workup.eval import WorkupError, compare, export, import_outputs, show

WEEKS = {"Calculator_ID": 69, "Ground_Truth_Answer": "('29 weeks', '3 days')"}


@pytest.fixture
def imported(tmp_path):
    def go(*lines, rows=None, **settings):
        file = tmp_path / "outputs.jsonl"
        file.write_text("".join(json.dumps({"Row Number": 1} | line) + "\n" for line in lines))
        data = write_rows(tmp_path / "rows.csv", rows or [row(1), row(2)])
        return import_outputs("medcalc", file, data=data, out=tmp_path / "run", **settings)

    return go


@pytest.mark.parametrize(
    ("changes", "stored", "working"),
    [({}, "2", "So the BMI is 25.0 kg/m2."), (WEEKS, "(2, 9)", "The age is 29 weeks and 3 days.")],
)
def test_an_answer_that_the_official_parser_misread_is_put_right_and_listed(
    imported, changes, stored, working
):
    line = {"LLM Answer": stored, "LLM Explanation": working, "Result": "Incorrect"}
    (arm,) = compare(imported(line, rows=[row(**changes)])).arms
    assert (arm.metrics["accuracy"].value, arm.changed_verdicts) == (1, ["1"])


def test_any_other_stored_answer_stands(imported):
    (attempt,) = export(imported({"LLM Answer": "52", "LLM Explanation": "BMI = 81 / 1.8^2 = 25.0"}))
    assert (attempt["answer"], attempt["cause"]) == ("52", "C")


def test_a_reply_that_the_harness_lost_is_counted_apart(imported):
    lost = {"Row Number": 2, "LLM Answer": "name 'N' is not defined", "LLM Explanation": "N/A"}
    finished = imported({"LLM Answer": "25", "LLM Explanation": "N/A"}, lost)
    metrics = compare(finished).arms[0].metrics
    assert (metrics["accuracy"].value, metrics["accuracy_upper_bound"].value) == (0.5, 1)
    assert (export(finished)[1]["outcome"], export(finished)[1]["cause"]) == ("lost", None)


def test_a_code_chat_becomes_calls_and_is_diagnosed(imported):
    chat = [
        ("assistant", "```python\nweight = 81\nheight = 180\nprint(weight / (height / 100))\n```"),
        ("user", "Ran it, and the output is:\n45.0\n"),
        ("assistant", "<answer> 45.0 <\\answer>"),
    ]
    finished = imported(
        {"LLM Answer": "45.0", "LLM Chat History": [{"role": r, "content": c} for r, c in chat]}
    )
    assert (export(finished)[0]["follows_tool"], export(finished)[0]["cause"]) == (1, "A")


def test_a_plain_table_imports_beside_another_arm_and_twice_changes_nothing(imported, tmp_path):
    imported({"LLM Answer": "30"})
    table = write_rows(tmp_path / "mine.csv", [{"row number": 2, "Reply": "It is 25."}], delimiter=";")
    for _ in range(2):
        finished = import_outputs("medcalc", table, data=tmp_path / "rows.csv", out=tmp_path / "run")
    assert [(each["model"], each["correct"]) for each in export(finished)] == [
        ("outputs", False),
        ("mine", True),
    ]


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ({"Row Number": 9, "LLM Answer": "1"}, "no row 9"),
        ({"LLM Answer": "1", "Patient Note": "Someone else."}, "its version"),
        ({"Answer": "1"}, "neither"),
    ],
)
def test_outputs_for_other_data_are_refused(imported, line, message):
    with pytest.raises(WorkupError, match=message):
        imported(line)


def test_an_answer_with_no_working_is_undetermined(imported):
    finished = imported({"LLM Answer": "31.7", "LLM Explanation": "N/A"})
    assert (export(finished)[0]["cause"], export(finished)[0]["basis"]) == ("undetermined", None)
    assert "does not show enough" in show(finished, 1)


def test_a_judge_is_asked_once_and_only_about_undetermined_failures(imported, server):
    server.script = in_order({})
    lines = [
        {"LLM Answer": "31.7", "LLM Explanation": "I estimate it by eye."},
        {"Row Number": 2, "LLM Answer": "25"},
    ]
    for _ in range(2):
        imported(*lines, judge="vllm/judge", base_url=server.url)
    assert len(server.requests) == 1
    assert "I estimate it by eye." in str(server.requests[0])


def test_the_real_direct_outputs_keep_their_verdicts_but_for_the_parsers_defects(medcalc_data, tmp_path):
    outputs = medcalc_data / "outputs" / "gpt-4o-mini_direct.jsonl"
    attempts = export(import_outputs("medcalc", outputs, data=medcalc_data / "v1.0_test.csv", out=tmp_path))
    assert len(attempts) == 1047
    assert sum(each["outcome"] == "lost" for each in attempts) == 47
    # The official scorer rounds an answer to a point score, and gives Wells' score a tolerance.
    assert {each["category"] for each in attempts if each["correct"] != each["recorded_correct"]} <= {"risk"}


def test_code_that_never_ran_is_still_replayed(imported):
    chat = [
        {
            "role": "assistant",
            "content": "```python\nweight = 40\nheight = 1.8\nprint(weight / height**2)\n```",
        }
    ]
    (attempt,) = export(imported({"LLM Answer": "None", "LLM Chat History": chat}))
    assert (attempt["cause"], attempt["field"]) == ("B", "weight")
    assert "never ran" in attempt["findings"]


def test_abstaining_is_right_where_the_label_took_a_loss_for_the_weight(imported):
    case = row(Patient_Note="He is 180 cm tall, after a weight loss of 81 kg.")
    line = {
        "LLM Answer": "N/A",
        "LLM Explanation": "His weight is not provided, so BMI cannot be calculated.",
    }
    assert export(imported(line, rows=[case]))[0]["cause"] == "label"


@pytest.mark.parametrize("error", ["unmatched ')' (<string>, line 25)", "some new failure in step 25"])
def test_no_number_in_an_exception_is_taken_for_an_answer(imported, error):
    assert export(imported({"LLM Answer": error, "LLM Explanation": error}))[0]["outcome"] == "lost"


def test_a_reply_of_zero_is_an_answer(imported):
    assert export(imported({"response": 0}))[0]["answer"] == "0"


def test_official_outputs_saved_as_a_table_keep_their_explanations(tmp_path):
    line = {
        "Row Number": 1,
        "LLM Answer": 52,
        "LLM Explanation": "BMI = 81 / 1.8^2 = 25.0",
        "Result": "Correct",
    }
    table, data = write_rows(tmp_path / "outputs.csv", [line]), write_rows(tmp_path / "rows.csv", [row()])
    (attempt,) = export(import_outputs("medcalc", table, data=data, out=tmp_path / "run"))
    assert (attempt["cause"], attempt["recorded_correct"]) == ("C", True)


def test_a_chat_that_used_every_round_has_no_answer(imported):
    chat = [{"role": "assistant", "content": "Sorry, I will try it again with 25."}] * 20
    assert export(imported({"LLM Answer": "None", "LLM Chat History": chat}))[0]["outcome"] == "step_limit"


def test_code_beside_prose_does_not_hide_the_proses_slip(imported):
    reply = "BMI = 81 / 1.8^2 = 35\n```python\nprint(81 / 1.8**2)\n```\nAnswer: 35"
    assert export(imported({"reply": reply}))[0]["cause"] == "C"
