"""Diagnosing one calculation. The method follows from the events, and never from the design's name."""

import atexit
from functools import cache

from ...agents.answers import read_answer
from ...agents.programs import code_in
from ...agents.trajectory import NOT_THE_MODELS, Exchange, ModelCall, ToolCall
from ...tools.sandbox import Sandbox, SandboxError
from .findings import Finding, unusable
from .prose import Transcript, diagnose_prose
from .reference import Answer, Reference
from .replay import label_finding
from .structured import diagnose_structured

Runs = list[tuple[int, ToolCall]]


def diagnose(reference: Reference, exchange: Exchange, transcript: Transcript | None = None) -> list[Finding]:
    """Every slip that can be shown, in a right answer or a wrong one. There may be none."""
    if exchange.outcome in NOT_THE_MODELS:
        return []
    answer = exchange.reading.value
    assert not isinstance(answer, str)
    usable = exchange.outcome in ("answered", "abstained")
    runs = [(at, e) for at, e in enumerate(exchange.events) if isinstance(e, ToolCall) and e.name == "python"]
    try:
        # Beside prose, code may be an illustration. It had to run only where the model could have run it.
        could_run = any("python" in call.offered for call in exchange.each(ModelCall))
        failed = not usable or (could_run and answer is not None and not reference.scores(answer))
        if failed and not runs and (program := code_in(exchange.reply)):
            return _never_ran(reference, exchange, program, answer)
        return (
            _answered(reference, exchange, runs, answer, transcript)
            if usable
            else [unusable(exchange.outcome)]
        )
    except SandboxError as error:
        sentence = f"The program could not be replayed on this machine. {error}"
        return [Finding(cause="undetermined", kind="no sandbox", sentence=sentence, basis=None)]


def _answered(
    reference: Reference, exchange: Exchange, runs: Runs, answer: Answer | None, transcript: Transcript | None
) -> list[Finding]:
    exact = diagnose_structured(reference, exchange, answer)
    findings = exact or []
    if exact is not None and (reference.scores(answer) or any(each.mattered for each in exact)):
        return findings
    more = _from_code(reference, runs, answer) if runs else []
    # Where the graph wrote the reply, the model's words are not its working.
    if not runs and (exact is None or any(call.reply == exchange.reply for call in exchange.each(ModelCall))):
        more = diagnose_prose(reference, working_of(exchange), answer, transcript)
    findings += [each for each in more if each not in findings]
    if not any(each.cause == "label" for each in findings) and (label := label_finding(reference, answer)):
        findings.insert(0, label)
    return findings


def _never_ran(
    reference: Reference, exchange: Exchange, program: str, answer: Answer | None
) -> list[Finding]:
    """The program is run now, since a wrong formula or input in it comes before the failure to run it."""
    if label := label_finding(reference, answer):
        return [label]
    printed = _sandbox().run(program).output
    result, findings = read_answer(printed, exchange.turn.form).value, list[Finding]()
    if result is not None and not isinstance(result, str):
        call = ToolCall(node="", name="python", arguments={"code": program}, result=printed)
        replayed = _from_code(reference, [(len(exchange.events) - 1, call)], result)
        findings = [each for each in replayed if each.cause in ("A", "B")]
    sentence = "The reply ends with code that never ran."
    return [*findings, Finding(cause="D", kind="code never ran", sentence=sentence, basis="replayed")]


def working_of(exchange: Exchange) -> str:
    """All that the model wrote."""
    texts = (text for call in exchange.each(ModelCall) for text in (call.reasoning, call.reply))
    return "\n".join(filter(None, texts))


def _from_code(reference: Reference, runs: Runs, answer: Answer | None) -> list[Finding]:
    from .code import diagnose_code  # Most runs have no code.

    return diagnose_code(reference, runs, answer, _sandbox())


@cache
def _sandbox() -> Sandbox:
    """Apart from the one that agents use, since gold values go into it."""
    sandbox = Sandbox()
    atexit.register(sandbox.close)
    return sandbox
