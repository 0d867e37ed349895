import json
import shlex
import sys

import pytest
from scripted import in_order, row, write_rows

from workup.eval.cli import main


@pytest.fixture
def workup(capsys, monkeypatch, tmp_path):
    """Run a command, and give its output or its error message."""
    monkeypatch.chdir(tmp_path)

    def command(line):
        monkeypatch.setattr(sys, "argv", ["workup", *shlex.split(line)])
        with pytest.raises(SystemExit) as stopped:
            main()
        return stopped.value.code or capsys.readouterr().out

    return command


def test_run_compare_show_and_export(workup, server, tmp_path):
    server.script = in_order({"answer": "25"})
    write_rows(
        tmp_path / "rows.csv",
        [row(1), row(2, Ground_Truth_Answer="30", Lower_Limit="28.5", Upper_Limit="31.5")],
    )
    options = f"--data rows.csv --model vllm/m --base-url {server.url} --out run"
    assert "50.0" in workup(f"run medcalc {options} --design direct --design cot")

    compared = json.loads(workup("compare run --json"))
    assert [(arm["model"], arm["design"], arm["n"]) for arm in compared["arms"]] == [
        ("vllm/m", "direct", 2),
        ("vllm/m", "cot", 2),
    ]
    assert compared["arms"][0]["metrics"]["accuracy"].keys() == {"value", "low", "high"}
    assert compared["pairs"][0].keys() >= {"a", "b", "metric", "difference", "low", "high", "p"}
    assert "Correct: 25" in workup("show run 1")
    first = json.loads(workup("export run").splitlines()[0])
    expected = {
        "case_id": "1",
        "repeat": 0,
        "answer": "25",
        "correct": True,
        "outcome": "answered",
        "cause": None,
    }
    assert first.items() >= expected.items()


def test_the_demo_takes_another_model(workup, server):
    assert "invented notes" in workup(f"demo --model vllm/m --base-url {server.url} --out run")


def test_calc_lists_explains_and_runs(workup):
    assert "cockcroft_gault" in workup("calc")
    assert "Keys" in workup("calc bmi")
    assert workup("calc bmi weight=81 kg 'height=1.8 m'").endswith("25 kg/m^2\n")


def test_calc_runs_a_calculator_from_a_file(workup, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from workup.calculators import Calculator, Formula\n"
        "from workup.calculators.common import HEART_RATE, SYSTOLIC\n"
        "SHOCK = Calculator(name='shock', title='Shock index', purpose='Shock.', citation='Allgöwer 1967',"
        " inputs=(HEART_RATE, SYSTOLIC), steps=(Formula('index', 'heart_rate / systolic'),))",
        encoding="utf-8",
    )
    assert workup("calc mine.py:SHOCK heart_rate=120 systolic=80").endswith("Shock index: 1.5\n")


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("calc bmj", "Did you mean bmi"),
        ("calc bmi weight=81", "height: required"),
        ("calc bmi weight=81cm height=180", "weight: needs"),
        ("calc bmi weight=81 height=1800", "height: 1800 cm is not plausible"),
        ("compare nowhere", "not a run folder"),
        ("run medcalc --model vllm/m --design cto --out run", "direct, cot"),
        ("run medcalc --model vllm/m --design cot,depth=2 --out run", "depth"),
        ("run medcalc --model vllm/m --design cot --out run --data none.csv", "Cannot read none.csv"),
        ("run medcalc --model vllm/m --design cot --out run --temperature -1", "temperature"),
    ],
)
def test_mistakes_get_a_message(workup, line, message):
    assert message in workup(line)
