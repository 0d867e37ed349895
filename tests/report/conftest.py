"""Invented runs, written straight into run folders."""

import json
from pathlib import Path

import pytest
from scripted import row, write_rows

from workup.agents.answers import AnswerForm
from workup.agents.trajectory import (
    Claim,
    Evidence,
    Exchange,
    Message,
    ModelCall,
    ToolCall,
    Trajectory,
    Usage,
)
from workup.agents.turn import Document, Image, Turn
from workup.eval import Case, Dataset, Run
from workup.eval.names import find_benchmark
from workup.eval.run.folder import Attempt, RunFolder, describe_data
from workup.eval.run.manifest import Arm, Manifest

HOSTILE = "</script><!--<script><img src=x onerror=alert(1)><b>bold</b> &amp; {{ 7 * 7 }}\u2028"
# Each of these emoji is one code point, and two UTF-16 units.
NOTE = f"🩺🩺🩺 {HOSTILE} He weighed 95 kg last year. Today his weight is 81 kg. His height is 180 cm."
SYSTEM = "You are a careful clinician, and you show your work."
PIXEL = b"GIF89a\x01\x00\x01\x00\x80\x00\x00\x00\x00\x00\xff\xff\xff,\0\0\0\0\x01\0\x01\0\0\x02\x02D\x01\0;"


def store(path, benchmark, cases, arms, model="invented"):
    """`arms` gives each design's attempts, as (case id, repeat, exchanges)."""
    folder = RunFolder(path)
    manifest = Manifest(
        benchmark=benchmark,
        data=describe_data(Dataset("invented", cases)),
        cases=len(cases),
        repeats=1 + max((repeat for each in arms.values() for _, repeat, _ in each), default=0),
        arms=[Arm(model=model, design=design) for design in arms],
    )
    with folder.writing():
        folder.begin(manifest, cases, type(cases[0]), resume=False)
        for design, attempts in arms.items():
            for case_id, repeat, exchanges in attempts:
                key = {"model": model, "design": design, "case_id": case_id, "repeat": repeat}
                folder.append(Attempt(**key, trajectory=Trajectory(exchanges=exchanges)))
    return Run(path)


def said(turn, reply, *before, **more):
    prompt = Message(role="user", parts=(f"{SYSTEM}\n\nNote: ", *turn.documents, f"\n\n{turn.prompt}"))
    usage = Usage(input_tokens=100 + 50 * len(before), output_tokens=10)
    call = ModelCall(node="answer", messages=[prompt], reply=reply, usage=usage)
    return Exchange(turn=turn, events=[*before, call], reply=reply, **more)


def calculated(case, kilograms, answer):
    def claim(field, value, unit):
        quote = f"{value} {unit}"
        start = case.note.text.index(quote)
        at = Evidence(source=case.note.name, start=start, end=start + len(quote))
        return Claim(node="verify", field=field, value=value, unit=unit, quote=quote, evidence=at)

    arguments = {"calculator": "bmi", "inputs": {"weight": f"{kilograms} kg", "height": "180 cm"}}
    call = ToolCall(node="compute", name="calculate", arguments=arguments, result={"answer": answer})
    claims = claim("weight", kilograms, "kg"), claim("height", 180, "cm")
    return said(case.turn, json.dumps({"answer": answer}), *claims, call)


@pytest.fixture(scope="session")
def bmi(tmp_path_factory):
    """Three cases. `direct` gets only the first right, and `tools` the second and third.

    On the first, `tools` takes last year's weight: 95 / 1.8² is 29.32.
    """

    def make(note=NOTE, model="invented"):
        folder = tmp_path_factory.mktemp("bmi")
        rows = [row(1, Patient_Note=note), row(2), row(3, Category="other")]
        cases = find_benchmark("medcalc").load(write_rows(folder / "rows.csv", rows), None).cases
        replies = [json.dumps({"thought": HOSTILE, "answer": "25"}), '{"answer": "77"}', "Hard to say."]
        direct = [said(case.turn, reply) for case, reply in zip(cases, replies, strict=True)]
        tools = [calculated(cases[0], 95, "29.32"), *(calculated(case, 81, "25") for case in cases[1:])]
        arms = {"direct": direct, "tools": tools}
        arms = {name: [(str(n), 0, [each]) for n, each in enumerate(arm, 1)] for name, arm in arms.items()}
        return store(folder / "run", "medcalc", cases, arms, model)

    return make


@pytest.fixture
def quiz(tmp_path):
    """Each attempt has two turns, an image, and a vote that lost. Repeat 0 is right, and the rest wrong."""

    def make(designs=("only",), cases=2, repeats=2, benchmark="Quiz"):
        shown = {
            "form": AnswerForm(kind="number"),
            "documents": [Document(name="letter", text="Admitted twice.")],
            "images": [Image(name="film", media_type="image/gif", data=PIXEL)],
        }
        first, second = Turn(prompt="Was he admitted?", **shown), Turn(prompt="How often?", **shown)
        attempts = [
            (
                str(n),
                repeat,
                [said(first, "1"), said(second, str(2 + repeat), other_votes=[said(second, "9")])],
            )
            for n in range(cases)
            for repeat in range(repeats)
        ]
        name = f"{Path(__file__).with_name('quiz.py')}:{benchmark}"
        listed = [Case(id=str(n), cluster=f"patient {n}") for n in range(cases)]
        return store(tmp_path / "quiz", name, listed, dict.fromkeys(designs, attempts))

    return make


@pytest.fixture
def hostile():
    return HOSTILE
