"""An invented patient for any calculator, derived from its declaration."""

from datetime import date, timedelta

from .calculator import Calculator, Result
from .inputs import Choice, Day, Finding, Measure


def worked_example(calculator: Calculator) -> Result:
    """Typical measurements, every third finding present, and dates in the order declared."""
    given: dict[str, object] = {}
    for place, item in enumerate(calculator.inputs):
        match item:
            case Measure(typical=None):
                given[item.name] = (item.low + item.high) / 2 if item.required else None
            case Measure():
                given[item.name] = item.typical
            case Finding() if place % 3 == 0:
                given[item.name] = True
            case Choice(convention=False):
                given[item.name] = item.options[(place + 1) % len(item.options)]
            case Day():
                given[item.name] = date(2021, 4, 9) + timedelta(days=94 * place)
            case _:
                pass
    return calculator(**given)
