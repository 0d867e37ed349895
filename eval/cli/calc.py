"""`workup calc`."""

from typing import Annotated

from typer import Argument


def calc(
    name: Annotated[
        str | None, Argument(help="A calculator, or file.py:object. Without one, list them all.")
    ] = None,
    inputs: Annotated[
        list[str] | None,
        Argument(metavar="[INPUT=VALUE]...", help='Such as creatinine="88 umol/L". Without any, explain it.'),
    ] = None,
) -> None:
    """List the calculators, explain one, or run it."""
    from ...calculators import WorkupError, subjects
    from ...tools.plugins import find_calculator

    if name is None:
        for subject, calculators in subjects().items():
            print(subject.replace("_", " ").capitalize())
            print("\n".join(f"  {each.name:<32}{each.title}" for each in calculators))
        return
    calculator = find_calculator(name)
    given: dict[str, str] = {}
    for word in inputs or []:
        key, equals, value = word.partition("=")
        key = key.strip().lower().replace("-", "_")
        if not equals and not given:
            raise WorkupError(f"Write each input as INPUT=VALUE, not {word!r}.")
        if not equals:  # An unquoted unit, as in: weight=70 kg
            given[next(reversed(given))] += f" {word}"
        elif key in given:
            raise WorkupError(f"{key} is given twice.")
        else:
            given[key] = value
    print(calculator(**given).explain() if given else calculator.card)
