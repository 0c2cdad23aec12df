"""Asking where to save."""

import re
from collections.abc import Mapping
from pathlib import Path

from PySide6.QtWidgets import QFileDialog, QWidget

from gnnviz.state.preferences import Preferences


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
