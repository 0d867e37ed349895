"""JSON as servers and models write it."""

import json
import re
from collections.abc import Iterator
from typing import Any, cast

Json = dict[str, Any]

_ESCAPE = re.compile(r"\\(?:ud[89ab]..\\ud[c-f]..|(?P<lone>ud[89a-f]..)|.)", re.IGNORECASE)
_MOST_TRIES = 50


def _refuse(constant: str) -> object:
    raise ValueError(f"{constant} is not JSON")


_DECODER = json.JSONDecoder(strict=False, parse_constant=_refuse)


def storable(text: str) -> str:
    """JSON text without half of an escaped character, which could not be written as UTF-8."""
    if "\\ud" not in text and "\\uD" not in text:
        return text
    return _ESCAPE.sub(lambda escape: "\\ufffd" if escape["lone"] else escape[0], text)


def as_object(value: object) -> Json | None:
    """A JSON object, given as one or as its text."""
    try:
        value = _DECODER.decode(storable(value)) if isinstance(value, str) else value
    except (ValueError, RecursionError):
        return None
    return cast(Json, value) if isinstance(value, dict) else None


def objects_in(text: str) -> Iterator[Json]:
    """Each whole JSON object among other text. The parts of a broken one are not objects of their own."""
    text, at = storable(text), 0
    for _ in range(_MOST_TRIES):
        if (start := text.find("{", at)) < 0:
            return
        try:
            found, at = _DECODER.raw_decode(text, start)
        except json.JSONDecodeError as error:
            at = max(error.pos, start + 1)
        except (RecursionError, ValueError):
            return
        else:
            yield found


def object_schema(**properties: Json) -> Json:
    """An object with all of these keys and no others, as strict decoding requires."""
    required = list(properties)
    return {"type": "object", "properties": properties, "required": required, "additionalProperties": False}
