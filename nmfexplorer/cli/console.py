"""Answers go to standard output; progress and warnings go to standard error."""

import json
import sys
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager

from rich.console import Console
from rich.progress import Progress as Bars
from rich.prompt import Confirm
from rich.table import Table
from rich.text import Text

from nmfexplorer.runtime.progress import Progress, Status

_showing: list[Bars] = []


def note(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def agrees(question: str) -> bool:
    """Ask the user, if there is one at a terminal. A script is taken to agree."""
    if not (sys.stdin and sys.stdin.isatty() and sys.stderr.isatty()):
        return True
    for bars in _showing:
        bars.stop()  # the next report starts them again
    return Confirm.ask(question, console=Console(stderr=True), default=False)


def say(message: str) -> None:
    encoding = sys.stdout.encoding or "utf-8"
    print(message.encode(encoding, "backslashreplace").decode(encoding))


def print_json(document: object) -> None:
    print(json.dumps(document, indent=1, allow_nan=False, default=str))


def print_table(headings: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    table = Table(*headings, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*map(_cell, row))
    console = Console(width=None if sys.stdout.isatty() else 200)
    with console.capture() as captured:
        console.print(table)
    say(captured.get().rstrip())


@contextmanager
def reporting() -> Iterator[Progress]:
    """Show progress as a bar in a terminal, and elsewhere as a line for each stage."""
    console = Console(stderr=True)
    bars = Bars(console=console, transient=True, redirect_stdout=False)
    bar = bars.add_task("")
    shown = ""

    def show(status: Status) -> None:
        nonlocal shown
        if console.is_terminal:
            if not status.done:
                bars.reset(bar)
            bars.tasks[0].total = status.total
            bars.update(bar, description=status.label, completed=status.done)
            bars.start()
        elif status.label != shown:
            note(f"{status.label}...")
        shown = status.label

    progress = Progress(show, on_warning=lambda message: note(f"Warning: {message}"))
    _showing.append(bars)
    try:
        yield progress
    finally:
        _showing.remove(bars)
        progress.cancel()  # so that Ctrl+C does not wait for the pool's long items
        if console.is_terminal:
            bars.stop()


def _cell(value: object) -> Text:
    return Text("" if value is None else f"{value:.3f}" if isinstance(value, float) else str(value))
