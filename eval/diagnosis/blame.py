"""What each wrong input did to the result, found by changing one at a time."""

from ...calculators import Calculator, Choice, Measure, Points
from ...calculators import Finding as Sign
from .findings import Finding
from .reference import Answer, Reference
from .slips import Slip
from .values import Given, replay, show, title, worked


def tolerated(reference: Reference, value: Answer | None, right: Answer) -> bool:
    """Whether `value` is as good as `right`, by the label's own limits where those hold `right`."""
    if value is None:
        return False
    if reference.result and right == reference.result.value and reference.consistent:
        return reference.accepts(value)
    return reference.within(value, right)


def blame(reference: Reference, truth: Given, slips: list[Slip], answer: Answer | None) -> list[Finding]:
    """A finding for each slip that changes the result."""
    if not slips:
        return []
    calculator = reference.calculator
    taken = {**truth, **{slip.name: slip.taken for slip in slips}}
    truth = {**truth, **{slip.name: slip.right for slip in slips}}
    right, got = replay(calculator, truth), replay(calculator, taken)
    if answer is None and not _usable(calculator, taken):
        got = None
    if right is None:
        # With no result to hold them against, only values that the note does not have can be blamed.
        sure = [slip for slip in slips if slip.kind == "invented" and isinstance(slip.item, Measure)]
        return [_finding(slip, f"The note does not give {_taken(slip)}.", True) for slip in sure]

    harmful = not tolerated(reference, got, right)
    alone = {slip.name: replay(calculator, {**truth, slip.name: slip.taken}) for slip in slips}
    if got is None:
        alone |= {slip.name: None for slip in slips if not _usable(calculator, truth, slip)}
    else:
        # Another slip can make an input needless, as a wrong choice of weight does the height.
        needed = [slip for slip in slips if slip.taken is not None or alone[slip.name] is not None]
        if len(needed) < len(slips):
            return blame(reference, truth, needed, answer)
    mended = {slip.name: replay(calculator, {**taken, slip.name: slip.right}) for slip in slips}
    telling = [slip for slip in slips if alone[slip.name] != right or mended[slip.name] != got]
    if len(telling) > 1 and got is not None and calculator.output == "score":
        telling = [slip for slip in telling if _moves_a_criterion(calculator, truth, taken, slip)]
    decisive = [
        slip
        for slip in telling
        if not tolerated(reference, alone[slip.name], right) or tolerated(reference, mended[slip.name], right)
    ]
    if got is None:
        decisive = [slip for slip in decisive if alone[slip.name] is None] or decisive
    decisive = (decisive or telling or slips) if harmful else []
    formula = (
        "the same" if got is None or answer is None or reference.within(answer, got) else "the published"
    )
    return [
        _finding(
            slip,
            f"With {_instead(slip)}, {formula} formula {_outcome(reference, mended[slip.name], got, right)}.",
            slip in decisive,
        )
        for slip in slips
        if slip in decisive or (slip in telling and slip.kind != "rounding")
    ]


def _moves_a_criterion(calculator: Calculator, truth: Given, taken: Given, slip: Slip) -> bool:
    """A mean pressure given in place of its two parts is three differences, but the same points."""

    def moved(one: Given, other: Given) -> set[str]:
        before, after = worked(calculator, one), worked(calculator, other)
        criteria = (step.name for step in calculator.steps if isinstance(step, Points))
        return {name for name in criteria if before.get(name) != after.get(name)}

    own = moved(truth, {**truth, slip.name: slip.taken}) | moved(taken, {**taken, slip.name: slip.right})
    return not own or not own.isdisjoint(moved(truth, taken))


def _usable(calculator: Calculator, given: Given, slip: Slip | None = None) -> bool:
    """Whether the calculator itself, which refuses implausible values, would take these inputs."""
    try:
        calculator.read({**given, slip.name: slip.taken} if slip else given)
    except ValueError:
        return False
    return True


def _taken(slip: Slip) -> str:
    return f"{title(slip.item)} {show(slip.item, slip.taken)}"


def _instead(slip: Slip) -> str:
    name, right, taken = title(slip.item), show(slip.item, slip.right), show(slip.item, slip.taken)
    if isinstance(slip.item, Sign):
        return f"{name} {'present instead of absent' if right == 'yes' else 'absent instead of present'}"
    if slip.taken is None and slip.kind == "missed":
        return f"{name} {right}, which was left out"
    return f"no {name} instead of {taken}" if slip.right is None else f"{name} {right} instead of {taken}"


def _outcome(reference: Reference, mended: Answer | None, got: Answer | None, right: Answer) -> str:
    verdict = "which is correct" if reference.accepts(right) else "which is what the right inputs give"
    if mended is not None and tolerated(reference, mended, right):
        if got is not None and tolerated(reference, got, right):
            return f"gives {reference.show(mended)} and not {reference.show(got)}, within the tolerance"
        return f"gives {reference.show(mended)}, {verdict}"
    rest = f"with the other inputs put right too it gives {reference.show(right)}, {verdict}"
    return f"{'has no result yet' if mended is None else f'gives {reference.show(mended)}'}; {rest}"


def _finding(slip: Slip, sentence: str, mattered: bool) -> Finding:
    convention = isinstance(slip.item, Choice) and slip.item.convention
    return Finding(
        cause="A" if convention else "B",
        kind="convention" if convention else slip.kind,
        sentence=sentence,
        basis="replayed",
        mattered=mattered,
        field=slip.name,
        taken=show(slip.item, slip.taken),
        right=show(slip.item, slip.right),
        passage=slip.passage,
    )
