"""The classes of the views and dialogs, each imported when it is first wanted.

Their modules load heavy libraries, for which the window should not wait.
"""

from collections.abc import Callable
from typing import TYPE_CHECKING, TypeAlias

if TYPE_CHECKING:
    from PySide6.QtWidgets import QDialog, QWidget

    from nmfexplorer.gui.state.session import QtSession
    from nmfexplorer.gui.views.base import View

ViewClass: TypeAlias = Callable[["QtSession"], "View"]
DialogClass: TypeAlias = Callable[["QtSession", "QWidget"], "QDialog"]


def view_class(tab: str) -> ViewClass:
    """Import and return the class of the view with this name in `TABS`."""
    match tab:
        case "collection":
            from nmfexplorer.gui.views.collection.view import CollectionView

            return CollectionView
        case "bases":
            from nmfexplorer.gui.views.bases.view import BasesView

            return BasesView
        case "factorisation":
            from nmfexplorer.gui.views.factorisation.view import FactorisationView

            return FactorisationView
        case "curves":
            from nmfexplorer.gui.views.curves.view import CurvesView

            return CurvesView
        case "annotations":
            from nmfexplorer.gui.views.annotations.view import AnnotationsView

            return AnnotationsView
        case "review":
            from nmfexplorer.gui.views.review.view import ReviewView

            return ReviewView
        case "runs":
            from nmfexplorer.gui.views.runs.view import RunsView

            return RunsView
        case "audit":
            from nmfexplorer.gui.views.audit.view import AuditView

            return AuditView
    raise KeyError(tab)


def export_dialog() -> DialogClass:
    from nmfexplorer.gui.dialogs.export import ExportDialog

    return ExportDialog


def history_dialog() -> DialogClass:
    from nmfexplorer.gui.dialogs.history import HistoryDialog

    return HistoryDialog


def keywords_dialog() -> DialogClass:
    from nmfexplorer.gui.dialogs.keywords import KeywordsDialog

    return KeywordsDialog


def label_sources_dialog() -> DialogClass:
    from nmfexplorer.gui.dialogs.label_sources import LabelSourcesDialog

    return LabelSourcesDialog


def orphans_dialog() -> DialogClass:
    from nmfexplorer.gui.dialogs.orphans import OrphansDialog

    return OrphansDialog


def problems_dialog() -> DialogClass:
    from nmfexplorer.gui.dialogs.problems import ProblemsDialog

    return ProblemsDialog


def reproduce_dialog() -> DialogClass:
    from nmfexplorer.gui.dialogs.reproduce import ReproduceDialog

    return ReproduceDialog
