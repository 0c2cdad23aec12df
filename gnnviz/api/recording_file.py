"""The file behind a `Recorder`."""

from contextlib import closing
from dataclasses import replace
from pathlib import Path
from typing import Any

from gnnviz.core.document import Document
from gnnviz.core.errors import UserError
from gnnviz.core.run import Outcome, Run, RunUpdate, frame_stride
from gnnviz.formats.document_file.journal import JournalWriter

_SETTLED_BY_FIRST_FRAME = ("layer_names", "labels", "class_names")


class RecordingFile:
    """Each update is appended at once. The file is written afresh when its run thins its frames."""

    def __init__(self, path: Path, document: Document, run: Run) -> None:
        try:
            path.parent.mkdir(parents=True, exist_ok=True)
        except OSError as error:
            raise UserError(f"Could not make {path.parent}: {error.strerror}.") from error
        self._path, self._document, self._layout, self._stride = path, document, run, 1
        self._seconds = 0.0
        self._journal = JournalWriter(path, replace(document, runs=(run,)))

    def add(self, update: RunUpdate, layout: Run) -> None:
        """`layout` gives the layers and classes, which are known only from the first frame on."""
        stride = frame_stride(update.frames[-1]) if update.frames else self._stride
        if layout is not self._layout or stride != self._stride:
            self._layout, self._stride = layout, stride
            self._rewrite(**{name: getattr(layout, name) for name in _SETTLED_BY_FIRST_FRAME})
        self._journal.append(update)
        self._seconds = update.train_seconds

    def finish(self, outcome: Outcome, explanation: str) -> None:
        with closing(self):
            if not self._journal.is_in_place:
                self._rewrite()
            ending = RunUpdate(
                outcome=outcome, explanation=explanation, train_seconds=self._seconds
            )
            self._journal.append(ending)
            self._journal.sync()

    def close(self) -> None:
        self._journal.close()

    def _rewrite(self, **changes: Any) -> None:
        run = replace(self._journal.run_so_far(), **changes)
        self._journal.close()
        self._journal = JournalWriter(self._path, replace(self._document, runs=(run,)))
