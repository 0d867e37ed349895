"""Errors whose message is written for the person, or the model, that caused them."""

from typing import Literal

Problem = Literal["missing", "unit", "range", "invalid"]


class WorkupError(Exception):
    """A mistake that the user can mend. The command line shows the message without a traceback."""


class InputError(WorkupError, ValueError):
    """A calculator cannot use one of its inputs."""

    def __init__(self, field: str, problem: Problem, detail: str) -> None:
        super().__init__(field, problem, detail)
        self.field = field
        self.problem: Problem = problem
        self.detail = detail

    def __str__(self) -> str:
        return f"{self.field}: {self.detail}"
