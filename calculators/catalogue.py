"""Every built-in calculator, found in the subject modules so that adding one edits no list."""

import pkgutil
from collections.abc import Mapping
from difflib import get_close_matches
from functools import cache
from importlib import import_module

from . import formulas, scores
from .calculator import Calculator
from .errors import WorkupError


@cache
def subjects() -> Mapping[str, tuple[Calculator, ...]]:
    """The calculators of each clinical subject."""
    found: dict[str, tuple[Calculator, ...]] = {}
    for package in (formulas, scores):
        for module in pkgutil.iter_modules(package.__path__):
            members = vars(import_module(f"{package.__name__}.{module.name}")).values()
            declared = tuple(member for member in members if isinstance(member, Calculator))
            found[module.name] = found.get(module.name, ()) + declared
    return {subject: found[subject] for subject in sorted(found) if found[subject]}


@cache
def catalogue() -> Mapping[str, Calculator]:
    return {calculator.name: calculator for group in subjects().values() for calculator in group}


def get_calculator(name: str) -> Calculator:
    if name in catalogue():
        return catalogue()[name]
    close = get_close_matches(name.lower().replace("-", "_"), catalogue(), cutoff=0.5)
    hint = f" Did you mean {' or '.join(close)}?" if close else ""
    raise WorkupError(f"There is no calculator named {name!r}.{hint}")
