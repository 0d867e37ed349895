"""Whether a program shows enough for a result that differs from the rule's to be the rule's fault."""

from collections.abc import Sequence

from ....calculators import Choice, Measure
from ..prose.criteria import criteria_of
from ..reference import Reference
from ..values import equal, value_of
from .binding import Binding
from .rerun import agree
from .source import Program, words_of
from .tally import Award, criterion_of


def shows_formula(reference: Reference, program: Program, bindings: Sequence[Binding]) -> bool:
    """Every measurement is in sight, and no step was worked out wrongly in the model's head."""
    calculator, gold = reference.calculator, reference.given or {}
    bound = {binding.item.name for binding in bindings}
    for item in calculator.inputs:
        # A choice or a finding may be written into the formula, as a factor for sex is.
        if (
            item.name not in bound
            and (isinstance(item, Measure) or item.required)
            and not isinstance(item, Choice)
        ):
            unseen = value_of(item, gold.get(item.name))
            if item.required or not equal(unseen, item.fallback):
                return False
    for step in calculator.steps if reference.result else ():
        right = reference.result and reference.result.values[step.name]
        if isinstance(right, float) and any(
            isinstance(calculator.fields.get(n), Measure) for n in step.needs
        ):
            words = words_of(step.name)
            worked = [c for c in program.constants if c.words[: len(words)] == words and len(c.written) == 1]
            if any(c.number and not c.provisional and not agree(right, c.number) for c in worked):
                return False
    return bool(bindings)


def shows_score(
    reference: Reference, program: Program, bindings: Sequence[Binding], awards: Sequence[Award]
) -> bool:
    """Every criterion is in sight, or is plainly not part of the program's rule."""
    criteria, bound = criteria_of(reference.calculator), [binding.item for binding in bindings]
    covered = {award.criterion for award in awards} | {
        c for c in criteria if any(i in bound for i in c.inputs)
    }
    omitted = [criterion for criterion in criteria if criterion not in covered]
    if not omitted:
        return True
    if reference.result is None or len(omitted) > len(criteria) / 2:
        return False
    placed = {constant for binding in bindings for constant in binding.constants}
    placed |= {award.constant for award in awards if award.criterion}
    strays = [c for c in program.constants if c.name and c not in placed and not c.provisional]
    # Either may be an omitted criterion, under another name or in a form that cannot be read.
    if any(c.value for c in strays) or any(
        criterion_of(reference, name)[0] in omitted for name in program.names
    ):
        return False
    if not any(reference.result.values[criterion.step.name] for criterion in omitted):
        return True
    # A program that lists what the patient lacks is stating its rule. One that does not may have missed it.
    required = all(item.required for criterion in omitted for item in criterion.inputs)
    return not strays and len(omitted) <= 2 and (required or any(not constant.value for constant in placed))
