"""A control for any declared parameter."""

from decimal import Decimal
from typing import Any, TypeAlias

from PySide6.QtCore import QSignalBlocker, Qt, Signal
from PySide6.QtWidgets import QCheckBox, QDoubleSpinBox, QLineEdit, QSpinBox, QWidget

from nmfexplorer.gui.kit.slider_box import SliderBox
from nmfexplorer.gui.kit.widgets import DropDown, column, label, literal, row, tooltip
from nmfexplorer.runtime.registry import Part
from nmfexplorer.runtime.settings import Parameter

_LARGEST = 2**31 - 1  # of a spin box
_MOST_ON_A_SLIDER = 100
_LONGEST_BESIDE_A_LABEL = 11  # characters
_OFFERED_COUNTS = (1, 2, 3, 4, 5, 6, 8, 10, 15, 20)

Editor: TypeAlias = SliderBox | DropDown | QCheckBox | QSpinBox | QDoubleSpinBox | QLineEdit


class ParameterControl(QWidget):
    """A label and the editor that suits the parameter. `edited` fires only for the user."""

    edited = Signal(object)

    def __init__(self, parameter: Parameter[Any], caption: str = "") -> None:
        super().__init__()
        self.parameter = parameter
        self.editor = editor = self._make_editor()
        editor.setAccessibleName(parameter.label)
        editor.setToolTip(tooltip(parameter.description))
        if isinstance(editor, SliderBox | QCheckBox):
            self.setLayout(column(editor))
        else:
            title = label(parameter.label, tip=parameter.description)
            title.setMinimumWidth(self.fontMetrics().horizontalAdvance("Least count"))
            if isinstance(editor, DropDown) and _has_long_titles(editor):
                self.setLayout(column(title, editor, spacing=4))
            else:
                self.setLayout(line := row(title, editor))
                line.setStretch(1, 1)
        if caption and isinstance(editor, SliderBox):
            editor.add_caption(caption)

    def show_value(self, value: Any) -> None:
        editor = self.editor
        with QSignalBlocker(editor):
            if isinstance(editor, DropDown):
                editor.offer(value, str(value))
                editor.set_value(value)
            elif isinstance(editor, SliderBox):
                editor.set_value(value)
            elif isinstance(editor, QCheckBox):
                editor.setChecked(bool(value))
            elif isinstance(editor, QLineEdit):
                editor.setText(value or "")
            else:
                shown: Any = editor.minimum() if value is None else min(value, _LARGEST)
                editor.setValue(shown)

    def _make_editor(self) -> Editor:
        parameter = self.parameter
        if parameter.choices:
            return self._drop_down()
        if parameter.value_type is bool:
            tick = QCheckBox(literal(parameter.label))
            tick.clicked.connect(self.edited)
            return tick
        if parameter.value_type is str:
            field = QLineEdit()
            field.editingFinished.connect(
                lambda: self.edited.emit(field.text() or parameter.default)
            )
            return field
        return self._slider() or self._spin_box()

    def _drop_down(self) -> DropDown:
        parameter = self.parameter
        titles: dict[object, str] = {None: "Not fixed"} if parameter.default is None else {}
        titles |= {count: str(count) for count in _OFFERED_COUNTS if parameter.value_type is int}
        for name, choice in parameter.choices.items():
            titles[name] = choice.title if isinstance(choice, Part) else name.capitalize()
        box = DropDown(titles, parameter.description).compact(6)
        for place, value in enumerate(titles):
            explanation = str(parameter.choices.get(str(value), ""))
            box.setItemData(place, tooltip(explanation), Qt.ItemDataRole.ToolTipRole)
        box.activated.connect(lambda: self.edited.emit(box.value))
        return box

    def _slider(self) -> SliderBox | None:
        """Return a slider if the value is a fraction, or one of a few whole numbers."""
        parameter = self.parameter
        low, high = parameter.minimum, parameter.maximum
        if parameter.value_type is float and (low, high) == (0, 1):
            limits, step = (0.0, 1.0), 0.05
        elif parameter.value_type is float and (low, high) == (None, None) and parameter.start:
            limits, step = (0.0, 1.0), 0.01
        elif (
            parameter.value_type is int
            and low is not None
            and high is not None
            and high - low <= _MOST_ON_A_SLIDER
        ):
            limits, step = (low, high), 1
        else:
            return None
        start = next(
            each for each in (parameter.default, parameter.start, limits[0]) if each is not None
        )
        slider = SliderBox(
            parameter.label,
            parameter.description,
            limits,
            start,
            step=step,
            optional=parameter.default is None,
        )
        slider.edited.connect(self.edited)
        return slider

    def _spin_box(self) -> QSpinBox | QDoubleSpinBox:
        """Return a number box. If the value may be unset, the step below the lowest unsets it."""
        parameter, optional = self.parameter, self.parameter.default is None
        low = -_LARGEST + 1 if parameter.minimum is None else parameter.minimum
        high = _LARGEST if parameter.maximum is None else min(parameter.maximum, _LARGEST)
        box: QSpinBox | QDoubleSpinBox
        if parameter.value_type is int:
            box = QSpinBox(minimum=int(low) - optional, maximum=int(high))
        else:
            decimals = max(2, -int(Decimal(str(parameter.default or 0)).as_tuple().exponent))
            box = QDoubleSpinBox(decimals=decimals)
            box.setRange(low - optional, high)
        box.setKeyboardTracking(False)
        box.setStepType(box.StepType.AdaptiveDecimalStepType)
        box.setMinimumWidth(1)
        box.setSpecialValueText("Default" * optional)
        box.valueChanged.connect(
            lambda value: self.edited.emit(None if optional and value < low else value)
        )
        return box


def _has_long_titles(box: DropDown) -> bool:
    return any(len(box.itemText(place)) > _LONGEST_BESIDE_A_LABEL for place in range(box.count()))
