import asyncio
import subprocess
import sys

from prose_cases import CLEARANCE, CURB
from scripted import in_order, prompt_of

from workup.agents.models.providers import load_model
from workup.eval.diagnosis.prose import Transcript, diagnose_prose
from workup.eval.diagnosis.prose.judge import transcribe

LOOSE = "Take 60 from 140, scale by her 60 kilos, and share that over 72 lots of 1.6. I make it 47."
EQUATION = {"expression": "(140 - 60) * 60 / (72 * 1.6)", "quote": LOOSE.partition(". I")[0]}
NARRATIVE = "Being 70 earns one, the urea another one, and breathing at 34 a further one."


def judged(server, case, text, reply):
    async def ask():
        async with load_model("vllm/judge", base_url=server.url) as model:
            return await transcribe(model, case.calculator, text)

    server.script = in_order(reply)
    return asyncio.run(ask())


def causes(case, text, answer, transcript=None):
    return [finding.cause for finding in diagnose_prose(case, text, answer, transcript)]


def test_a_transcribed_equation_is_replayed(server):
    transcript = judged(server, CLEARANCE, LOOSE, {"values": [], "equation": EQUATION})
    assert causes(CLEARANCE, LOOSE, 47.0) == []
    assert causes(CLEARANCE, LOOSE, 47.0, transcript) == ["A", "C"]
    assert Transcript.model_validate_json(transcript.model_dump_json()) == transcript


def test_transcribed_points_and_values_are_graded(server):
    points = [
        {"criterion": "age_points", "points": 1, "quote": "Being 70 earns one"},
        {"criterion": "bun_points", "points": 1, "quote": "the urea another one"},
        {"criterion": "respiratory_rate_points", "points": 1, "quote": "breathing at 34 a further one"},
    ]
    values = [{"input": "respiratory_rate", "value": "34", "quote": "breathing at 34"}]
    transcript = judged(server, CURB, NARRATIVE, {"values": values, "points": points})
    assert causes(CURB, NARRATIVE, 3.0) == []
    assert causes(CURB, NARRATIVE, 3.0, transcript) == ["B"]


def test_claims_that_the_reply_does_not_bear_out_are_dropped(server):
    values = [
        {"input": "weight", "value": "60 kg", "quote": "her 60 kilos"},
        {"input": "weight", "value": "84 kg", "quote": "her 84 kilos"},
        {"input": "creatinine", "value": "2.1", "quote": "72 lots of 1.6"},
        {"input": "shoe_size", "value": "60", "quote": "her 60 kilos"},
        {"input": "age"},
    ]
    corrected = EQUATION | {"expression": "(140 - 60) * 60 * 0.85 / (72 * 1.6)"}
    transcript = judged(server, CLEARANCE, LOOSE, {"values": values, "equation": corrected})
    assert [claim.value for claim in transcript.values] == ["60 kg"]
    assert (transcript.equation, transcript.dropped) == (None, 5)


def test_the_judge_sees_neither_the_note_nor_the_rule(server):
    judged(server, CLEARANCE, LOOSE, {})
    prompt = prompt_of(server.requests[0])
    assert LOOSE in prompt
    assert not any(secret in prompt for secret in ("141.4", "35.4", "0.85"))


def test_an_unreadable_judge_or_an_empty_reply_gives_no_claims(server):
    assert judged(server, CLEARANCE, LOOSE, "I would rather not.") == Transcript()
    assert judged(server, CLEARANCE, " ", {}) == Transcript()
    assert len(server.requests) == 1


def test_diagnosis_does_not_import_langchain():
    check = "import sys, workup.eval.diagnosis.prose; sys.exit('langchain_core' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], check=False).returncode == 0
