"""The table of nodes or edges, linked to the selection."""

from gnnviz.ui.widgets.table.view import DataTable

__all__ = ["DataTable"]
