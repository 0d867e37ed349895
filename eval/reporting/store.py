"""The bulk of a report. Each value is kept once, on a line that the page parses only when it shows it."""

from pydantic_core import to_json


def script_json(value: object) -> bytes:
    """One line of JSON that cannot end the script element that holds it. Browsers read ASCII faster."""
    return to_json(value, ensure_ascii=True, inf_nan_mode="null").replace(b"<", rb"\u003c")


class Store:
    def __init__(self) -> None:
        self.lines: dict[bytes, int] = {}

    def put(self, value: object) -> int:
        """The number of the line that holds it."""
        return self.lines.setdefault(script_json(value), len(self.lines))
