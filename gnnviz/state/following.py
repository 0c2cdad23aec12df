"""Keeps a recorded run up to date while its file grows."""

from __future__ import annotations

import time
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, QTimer, Signal

from gnnviz.core.run import Run
from gnnviz.state.document import DocumentState
from gnnviz.state.tasks import InThread, Tasks

if TYPE_CHECKING:
    from gnnviz.formats.document_file.journal import Bookmark

_CHECK_MS = 300
_SILENT_SECONDS = 60.0
"""After so long without a new epoch a run is shown as stopped, until one comes."""


class Follower(QObject):
    """Polls, since a network drive tells of no changes. It ends when the file or run does."""

    restarted = Signal(Run)
    """The loop was started again, and this run of it has been added beside the earlier one."""

    def __init__(self, document: DocumentState, tasks: Tasks, path: Path, run_id: str) -> None:
        super().__init__(document)
        self._document, self._tasks, self._path, self._run_id = document, tasks, path, run_id
        self._bookmark: Bookmark | None = None
        self._seen: tuple[int, int, int] | None = None
        self._heard_at = time.monotonic()
        self._history = document.history
        """Each opening of a document has its own, so it tells when this one has gone."""
        self._timer = QTimer(self, singleShot=True, interval=_CHECK_MS)
        self._timer.timeout.connect(self._check)
        self._timer.start()

    @property
    def _run(self) -> Run | None:
        runs = self._document.document.runs if self._document.history is self._history else ()
        return next((run for run in runs if run.id == self._run_id), None)

    def _check(self) -> None:
        if (run := self._run) is None:
            self.deleteLater()
            return
        work = InThread(lambda _: self._read(run))
        # A file that is being copied over is unreadable for a moment; the next look succeeds.
        self._tasks.start(work, self._take, on_error=lambda _: self._take(None))

    def _read(self, run: Run) -> tuple[Run, Bookmark | None] | None:
        from gnnviz.formats.document_file import read_further

        status = self._path.stat()
        seen, self._seen = self._seen, (status.st_ino, status.st_size, status.st_mtime_ns)
        if seen == self._seen:
            return None
        age = time.time() - status.st_mtime if seen is None else 0.0
        self._heard_at = time.monotonic() - age
        return read_further(self._path, run, self._bookmark)

    def _take(self, news: tuple[Run, Bookmark | None] | None) -> None:
        if (shown := self._run) is None:
            self.deleteLater()
            return
        from gnnviz.formats.document_file import UNCLOSED, at_rest

        run, self._bookmark = news or (shown, self._bookmark)
        if time.monotonic() - self._heard_at > _SILENT_SECONDS:
            run = at_rest(run, UNCLOSED)
        runs = self._document.document.runs
        if run.id != shown.id:
            self._run_id = run.id
            earlier = at_rest(shown, "Its loop was started again.")
            run = replace(run, name=f"{run.name} (again)") if run.name == shown.name else run
            self._document.update(runs=(*(earlier if old is shown else old for old in runs), run))
            self.restarted.emit(run)
        elif run is not shown:
            self._document.take_recorded(replace(run, name=shown.name))
        if news is not None and self._bookmark is None:
            self.deleteLater()
        else:
            self._timer.start()
