"""Diagnosing one calculation. The method follows from the events, and never from the design's name."""

import atexit
from functools import cache

from ...agents.programs import code_in
from ...agents.trajectory import NOT_THE_MODELS, Exchange, ModelCall, ToolCall
from ...tools.sandbox import Sandbox, SandboxError
from .findings import Finding, unusable
from .prose import Transcript, diagnose_prose
from .reference import Answer, Reference
from .replay import label_finding
from .structured import diagnose_structured


def diagnose(reference: Reference, exchange: Exchange, transcript: Transcript | None = None) -> list[Finding]:
    """Every slip that can be shown, in a right answer or a wrong one. There may be none."""
    if exchange.outcome in NOT_THE_MODELS:
        return []
    if exchange.outcome not in ("answered", "abstained"):
        return [unusable(exchange.outcome)]
    answer = exchange.reading.value
    assert not isinstance(answer, str)

    findings = diagnose_structured(reference, exchange, answer)
    if findings is not None and (reference.scores(answer) or any(each.mattered for each in findings)):
        return findings
    runs = [(at, e) for at, e in enumerate(exchange.events) if isinstance(e, ToolCall) and e.name == "python"]
    if runs:
        more = _from_code(reference, runs, answer)
    elif answer is not None and not reference.scores(answer) and code_in(exchange.reply):
        sentence = "The answer was given beside code that never ran."
        more = [Finding(cause="D", kind="code never ran", sentence=sentence, basis="inferred")]
    else:
        more = diagnose_prose(reference, working_of(exchange), answer, transcript)
    findings = list(dict.fromkeys([*(findings or []), *more]))
    if not any(each.cause == "label" for each in findings) and (label := label_finding(reference, answer)):
        findings.insert(0, label)
    return findings


def working_of(exchange: Exchange) -> str:
    """All that the model wrote."""
    return "\n".join(
        filter(None, (text for call in exchange.each(ModelCall) for text in (call.reasoning, call.reply)))
    )


def _from_code(
    reference: Reference, runs: list[tuple[int, ToolCall]], answer: Answer | None
) -> list[Finding]:
    from .code import diagnose_code

    try:
        return diagnose_code(reference, runs, answer, _sandbox())
    except SandboxError as error:
        sentence = f"The program could not be replayed on this machine. {error}"
        return [
            Finding(cause="undetermined", kind="no sandbox", sentence=sentence, basis=None, mattered=False)
        ]


@cache
def _sandbox() -> Sandbox:
    """Apart from the one that agents use, since gold values go into it."""
    sandbox = Sandbox()
    atexit.register(sandbox.close)
    return sandbox
