"""The file behind a `Recorder`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from gnnviz.core.document import Document
from gnnviz.core.errors import UserError
from gnnviz.core.run import Outcome, Run, RunUpdate, frame_stride
from gnnviz.formats.document_file import save_document
from gnnviz.formats.document_file.journal import JournalWriter, grown

_SETTLED_BY_FIRST_FRAME = ("layer_names", "labels", "class_names")


class RecordingFile:
    """Each update is appended at once. The file is written afresh when its run thins its frames."""

    def __init__(self, path: Path, document: Document, run: Run) -> None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UserError(f"Could not make {path.parent}: {error.strerror}.") from error
        self._path, self._layout, self._stride = path, run, 1
        self._document = replace(document, runs=(run,))
        self._updates: list[RunUpdate] = []
        self._journal = JournalWriter(path, self._document)

    def add(self, update: RunUpdate, layout: Run) -> None:
        """`layout` gives the layers and classes, which are known only from the first frame on."""
        stride = frame_stride(update.frames[-1]) if update.frames else self._stride
        if layout is not self._layout or stride != self._stride:
            self._layout, self._stride = layout, stride
            self._fold(**{name: getattr(layout, name) for name in _SETTLED_BY_FIRST_FRAME})
            self._journal = JournalWriter(self._path, self._document)
        self._journal.append(update)
        self._updates.append(update)

    def finish(self, outcome: Outcome, explanation: str) -> None:
        self._fold(outcome=outcome, explanation=explanation)
        save_document(self._document, self._path)

    def abandon(self) -> None:
        self._journal.close()

    def _fold(self, **changes: Any) -> None:
        """End the journal, and take its updates into the document."""
        self._journal.close()
        run = replace(grown(self._document.runs[0], self._updates), **changes)
        self._document, self._updates = replace(self._document, runs=(run,)), []
