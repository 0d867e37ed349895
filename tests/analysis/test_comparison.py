import csv
import io

import pyarrow.parquet
import pytest
from scripted import in_order, prompt_of, row

from workup.eval import compare, export, show
from workup.eval.analysis.rows import encode

FOUR = [row(n) for n in range(1, 5)]


def test_a_difference_is_the_second_arm_minus_the_first(server, run):
    server.script = lambda body: {
        "answer": "25" if body["model"] == "b" or "Bed 1" in prompt_of(body) else "9"
    }
    comparison = compare(run(rows=FOUR, models=["vllm/a", "vllm/b"]))
    assert [arm.metrics["accuracy"].value for arm in comparison.arms] == [0.25, 1]
    (pair,) = comparison.pairs
    assert (pair.a, pair.b, pair.difference, pair.p) == ("vllm/a direct", "vllm/b direct", 0.75, 0.25)
    assert comparison.warnings == []


def test_runs_that_differ_in_one_label_are_told_apart(run):
    first = run(rows=FOUR)
    comparison = compare(first, run(rows=[*FOUR[:3], row(4, Ground_Truth_Answer="26")], out="second"))
    assert "disagree on case 4 (label)" in str(comparison)
    assert comparison.pairs[0].n == 3


def test_different_settings_are_named(run):
    assert "differ in temperature" in str(compare(run(), run(temperature=1, out="warm")))


def test_control_codes_from_notes_and_models_are_shown_as_text(server, run):
    server.script = in_order("\x1b]0;title\x07[bold]25")
    text = show(run(rows=[row(Patient_Note="\x1b[2JWeighs 81 kg.")]), 1)
    assert "\x1b" not in text
    assert r"\x1b[2JWeighs" in text
    assert "[bold]25" in text


def test_exported_cells_never_become_formulas(server, run):
    server.script = in_order("-4")
    (cells,) = csv.DictReader(io.StringIO(encode(export(run(rows=[row(Category="=1+1")])), "csv").decode()))
    assert (cells["category"], cells["answer"]) == ("'=1+1", "-4")


def test_parquet_holds_the_same_rows(run):
    rows = export(run(rows=FOUR))
    assert pyarrow.parquet.read_table(io.BytesIO(encode(rows, "parquet"))).to_pylist() == rows


def test_a_converted_answer_is_marked(server, run):
    server.script = in_order("1.2 L/day")
    fluids = row(Calculator_ID=22, Ground_Truth_Answer="50", Lower_Limit="47.5", Upper_Limit="52.5")
    (attempt,) = export(run(rows=[fluids]))
    assert (float(attempt["answer"]), attempt["correct"], attempt["converted"]) == (
        pytest.approx(50),
        True,
        1,
    )
