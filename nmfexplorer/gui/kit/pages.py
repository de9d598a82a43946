"""Empty states, and the notice that marks a result as out of date."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame, QStackedWidget, QWidget

from nmfexplorer.gui.kit.tasks import State, Task
from nmfexplorer.gui.kit.widgets import (
    STRETCH,
    ElidedLabel,
    button,
    column,
    frame,
    label,
    literal,
    row,
    tooltip,
)

#: A button's text, and what it does.
NextStep = tuple[str, Callable[[], object]]


class _NextStepButton:
    def __init__(self, role: str) -> None:
        self._action: Callable[[], object] = lambda: None
        self.widget = button("", "", lambda: self._action(), role)

    def set(self, next_step: NextStep | None) -> None:
        if next_step:
            self.widget.setText(literal(next_step[0]))
            self.widget.setToolTip(tooltip(next_step[0]))
            self._action = next_step[1]
        self.widget.setVisible(next_step is not None)


class Notice(QFrame):
    """One line above a view's content. It keeps its height, so the content never jumps."""

    def __init__(self) -> None:
        super().__init__()
        self._text = ElidedLabel("muted")
        self._next_step = _NextStepButton("flat")
        self.setLayout(row(self._text, self._next_step.widget, STRETCH))
        self.setFixedHeight(self._next_step.widget.sizeHint().height())
        self.say("")

    @property
    def text(self) -> str:
        return self._text.text()

    def say(self, text: str, next_step: NextStep | None = None) -> None:
        self._text.setText(text)
        self._next_step.set(next_step)

    def follow(self, task: Task[Any], when_current: str) -> None:
        """Mark the result of `task` as stale unless it is current."""
        if task.state is State.FAILED:
            self.say(f"⚠ Out of date. {task.message}")
        elif task.state is State.CANCELLED:
            self.say("⚠ Out of date: the update was cancelled.", ("Resume", task.retry))
        else:
            self.say("⟳ Out of date, updating…" if task.running else when_current)


class Pages(QStackedWidget):
    """A stack that shows either `content`, or the reason why there is none and the next step."""

    def __init__(self, content: QWidget) -> None:
        super().__init__()
        self._content = content
        self._title = label(role="heading", wrap=True)
        self._reason = label(role="muted", wrap=True)
        self._next_step = _NextStepButton("primary")
        for text in (self._title, self._reason):
            text.setAlignment(Qt.AlignmentFlag.AlignCenter)
        message = frame(
            column(self._title, self._reason, row(STRETCH, self._next_step.widget, STRETCH))
        )
        message.setMaximumWidth(480)
        centred = row(STRETCH, message, STRETCH)
        centred.setStretch(1, 100)
        self.addWidget(content)
        self.addWidget(frame(column(STRETCH, centred, STRETCH, margin=16)))

    @property
    def explanation(self) -> str:
        """The reason that is on screen, or "" while the content shows."""
        showing = self.currentWidget() is self._content
        return "" if showing else f"{self._title.text()}. {self._reason.text()}"

    def show_content(self) -> None:
        self.setCurrentWidget(self._content)

    def explain(self, title: str, reason: str = "", next_step: NextStep | None = None) -> None:
        self._title.setText(title)
        self._reason.setText(reason)
        self._next_step.set(next_step)
        self.setCurrentIndex(1)

    def follow(self, task: Task[Any], waiting: str, reason: str = "") -> bool:
        """Show the content if `task` has a result, even a stale one; otherwise say why not."""
        if task.result is not None:
            self.show_content()
        elif task.state is State.FAILED:
            self.explain("This cannot be shown", task.message, ("Try Again", task.retry))
        elif task.state is State.CANCELLED:
            self.explain("Cancelled", "The work done so far is kept.", ("Resume", task.retry))
        else:
            self.explain(waiting, reason)
        return task.result is not None
