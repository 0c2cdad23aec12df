"""How a document's large runs are stored: a few frames with the run, and the rest apart.

Opening reads only the few. Of the rest, a built-in model's hold little but their weights.
"""

import os
import weakref
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from gnnviz.core.document import Document
from gnnviz.core.errors import FileError
from gnnviz.core.presets import MODELS
from gnnviz.core.progress import Progress
from gnnviz.core.run import Frame, Run, UnreadFrames
from gnnviz.formats.document_file.archive import Archive, Part, worded_errors
from gnnviz.formats.document_file.checks import require
from gnnviz.tasks.links.pairs import are_triples

LARGE_RUN_BYTES = 4 * 2**20
"""A smaller run is quicker to read whole than to compute again."""


def divided(
    document: Document, keep_frames: int | None, progress: Progress
) -> tuple[Document, dict[str, Part]]:
    """The document with a few frames in each large run, and the parts that hold their others."""
    runs, parts = [], {}
    for number, run in enumerate(document.runs):
        frames = _every_frame(run, progress)
        shown = {run.frame_at(run.best_epoch), run.frames[-1]} if run.frames else set()
        if keep_frames is not None:
            frames = _evenly_spaced(frames, keep_frames, run.best_epoch)
            run = replace(run, optimiser_state={})
        elif (left_at := document.left_at) and left_at.run_id == run.id and run.frames:
            shown.add(run.frame_at(left_at.epoch))
        others = [frame for frame in frames if frame not in shown]
        is_large = run.unread is not None or sum(f.nbytes for f in frames) > LARGE_RUN_BYTES
        if is_large and others:
            if _follows_from_weights(run):
                others = [_without_what_follows(frame, run) for frame in others]
            parts[_folder(number)] = Part(tuple(others), [frame.epoch for frame in others])
            frames = [frame for frame in frames if frame in shown]
        runs.append(replace(run, frames=tuple(frames)))
    return replace(document, runs=tuple(runs)), parts


def with_unread_frames(
    document: Document, archive: Archive, path: Path, identity: object, progress: Progress
) -> Document:
    runs = list(document.runs)
    for number, run in enumerate(runs):
        if (epochs := archive.parts.get(_folder(number))) is None:
            continue
        require(run.frames and all(type(e) is int for e in epochs), "a run's frames are missing")
        allowed = {_shapes(run.frames[0])}
        if _is_built_in(run):
            allowed.add(_shapes(run.frames[0].weights_only()))
            allowed.add(_shapes(_without_what_follows(run.frames[0], run)))
        unread: UnreadFrames = _FramesInFile(
            path.absolute(), identity, number, tuple(epochs), allowed
        )
        if os.name == "nt":
            # There, nobody could replace or rename the file while it is open.
            unread = _FramesInMemory(unread.path, unread.read(progress))
        runs[number] = replace(run, unread=unread)
    return replace(document, runs=tuple(runs))


def identity_of(descriptor: int) -> object:
    """Differs between two files that have had one path."""
    status = os.fstat(descriptor)
    return status.st_ino, status.st_size, status.st_mtime_ns


class FramesGoneError(FileError):
    """The file has been written over in place, or was never whole."""


class _FramesInFile(UnreadFrames):
    """Holds the file open, so that moving, replacing or deleting it loses nothing."""

    def __init__(
        self,
        path: Path,
        identity: object,
        number: int,
        epochs: tuple[int, ...],
        allowed_shapes: set[object],
    ) -> None:
        self.path, self.epochs, self._identity, self._number = path, epochs, identity, number
        self._allowed_shapes = allowed_shapes
        self._archive: Archive | None = None
        try:
            stream = path.open("rb")
        except OSError:
            return
        weakref.finalize(self, stream.close)
        if identity_of(stream.fileno()) == identity:
            self._archive = Archive(stream)

    def __reduce__(self) -> tuple[Any, ...]:
        return _FramesInFile, (
            self.path,
            self._identity,
            self._number,
            self.epochs,
            self._allowed_shapes,
        )

    def read(self, progress: Progress) -> tuple[Frame, ...]:
        try:
            with worded_errors(self.path):
                if self._archive is None:
                    raise EOFError
                frames = self._archive.read(tuple[Frame, ...], progress, _folder(self._number))
                require(tuple(f.epoch for f in frames) == self.epochs, "a run lacks some frames")
                require(set(map(_shapes, frames)) <= self._allowed_shapes, "a frame is misshapen")
                return frames
        except FileError as error:
            if isinstance(error.__cause__, OSError):
                raise
            cause = "It is damaged, or has changed since it was opened, so some epochs are missing."
            raise FramesGoneError(self.path, cause) from error


class _FramesInMemory(UnreadFrames):
    def __init__(self, path: Path, frames: tuple[Frame, ...]) -> None:
        self.path, self.epochs, self._frames = path, tuple(f.epoch for f in frames), frames

    def read(self, progress: Progress) -> tuple[Frame, ...]:
        return self._frames


def _folder(run_number: int) -> str:
    return f"frames/{run_number}/"


def _shapes(frame: Frame) -> object:
    layers = tuple(layer.shape for layer in frame.embeddings)
    return layers, None if frame.output is None else frame.output.shape


def _is_built_in(run: Run) -> bool:
    """The user's own code may change, and runs only with their consent."""
    return not (run.recorded or run.spec.model.runs_user_code)


def _follows_from_weights(run: Run) -> bool:
    model = MODELS.get(run.spec.model.kind)
    return _is_built_in(run) and model is not None and model.embedding is None


def _without_what_follows(frame: Frame, run: Run) -> Frame:
    """Triples keep their ranks, which are small, and take a score for every node to find again."""
    pairs = run.targets.pairs
    has_ranks = pairs is not None and pairs.ndim == 2 and are_triples(pairs)
    return replace(frame, embeddings=()) if has_ranks else frame.weights_only()


def _every_frame(run: Run, progress: Progress) -> Sequence[Frame]:
    if run.unread is None:
        return run.frames
    try:
        return run.with_frames(run.unread.read(progress)).frames
    except FramesGoneError:
        # They are nowhere any more, and the rest of the user's work must still be saved.
        return run.frames


def _evenly_spaced(frames: Sequence[Frame], count: int, best_epoch: int) -> Sequence[Frame]:
    """That many, from the first to the last. The best takes the place of the one nearest to it."""
    if len(frames) <= count:
        return frames
    epochs = np.array([frame.epoch for frame in frames])
    best = max(int(np.searchsorted(epochs, best_epoch, "right")) - 1, 0)
    chosen = np.linspace(len(frames) - 1, 0, count).round().astype(int)
    if best not in chosen:
        # The last is needed to continue training, so it goes only where a single one is kept.
        spare = np.arange(1, count - 1) if count > 2 else np.array([count - 1])
        chosen[spare[np.abs(chosen[spare] - best).argmin()]] = best
    return [frames[index] for index in sorted(chosen)]
