"""A row of tabs."""

from collections.abc import Mapping

from PySide6.QtWidgets import QTabBar

from nmfexplorer.gui.kit.widgets import tooltip


def tab_bar(name: str, tips: Mapping[str, str]) -> QTabBar:
    """`tips` maps each title to its tooltip. Screen readers announce `name`."""
    bar = QTabBar(expanding=False, usesScrollButtons=False)
    bar.setAccessibleName(name)
    for title, tip in tips.items():
        bar.setTabToolTip(bar.addTab(title), tooltip(tip))
    return bar
