"""Diagnosis of an agent that wrote Python. Its code is parsed here, and run only in the sandbox."""

from .verdict import diagnose_code

__all__ = ["diagnose_code"]
