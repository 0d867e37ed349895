"""Plain text for a terminal, in which nothing from a note or a model can act as a control code."""

import io
import re
from collections.abc import Sequence
from dataclasses import dataclass

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

_CONTROL = re.compile(r"[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def printable(text: str) -> str:
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), text.replace("\r\n", "\n"))


@dataclass(frozen=True)
class Table:
    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    labels: int = 1
    """How many columns at the left hold names. The rest hold figures."""

    def __str__(self) -> str:
        table = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
        for place, name in enumerate(self.header):
            table.add_column(Text(printable(name)), justify="left" if place < self.labels else "right")
        for row in self.rows:
            table.add_row(*(Text(printable(cell)) for cell in row))
        out = io.StringIO()
        Console(file=out, width=10_000, color_system=None, force_jupyter=False).print(table)
        return "\n".join([self.title, *(line.rstrip() for line in out.getvalue().splitlines())])
