"""Answers Qt's questions about cells straight from the arrays."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QPersistentModelIndex, Qt, Signal

from gnnviz.core.arrays import Indices
from gnnviz.scene.table import TableColumn
from gnnviz.ui.widgets.text import plain_tooltip

Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole
_ROOT = QModelIndex()


class TableModel(QAbstractTableModel):
    """A line is a place in the table as it is sorted and filtered; a row is a node or an edge."""

    typed = Signal(QModelIndex, str)

    def __init__(self) -> None:
        super().__init__()
        self.columns: Sequence[TableColumn] = ()
        self.rows: Indices = np.arange(0)
        """The row on each line."""

    def show(self, columns: Sequence[TableColumn], rows: Indices) -> None:
        # Without a reset, an open editor, the current cell and the scrolling all stay.
        reshaped = (len(columns), len(rows)) != (len(self.columns), len(self.rows))
        if reshaped:
            self.beginResetModel()
        self.columns, self.rows = columns, rows
        if reshaped:
            self.endResetModel()

    def rowCount(self, parent: Index = _ROOT) -> int:
        return len(self.rows)

    def columnCount(self, parent: Index = _ROOT) -> int:
        return len(self.columns)

    def flags(self, index: Index) -> Qt.ItemFlag:
        if index.isValid() and self.columns[index.column()].editable:
            return Qt.ItemFlag.ItemIsEnabled | Qt.ItemFlag.ItemIsEditable
        return Qt.ItemFlag.ItemIsEnabled

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        if role not in (_Role.DisplayRole, _Role.EditRole, _Role.ToolTipRole):
            return None
        shown, row = self.columns[index.column()], int(self.rows[index.row()])
        if role == _Role.EditRole:
            return shown.text_at(row)
        brief = shown.brief_at(row)
        return plain_tooltip(brief) if role == _Role.ToolTipRole else brief

    def setData(self, index: Index, value: Any, role: int = _Role.EditRole) -> bool:
        if value != self.data(index, _Role.EditRole):
            self.typed.emit(index, value)
        return True

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole
    ) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return str(self.rows[section]) if role == _Role.DisplayRole else None
        if role == _Role.ToolTipRole:
            return plain_tooltip(self.columns[section].description)
        return self.columns[section].title if role == _Role.DisplayRole else None
