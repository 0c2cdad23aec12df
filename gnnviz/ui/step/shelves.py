"""The mailboxes: a shelf for each in-degree, a card for each node."""

from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QPainter, QResizeEvent

from gnnviz.core.arrays import Array
from gnnviz.core.wording import number_text
from gnnviz.render.step.heat import column_at
from gnnviz.render.step.shelves import ShelfPainter, remark_lines, strip_rect, title_width
from gnnviz.render.style import qcolour
from gnnviz.scene.step.shelves import GAP, TEXT_LINE, Card, Shelf, Shelves
from gnnviz.scene.step.timeline import Phase
from gnnviz.scene.step.view import RoundView
from gnnviz.state.picture import Picture
from gnnviz.state.stepper import Stepper
from gnnviz.ui.step.scrolling import ScrollingPicture
from gnnviz.ui.widgets.kept_image import KeptImage

_GROWTHS = (1.6, 1.45, 1.3, 1.2, 1.1, 1.0)
_NARROWEST = 200


class ShelvesView(ScrollingPicture):
    def __init__(self, stepper: Stepper, picture: Picture) -> None:
        super().__init__("Mailboxes")
        self._stepper, self._picture = stepper, picture
        self.shelves: Shelves | None = None
        self._numbers = False
        self._kept: dict[int, KeptImage] = {}
        self._opened: frozenset[int] = frozenset()
        stepper.view_changed.connect(self._show_focus)
        stepper.focus_changed.connect(self._show_focus)
        stepper.stop_changed.connect(self._show_batch)
        for signal in (stepper.moved, stepper.selection.hover_changed):
            signal.connect(self.redraw)
        for signal in (stepper.source.rows_arrived, picture.changed):
            signal.connect(self._repaint_cards)

    def show_numbers(self, shown: bool) -> None:
        self._numbers = shown
        self._show_focus()

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._show_focus()

    def arrange(self) -> float:
        """As large as still shows every shelf at once."""
        self.shelves, self._kept = None, {}
        if (view := self._stepper.round_view) is None:
            return 0
        height = self._arrange_at(_GROWTHS[-1], view)
        # Many shelves take a while to arrange, and fit at no size.
        if height > self.visible.height():
            return height
        for growth in _GROWTHS:
            height = self._arrange_at(growth, view)
            if height <= self.visible.height() and self.visible.width() >= _NARROWEST:
                break
        return height

    def _arrange_at(self, growth: float, view: RoundView) -> float:
        self.growth = growth
        self.shelves = Shelves(
            view,
            self.visible.width(),
            title_width,
            numbers=self._numbers,
            opened=self._opened,
            focus=self._stepper.focus,
        )
        return self.shelves.height + TEXT_LINE * len(remark_lines(self.shelves)) + GAP

    def paint(self, painter: QPainter, top: float, bottom: float) -> None:
        if self.shelves is None or (story := self._stepper.story) is None:
            return
        stepper, scene = self._stepper, self._picture.scene
        edge, node = stepper.selection.hovered_edge, stepper.selection.hovered_node
        # An undirected edge on the canvas carries a message each way.
        both_ways = not scene.directed and not self.underMouse()
        edges: tuple[tuple[int, int], ...] = ()
        if edge is not None:
            edges = (edge, edge[::-1]) if both_ways else (edge,)
        shelves = ShelfPainter(
            self.shelves,
            stepper.instant,
            scene.theme,
            scene.fills,
            stepper.focus,
            node,
            edges,
            interactive=True,
            column_names=story.column_names(self.shelves.view),
        )
        shelves.paint_headers(painter, top, bottom)
        # Most cards stand still in most frames.
        cards = shelves.cards(top, bottom)
        self._kept = {card.row: self._kept.get(card.row) or KeptImage() for card in cards}
        for card in cards:
            area = shelves.rect_of(card).adjusted(-2, -2, 2, 2)
            paint = partial(shelves.paint_card, card=card)
            self._kept[card.row].draw(painter, area, shelves.look_of(card), paint)
        if top:
            painter.fillRect(QRectF(0, top, self.width(), 1), qcolour(scene.theme.border))

    def hover(self, point: QPointF | None) -> bool:
        card = None if point is None else self._card_at(point)
        if point is None or card is None:
            self._stepper.hover_edge(None)
            return point is not None and self._foldable_at(point) is not None
        self._stepper.hover_edge(self._edge_at(card, point))
        return True

    def click(self, point: QPointF) -> None:
        if card := self._card_at(point):
            self._stepper.choose_row(card.row)
        elif shelf := self._foldable_at(point):
            self._opened ^= {shelf.bucket.degree}
            self.rearrange()

    def tip_at(self, point: QPointF) -> str:
        if self.shelves is None:
            return ""
        shelves, view = self.shelves, self.shelves.view
        if (card := self._card_at(point)) is None:
            shelf = shelves.header_at(point.x(), point.y())
            return (
                f"{view.shelf_title(shelf.bucket)}\nShapes are (nodes, messages, width)."
                if shelf
                else ""
            )
        name, edge = view.receiver_name(card.row), self._edge_at(card, point)
        if edge is not None:
            sender = view.sender_name(int(view.wiring.edges.src[edge]))
            values = view.mail(np.array([edge]))[0]
            return f"{sender} → {name}, edge {edge}\n{self._cell_text(card, point, values)}"
        results = (("reduced", view.round.reduced), ("updated", view.round.result))
        for place, (word, tensor) in enumerate(results[: shelves.result_rows]):
            if 0 <= point.y() - shelves.result_top(card, place) < shelves.strip_pitch:
                values = view.vectors(tensor, [card.row])[0]
                return f"{name}, {word}\n{self._cell_text(card, point, values)}"
        return f"{name}\nClick for its arithmetic"

    def _repaint_cards(self) -> None:
        self._kept = {}
        self.redraw()

    def _cell_text(self, card: Card, point: QPointF, values: Array) -> str:
        assert self.shelves is not None
        column = column_at(strip_rect(self.shelves, card, 0), point.x(), values)
        return f"column {column}: {number_text(values[column], 6)}"

    def _card_at(self, point: QPointF) -> Card | None:
        return self.shelves.card_at(point.x(), point.y()) if self.shelves else None

    def _edge_at(self, card: Card, point: QPointF) -> int | None:
        assert self.shelves is not None
        place = int((point.y() - self.shelves.strip_top(card, 0)) // self.shelves.strip_pitch)
        mailbox = self.shelves.view.wiring.mailbox(card.row)
        return int(mailbox[place]) if 0 <= place < card.shelf.strips else None

    def _foldable_at(self, point: QPointF) -> Shelf | None:
        return self.shelves.link_at(point.x(), point.y()) if self.shelves else None

    def _show_focus(self) -> None:
        self.rearrange()
        focus = self._stepper.focus
        if self.shelves and focus is not None and (card := self.shelves.card_of(focus)):
            header = self.shelves.header_height
            self.reveal(QRectF(0, card.top - header, 1, header + card.shelf.card_height + GAP))

    def _show_batch(self) -> None:
        """Follows Reduce down the shelves, unless the user is watching one node."""
        stop = self._stepper.instant.stop
        if self.shelves is None or self._stepper.focus is not None:
            return
        if stop.phase in (Phase.MESSAGE, Phase.UPDATE):
            self.verticalScrollBar().setValue(0)
        for shelf in self.shelves.shelves if stop.phase == Phase.REDUCE else ():
            if shelf.batch == stop.batch:
                self.reveal(QRectF(0, shelf.top, 1, shelf.bottom - shelf.top))
