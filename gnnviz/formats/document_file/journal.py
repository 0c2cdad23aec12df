"""A recording: a document, then an update for each epoch, and one that says how the run ended.

A zip keeps its directory at its end, so it cannot grow safely. A journal is a row of segments, each
after its length. A reader stops at one that is not all there, whether the writer is still busy or
was killed.
"""

import io
import os
import struct
import uuid
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import IO

import numpy as np

from gnnviz.core.document import Document
from gnnviz.core.progress import SILENT, Progress
from gnnviz.core.run import Run, RunUpdate
from gnnviz.formats.atomic import replacing
from gnnviz.formats.document_file.archive import read_archive, write_archive
from gnnviz.formats.document_file.checks import check
from gnnviz.formats.document_file.packet import packed, unpacked

_MAGIC = b"gnnviz recording"
_TOKEN_BYTES = 16
_LENGTH = struct.Struct("<Q")


@dataclass(frozen=True)
class Bookmark:
    token: bytes
    """Changes whenever the journal is written afresh."""
    offset: int


class JournalWriter:
    """Starts a journal of a document that has one run, in the place of whatever is at `path`."""

    def __init__(self, path: Path, document: Document) -> None:
        token = uuid.uuid4().bytes
        with replacing(path) as scratch, scratch.open("wb") as stream:
            stream.write(_MAGIC + token)
            head = io.BytesIO()
            write_archive(head, document, SILENT)
            stream.writelines(_segment([head.getbuffer()]))
        self._path, self._stream = path, path.open("a+b")
        self._head, self._updates_start = document.runs[0], Bookmark(token, self._stream.tell())

    @property
    def is_in_place(self) -> bool:
        """False once something else has replaced the file, or removed it."""
        own = os.fstat(self._stream.fileno())
        return self._path.exists() and os.path.samestat(own, self._path.stat())

    def run_so_far(self) -> Run:
        return read_growth(self._stream, self._head, self._updates_start)[0]

    def append(self, update: RunUpdate) -> None:
        """Once this returns, the update outlives the process."""
        self._stream.writelines(_segment(packed(update)))
        self._stream.flush()

    def sync(self) -> None:
        """Once this returns, the updates outlive a power cut."""
        os.fsync(self._stream.fileno())

    def close(self) -> None:
        # Only what `append` has already failed to write can be left to flush.
        with suppress(OSError):
            self._stream.close()


def journal_token(stream: IO[bytes]) -> bytes | None:
    """`None` where the file is not a journal."""
    stream.seek(0)
    return stream.read(_TOKEN_BYTES) if stream.read(len(_MAGIC)) == _MAGIC else None


def read_journal(stream: IO[bytes], progress: Progress = SILENT) -> tuple[Document, Bookmark]:
    token = journal_token(stream)
    head = next(_segments(stream), None)
    if token is None or head is None:
        raise EOFError
    document = read_archive(io.BytesIO(head), Document, progress)
    (run,) = document.runs
    run, bookmark = read_growth(stream, run, Bookmark(token, stream.tell()), progress)
    return replace(document, runs=(run,)), bookmark


def read_growth(
    stream: IO[bytes], run: Run, bookmark: Bookmark, progress: Progress = SILENT
) -> tuple[Run, Bookmark]:
    """The run with every whole update that follows the bookmark."""
    size = os.fstat(stream.fileno()).st_size
    offset, updates = stream.seek(bookmark.offset), []
    for segment in _segments(stream):
        progress.report("Reading the recording", offset / size)
        try:
            updates.append(unpacked(segment, RunUpdate))
        except EOFError:
            # After a power cut, a file can end in space that was never filled.
            if segment and stream.tell() < size:
                raise
            break
        offset = stream.tell()
    run = _grown(run, updates)
    check(run)
    return run, replace(bookmark, offset=offset)


def _segment(pieces: list[memoryview]) -> list[memoryview]:
    return [memoryview(_LENGTH.pack(sum(map(len, pieces)))), *pieces]


def _segments(stream: IO[bytes]) -> Iterator[bytes]:
    size = os.fstat(stream.fileno()).st_size
    while stream.tell() + _LENGTH.size <= size:
        (length,) = _LENGTH.unpack(stream.read(_LENGTH.size))
        if stream.tell() + length > size:
            return
        yield stream.read(length)


def _grown(run: Run, updates: Sequence[RunUpdate]) -> Run:
    """The same as taking the updates one by one, which would be quadratic."""
    if not updates:
        return run
    metrics = dict.fromkeys(name for update in updates for name in update.history)
    merged = replace(
        updates[-1],
        frames=tuple(frame for update in updates for frame in update.frames),
        history={
            name: np.concatenate([update.history.get(name, ()) for update in updates])
            for name in metrics
        },
        traces={epoch: trace for update in updates for epoch, trace in update.traces.items()},
    )
    return run.updated(merged)
