"""Help on the current view, which the inspector shows until a photo is selected."""

from PySide6.QtWidgets import QStackedWidget, QWidget

from nmfexplorer.gui.dialogs.guide import GuideDialog
from nmfexplorer.gui.kit.widgets import STRETCH, button, column, frame, label, row, scrolling

_NEW_PHOTO = "Drop one on the window to see its bases and suggested keywords."
_TOPICS = {
    "collection": {
        "Look closer": "Click a photo to see it here, with its keywords and bases. "
        "Double-click to see it large, and right-click for more.",
        "Search": "“sky, -car” finds photos with sky and no car. “?tree” finds those for which "
        "tree is suggested. With the models, just describe what you want, in your own language.",
        "Tag many at once": "Select photos and type their keywords below. The map lays similar "
        "photos together, so that one drag selects them.",
        "Try a new photo": _NEW_PHOTO,
    },
    "bases": {
        "Each card is a basis": "Colours and textures that keep turning up together, which is "
        "often a thing: sky, road, foliage. Each photo is a mix of bases.",
        "Each tile is a segment": "A piece of a photo, cut out. The best come first, and then "
        "typical and weak ones. Click one to see it here.",
        "How stable it is": "Near 100%, other random starts find the same basis. A low "
        "figure means that it owes much to chance.",
        "Name what you recognise": "Click a card's title to name the basis, or to turn it into a "
        "keyword for all the photos that show it.",
        "Look inside, and steer": "Right-click a card to open its kinds or its parts, to merge, "
        "split or pin it, or to seed a basis of your own.",
        "Try a new photo": _NEW_PHOTO,
    },
    "annotations": {
        "A fair test": "The method learns from the training photos. It then predicts the keywords "
        "of the test photos, which it has not seen.",
        "Precision and recall": "Precision is the share of predicted keywords that are right. "
        "Recall is the share of true keywords that were found.",
        "E_ns, the normalised score": "Recall, less a small penalty for each wrong keyword. It is "
        "1 for exactly the right keywords, and 0 for predicting none or all.",
        "Ask why": "Click a right, wrong or missed keyword, or press Space, to see here how the "
        "method arrived at it. The small photos are the most similar training photos.",
        "Find the mistakes": "Filter by ✗ wrong or ○ missed. Keywords shows how many training "
        "photos each word has, and Confusions which words are given in place of which.",
    },
}


class ViewHelp(QStackedWidget):
    def __init__(self) -> None:
        super().__init__()
        self._pages = {view: self._page(topics) for view, topics in _TOPICS.items()}
        for page in self._pages.values():
            self.addWidget(page)

    def show_for(self, view: str) -> None:
        self.setCurrentWidget(self._pages[view])

    def _page(self, topics: dict[str, str]) -> QWidget:
        paragraphs = (
            column(label(title, "section"), label(text, "muted", wrap=True), spacing=3)
            for title, text in topics.items()
        )
        more = button("What the Words Mean", "Every term, in plain words", self._open_guide)
        content = column(*paragraphs, row(more, STRETCH), STRETCH, margin=16, spacing=18)
        return scrolling(frame(content))

    def _open_guide(self) -> None:
        GuideDialog(self.window()).show()
