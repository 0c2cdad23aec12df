"""The file behind a `Recorder`."""

from dataclasses import replace
from pathlib import Path
from typing import Any

from gnnviz.core.document import Document
from gnnviz.core.errors import UserError
from gnnviz.core.run import Outcome, Run, RunUpdate, frame_stride
from gnnviz.formats.document_file import save_document
from gnnviz.formats.document_file.journal import JournalWriter

_SETTLED_BY_FIRST_FRAME = ("layer_names", "labels", "class_names")


class RecordingFile:
    """Frames go straight to disk. The file is rewritten when its run thins them out."""

    def __init__(self, path: Path, document: Document, run: Run) -> None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UserError(f"Could not make {path.parent}: {error.strerror}.") from error
        self._path, self._layout, self._stride = path, run, 1
        self._journal = JournalWriter(path, replace(document, runs=(run,)))

    def add(self, update: RunUpdate, layout: Run) -> None:
        """`layout` gives the layers and classes, which are known only from the first frame on."""
        stride = frame_stride(update.frames[-1]) if update.frames else self._stride
        if layout is not self._layout or stride != self._stride:
            self._layout, self._stride = layout, stride
            settled = {name: getattr(layout, name) for name in _SETTLED_BY_FIRST_FRAME}
            document = self._written(**settled)
            self._journal.close()
            self._journal = JournalWriter(self._path, document)
        self._journal.append(update)

    def finish(self, outcome: Outcome, explanation: str) -> None:
        try:
            document = self._written(outcome=outcome, explanation=explanation)
        finally:
            self._journal.close()
        save_document(document, self._path)

    def abandon(self) -> None:
        self._journal.close()

    def _written(self, **changes: Any) -> Document:
        document = self._journal.read_back()
        return replace(document, runs=(replace(document.runs[0], **changes),))
