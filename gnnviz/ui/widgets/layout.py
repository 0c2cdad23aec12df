"""Rows, columns, and the side panels with their sections."""

from typing import TypeVar

from PySide6.QtCore import Qt
from PySide6.QtWidgets import (
    QBoxLayout,
    QFormLayout,
    QFrame,
    QHBoxLayout,
    QLayout,
    QPushButton,
    QScrollArea,
    QVBoxLayout,
    QWidget,
)

from gnnviz.ui.widgets.icons import set_icon
from gnnviz.ui.widgets.properties import configured
from gnnviz.ui.widgets.style import HUGE, LARGE, MEDIUM

STRETCH = None
"""Among the items of `row` or `column`: the space that is left over."""

Item = QWidget | QLayout | None
Box = TypeVar("Box", bound=QBoxLayout)


def row(*items: Item, spacing: int = MEDIUM, margin: int = 0) -> QHBoxLayout:
    return _filled(QHBoxLayout(), items, spacing, margin)


def column(*items: Item, spacing: int = MEDIUM, margin: int = 0) -> QVBoxLayout:
    return _filled(QVBoxLayout(), items, spacing, margin)


def form(*rows: tuple[str, QWidget | QLayout]) -> QFormLayout:
    """Labelled controls."""
    layout = QFormLayout()
    layout.setContentsMargins(0, 0, 0, 0)
    layout.setSpacing(MEDIUM)
    layout.setFieldGrowthPolicy(QFormLayout.FieldGrowthPolicy.AllNonFixedFieldsGrow)
    for title, control in rows:
        layout.addRow(title, control)
        if isinstance(control, QWidget) and not control.accessibleName():
            control.setAccessibleName(title)
    return layout


def framed(layout: QLayout, name: str = "") -> QFrame:
    """A widget around a layout; the stylesheet knows `card` and `modeHeader`."""
    frame = configured(QFrame(), objectName=name)
    frame.setLayout(layout)
    return frame


def _filled(box: Box, items: tuple[Item, ...], spacing: int, margin: int) -> Box:
    box.setSpacing(spacing)
    box.setContentsMargins(margin, margin, margin, margin)
    for item in items:
        if item is None:
            box.addStretch(1)
        elif isinstance(item, QLayout):
            box.addLayout(item)
        else:
            box.addWidget(item)
    return box


class Section(QWidget):
    """A titled group that folds away."""

    def __init__(self, title: str, *items: Item, folded: bool = False) -> None:
        super().__init__()
        self.heading = configured(
            QPushButton(title), checkable=True, checked=not folded, role="section"
        )
        self.heading.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.body = column(*items)
        self._content = framed(self.body)
        self.setLayout(column(self.heading, self._content))
        self.heading.toggled.connect(self._show_content)
        self._show_content(not folded)

    def _show_content(self, shown: bool) -> None:
        self._content.setVisible(shown)
        set_icon(self.heading, "chevron-down" if shown else "chevron-right", "muted")


class SidePanel(QScrollArea):
    """A column of sections that scrolls up and down only."""

    def __init__(self, *items: Item) -> None:
        super().__init__()
        self.setObjectName("sidePanel")
        self.setWidgetResizable(True)
        self.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        body = framed(column(*items, STRETCH, spacing=HUGE, margin=LARGE), "sidePanelBody")
        body.setMinimumWidth(1)  # Squeeze wide content rather than cut it off.
        self.setWidget(body)
