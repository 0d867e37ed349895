"""Progress on standard error: a bar in a terminal, and a line at each tenth in a log."""

import rich.progress
from rich.console import Console


class Progress:
    def __init__(self, title: str, shown: bool) -> None:
        console = Console(stderr=True, quiet=not shown)
        self._as_lines = not (console.is_terminal or console.is_jupyter)
        columns = (*rich.progress.Progress.get_default_columns(), rich.progress.MofNCompleteColumn())
        hidden = self._as_lines or not shown
        self._bar = rich.progress.Progress(*columns, console=console, disable=hidden, refresh_per_second=2)
        self._task = self._bar.add_task(title, total=0)
        self.total = self.done = 0

    def __enter__(self) -> None:
        self._bar.start()

    def __exit__(self, *_: object) -> None:
        if not self._bar.disable:
            self._bar.stop()

    def extend(self, total: int, done: int) -> None:
        self.total, self.done = self.total + total, self.done + done
        self._bar.update(self._task, total=self.total, completed=self.done)

    def advance(self) -> None:
        self.done += 1
        if not self._as_lines:
            self._bar.advance(self._task)
        elif self.done * 10 // self.total > (self.done - 1) * 10 // self.total:
            self._bar.console.print(f"{self.done} of {self.total} attempts", highlight=False)
