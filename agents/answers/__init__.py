"""The one reader that every reply goes through, whichever model or design wrote it."""

from .form import AnswerForm, Reading
from .reader import read_answer, strip_reasoning

__all__ = ["AnswerForm", "Reading", "read_answer", "strip_reasoning"]
