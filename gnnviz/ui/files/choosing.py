"""Asking which file to open, and wording what reading it brought up."""

from collections.abc import Sequence
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from gnnviz.formats.recognition import SUFFIXES, TABLE_SUFFIXES
from gnnviz.jobs.files import DOCUMENT_SUFFIX
from gnnviz.state.preferences import Preferences

GRAPHS = ("Graphs and gnnviz documents", (DOCUMENT_SUFFIX, *SUFFIXES))
NODE_TABLES = ("Tables", (*TABLE_SUFFIXES, ".content", ".gz", ".zip"))
_MOST_WARNINGS = 4


def choose_file(
    parent: QWidget, preferences: Preferences, title: str, kind: tuple[str, Sequence[str]]
) -> Path | None:
    name, suffixes = kind
    filters = f"{name} ({' '.join(f'*{suffix}' for suffix in suffixes)});;All files (*)"
    chosen, _ = QFileDialog.getOpenFileName(
        parent,
        title,
        str(preferences.last_folder),
        filters,
        options=QFileDialog.Option.HideNameFilterDetails,
    )
    return Path(chosen) if chosen else None


def summarised(warnings: Sequence[str]) -> str:
    shown, rest = list(warnings[:_MOST_WARNINGS]), len(warnings) - _MOST_WARNINGS
    if rest > 0:
        shown.append(f"And {rest:,} more, which `gnnviz info` lists.")
    return "\n".join(shown)
