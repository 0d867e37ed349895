"""How a design's options are written on the command line and in an arm's name."""

from typing import cast

from pydantic import BeforeValidator


def _split(value: object) -> object:
    return [part for part in value.split("+") if part] if isinstance(value, str) else value


Several = BeforeValidator(_split)
"""The items of one option are joined by +."""


def option_text(value: object) -> str:
    if isinstance(value, list):
        return "+".join(map(str, cast(list[object], value)))
    return str(value).lower() if isinstance(value, bool) else str(value)
