"""Paints a lineage: a row of bases for each rank, joined to their parents."""

from PySide6.QtCore import QEvent, QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPainterPath,
    QPaintEvent,
    QPen,
)
from PySide6.QtWidgets import QToolTip, QWidget

from nmfexplorer.evaluation.lineage import Generation, Node, ancestors, child_nodes, descendants
from nmfexplorer.gui.kit.grid import draw_card, draw_text
from nmfexplorer.gui.kit.pictures import draw_picture, segment_picture
from nmfexplorer.gui.kit.theme import colours
from nmfexplorer.gui.kit.widgets import tooltip
from nmfexplorer.gui.state.session import QtSession
from nmfexplorer.session.bases.rank_advice import Lineage

_GUTTER = 64
_MARGIN = 8
_LARGEST_TILE = 56
_SMALLEST_PICTURE = 8
_ANCESTRY_TILE = 76
_CAPTION = 20


class Tree(QWidget):
    selected = Signal()
    opened = Signal()

    def __init__(self, session: QtSession) -> None:
        super().__init__()
        self._session = session
        self.lineage: Lineage | None = None
        self.generations: tuple[Generation, ...] = ()
        self.node = Node(0, 0)
        self.setMinimumHeight(240)
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setAccessibleName("Lineage of the bases")
        session.pictures.arrived.connect(self.update)

    @property
    def rank(self) -> int:
        """The rank of the selected basis."""
        return self.generations[self.node.generation].rank

    def show_lineage(self, lineage: Lineage) -> None:
        if lineage is not self.lineage:
            self.lineage, self.generations = lineage, lineage.generations
            ranks = [generation.rank for generation in self.generations]
            self.node = Node(ranks.index(lineage.around.bases.rank), 0)
        self.update()

    def number_of(self, node: Node) -> int | None:
        """Return the number on a basis's card, if it is of the fit that the Bases view shows."""
        tracker, lineage = self._session.bases.tracker, self.lineage
        if not (tracker and lineage and lineage.around is tracker.discovery):
            return None
        is_own = self.generations[node.generation].rank == len(tracker.numbers)
        return tracker.numbers[node.basis] if is_own else None

    def area_of(self, node: Node) -> QRectF:
        generation = self.generations[node.generation]
        across = (self.width() - _GUTTER - _MARGIN) / generation.rank
        down = (self.height() - _MARGIN) / len(self.generations)
        side = min(across * 0.92, down * 0.68, _LARGEST_TILE)
        area = QRectF(0, 0, side, side)
        x = _GUTTER + across * (generation.order.index(node.basis) + 0.5)
        area.moveCenter(QPointF(x, _MARGIN / 2 + down * (node.generation + 0.5)))
        return area

    def draw_node(self, painter: QPainter, area: QRectF, node: Node) -> None:
        assert self.lineage is not None
        session, segment = self._session, self.lineage.top_segments[node.generation][node.basis]
        if segment is None or area.width() < _SMALLEST_PICTURE:
            painter.setPen(Qt.PenStyle.NoPen)
            painter.setBrush(QColor(colours().muted))
            painter.drawRoundedRect(area, 4, 4)
        else:
            picture = segment_picture(session.pictures, session.photos, segment, _ANCESTRY_TILE)
            draw_picture(painter, area, picture)
        if node == self.node:
            painter.setPen(QPen(QColor(colours().accent), 2.5))
            painter.setBrush(Qt.BrushStyle.NoBrush)
            painter.drawRoundedRect(area.adjusted(-1, -1, 1, 1), 5, 5)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            draw_card(painter, QRectF(self.rect()), self.hasFocus())
            self.paint_tree(painter, QRectF(self.rect()))

    def paint_tree(self, painter: QPainter, place: QRectF) -> None:
        """Paint the tree in `place`, which is as large as the widget."""
        if self.lineage is None:
            return
        painter.translate(place.topLeft())
        areas = {node: self.area_of(node) for node in self._nodes()}
        kin = {*ancestors(self.generations, self.node), *descendants(self.generations, self.node)}
        for node, area in areas.items():
            for number, child in enumerate(child_nodes(self.generations, node)):
                related = child in kin or child == self.node
                _draw_link(painter, area, areas[child], split=number > 0, related=related)
        for node, area in areas.items():
            self.draw_node(painter, area, node)
        for number, generation in enumerate(self.generations):
            middle = areas[Node(number, 0)].center().y()
            own = generation.rank == self.lineage.around.bases.rank
            ink = colours().text if own else colours().muted
            title = QRectF(_MARGIN, middle - _CAPTION / 2, _GUTTER, _CAPTION)
            draw_text(painter, title, f"r = {generation.rank}", ink, bold=own)

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent) and (node := self._node_at(QPointF(event.pos()))):
            QToolTip.showText(event.globalPos(), tooltip(self._describe(node)), self)
            return True
        return super().event(event)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if node := self._node_at(event.position()):
            self._select(node)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self._node_at(event.position()):
            self.opened.emit()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        number, order = self.node.generation, self.generations[self.node.generation].order
        place = order.index(self.node.basis)
        moves: dict[int, list[Node]] = {
            Qt.Key.Key_Left: [Node(number, basis) for basis in reversed(order[:place])],
            Qt.Key.Key_Right: [Node(number, basis) for basis in order[place + 1 :]],
            Qt.Key.Key_Up: ancestors(self.generations, self.node)[::-1],
            Qt.Key.Key_Down: child_nodes(self.generations, self.node),
        }
        if ahead := moves.get(event.key()):
            self._select(ahead[0])
        elif event.key() in (Qt.Key.Key_Return, Qt.Key.Key_Enter):
            self.opened.emit()
        else:
            super().keyPressEvent(event)

    def _nodes(self) -> list[Node]:
        numbered = enumerate(self.generations)
        return [Node(number, basis) for number, each in numbered for basis in each.order]

    def _node_at(self, point: QPointF) -> Node | None:
        return next((node for node in self._nodes() if self.area_of(node).contains(point)), None)

    def _select(self, node: Node) -> None:
        self.node = node
        self.setAccessibleDescription(self._describe(node))
        self.selected.emit()

    def _describe(self, node: Node) -> str:
        generation = self.generations[node.generation]
        number = self.number_of(node)
        text = (
            f"{f'Basis {number}' if number else 'A basis'} at r = {generation.rank}: "
            f"{generation.shares[node.basis]:.1%} of the weight"
        )
        if generation.parents[node.basis] is None:
            return text
        return f"{text}, {generation.cosines[node.basis]:.0%} like its parent"


class Ancestry(QWidget):
    """The selected basis at a readable size, between its ancestors and its children."""

    def __init__(self, session: QtSession, tree: Tree) -> None:
        super().__init__()
        self._tree = tree
        self.setFixedHeight(_ANCESTRY_TILE + _CAPTION + 2 * _MARGIN)
        session.pictures.arrived.connect(self.update)

    def paintEvent(self, event: QPaintEvent) -> None:
        generations, chosen = self._tree.generations, self._tree.node
        if not generations:
            return
        line = [*ancestors(generations, chosen), chosen, *child_nodes(generations, chosen)]
        pitch = min(_ANCESTRY_TILE + _CAPTION, (self.width() - 2 * _MARGIN) / len(line))
        side = pitch - _CAPTION
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            for place, node in enumerate(line):
                area = QRectF(_MARGIN + place * pitch, _MARGIN, side, side)
                self._tree.draw_node(painter, area, node)
                caption = QRectF(area.x(), area.bottom() + 2, pitch, _CAPTION)
                number, rank = self._tree.number_of(node), generations[node.generation].rank
                text = f"Basis {number}" if number else f"r = {rank}"
                draw_text(painter, caption, text, colours().muted)
                if place:
                    sign = "+" if line[place - 1].generation == node.generation else "→"
                    gap = QRectF(area.x() - _CAPTION + 4, area.y(), _CAPTION, side)
                    draw_text(painter, gap, sign, colours().muted)


def _draw_link(painter: QPainter, above: QRectF, below: QRectF, split: bool, related: bool) -> None:
    start, end = (
        QPointF(above.center().x(), above.bottom()),
        QPointF(below.center().x(), below.top()),
    )
    bend = QPointF(0, (end.y() - start.y()) / 2)
    path = QPainterPath(start)
    path.cubicTo(start + bend, end - bend, end)
    ink = QColor(colours().accent if related else colours().muted)
    style = Qt.PenStyle.DashLine if split else Qt.PenStyle.SolidLine
    painter.strokePath(path, QPen(ink, 2.2 if related else 0.9, style))
