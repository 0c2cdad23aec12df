"""The `.gnnviz` file, described in docs/gnnviz-file.md."""

from dataclasses import replace
from pathlib import Path

from gnnviz.core.document import Document
from gnnviz.core.progress import SILENT, Progress
from gnnviz.core.run import Run
from gnnviz.formats.atomic import replacing
from gnnviz.formats.document_file.archive import read_archive, reading, write_archive
from gnnviz.formats.document_file.journal import (
    Bookmark,
    journal_token,
    read_growth,
    read_journal,
)

UNCLOSED = "The recording is not closed: its loop is still running, or was killed."


def save_document(document: Document, path: Path, progress: Progress = SILENT) -> None:
    with replacing(path) as scratch, scratch.open("wb") as stream:
        write_archive(stream, document, progress)


def load_document(path: Path, progress: Progress = SILENT) -> Document:
    """No run of the result is still `running`."""
    with reading(path) as stream:
        if journal_token(stream) is None:
            document, why = read_archive(stream, Document, progress), "Saved while training."
        else:
            document, why = read_journal(stream, progress)[0], UNCLOSED
    return replace(document, runs=tuple(at_rest(run, why) for run in document.runs))


def read_further(path: Path, run: Run, bookmark: Bookmark | None) -> tuple[Run, Bookmark | None]:
    """A recorded run as the file now has it, and where to go on; `None` once it is closed.

    Where the loop has been started again, the result is another run, with another id.
    """
    with reading(path) as stream:
        token = journal_token(stream)
        if token is None:
            runs = read_archive(stream, Document, SILENT).runs
            latest = next((other for other in reversed(runs) if other.recorded), run)
            return at_rest(latest, UNCLOSED), None
        if bookmark is not None and bookmark.token == token:
            run, bookmark = read_growth(stream, run, bookmark)
        else:
            document, bookmark = read_journal(stream)
            (run,) = document.runs
        is_open = run.outcome == "running" or run.explanation == UNCLOSED
        return run, bookmark if is_open else None


def at_rest(run: Run, why: str) -> Run:
    return replace(run, outcome="stopped", explanation=why) if run.outcome == "running" else run
