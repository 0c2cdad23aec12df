"""Asking which file to open, and where to save."""

import re
from collections.abc import Mapping, Sequence
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from gnnviz.state.preferences import Preferences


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


def choose_save_path(
    parent: QWidget, preferences: Preferences, title: str, name: str, kinds: Mapping[str, str]
) -> Path | None:
    """`kinds` maps suffixes, such as `.png`, to their names; the first is the default."""
    suffix_of = {f"{kind} (*{suffix})": suffix for suffix, kind in kinds.items()}
    dialog = QFileDialog(parent, title, str(preferences.last_folder))
    dialog.setAcceptMode(QFileDialog.AcceptMode.AcceptSave)
    dialog.setNameFilters(list(suffix_of))
    # The dialog adds the suffix itself, so that it asks before replacing the file really written.
    dialog.setDefaultSuffix(next(iter(kinds)))
    dialog.filterSelected.connect(lambda chosen: dialog.setDefaultSuffix(suffix_of[chosen]))
    dialog.selectFile(re.sub(r'[\\/:*?"<>|.]', "-", name) + next(iter(kinds)))
    accepted = dialog.exec()
    dialog.deleteLater()
    return Path(dialog.selectedFiles()[0]) if accepted else None
