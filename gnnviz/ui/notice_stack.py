"""Notices as cards that float over the centre, so that nothing moves when one appears."""

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QFrame, QLabel, QWidget

from gnnviz.core.errors import UserError
from gnnviz.state.navigation import Navigation
from gnnviz.state.notices import Notice, Notices
from gnnviz.ui.widgets.controls import button, icon_button
from gnnviz.ui.widgets.layout import row
from gnnviz.ui.widgets.style import LARGE, MEDIUM, SMALL, icon
from gnnviz.ui.widgets.text import Label

_LOOKS = {
    "error": ("alert-circle", "error"),
    "done": ("check-circle", "good"),
    "warning": ("alert", "warning"),
    "hint": ("lightbulb-on-outline", "accent"),
}
"""Icon and colour, the most urgent level first."""
_MOST_SHOWN = 2
_WIDEST = 680
_CONFIRMATION_MS = 4000


class NoticeCard(QFrame):
    def __init__(self, key: str, notice: Notice, notices: Notices, parent: QWidget) -> None:
        super().__init__(parent)
        self.setObjectName("card")
        self.key, self.notice, self._notices = key, notice, notices
        self.setProperty("level", notice.level)
        mark = QLabel(pixmap=icon(*_LOOKS[notice.level]).pixmap(16, 16))
        self.text = Label(notice.text, wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.remedy = button(notice.remedy, self._apply, role="link")
        self.dismiss = icon_button("close", "Dismiss", self._dismiss, size=14)
        layout = row(mark, self.text, self.remedy, self.dismiss)
        layout.setStretch(1, 1)
        layout.setContentsMargins(LARGE, SMALL, SMALL, SMALL)
        self.setLayout(layout)
        self.remedy.setVisible(notice.apply is not None)
        if notice.level == "done":
            QTimer.singleShot(_CONFIRMATION_MS, self, self._dismiss)

    def fit(self, widest: int) -> None:
        self.ensurePolished()
        unwrapped = self.text.fontMetrics().size(0, self.notice.text).width() + SMALL
        width = min(widest, self.sizeHint().width() - self.text.sizeHint().width() + unwrapped)
        self.resize(width, self.heightForWidth(width))

    def _dismiss(self) -> None:
        self._notices.dismiss(self.key)

    def _apply(self) -> None:
        try:
            if self.notice.apply is not None:
                self.notice.apply()
        except UserError as error:
            self._notices.report(error)


class NoticeStack(QObject):
    def __init__(self, over: QWidget, notices: Notices, navigation: Navigation) -> None:
        super().__init__(over)
        self._over, self._notices, self._navigation = over, notices, navigation
        self.cards: list[NoticeCard] = []
        notices.changed.connect(self._rebuild)
        navigation.mode_changed.connect(self._rebuild)
        over.installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize:
            self._place()
        return False

    def _rebuild(self) -> None:
        relevant = [
            (key, notice)
            for key, notice in self._notices.current.items()
            if notice.mode in (None, self._navigation.mode)
        ]
        relevant.sort(key=lambda entry: list(_LOOKS).index(entry[1].level))
        shown = relevant[:_MOST_SHOWN]
        if shown == [(card.key, card.notice) for card in self.cards]:
            return
        for card in self.cards:
            card.hide()
            card.deleteLater()
        self.cards = [NoticeCard(key, notice, self._notices, self._over) for key, notice in shown]
        self._place()

    def _place(self) -> None:
        top = MEDIUM
        for card in self.cards:
            card.fit(min(_WIDEST, self._over.width() - 2 * LARGE))
            card.move((self._over.width() - card.width()) // 2, top)
            card.show()
            card.raise_()
            top += card.height() + SMALL
