"""Diagnoses an answer from the words around it, with no model call.

The reply's own equations and points are read, recomputed and held against the published formula. Where it
shows too little, there is no finding.
"""

from datetime import date

from ..findings import Finding
from ..reference import Answer, Reference
from ..replay import input_findings, together
from .dates import date_findings
from .formulas import formula_findings
from .notation import readable
from .points import score_findings
from .stated import called_missing
from .transcript import Transcript

__all__ = ["Transcript", "diagnose_prose"]


def diagnose_prose(
    reference: Reference, text: str, answer: Answer | None, transcript: Transcript | None = None
) -> list[Finding]:
    """Every fault that a reply shows, whether or not its answer is right.

    `text` is the model's reasoning and reply, and `answer` is None for an abstention. A `transcript` adds
    claims that a judge read from the text.
    """
    text, output = readable(text), reference.calculator.output
    if answer is None:
        used, findings = called_missing(reference, text), []
    elif output in ("date", "weeks") or isinstance(answer, date):
        used, findings = date_findings(reference, text, answer, transcript)
    elif output == "score":
        used, findings = score_findings(reference, text, answer, transcript)
    else:
        used, findings = formula_findings(reference, text, answer, transcript)
    return together(reference, input_findings(reference, used, answer, complete=False) + findings, answer)
