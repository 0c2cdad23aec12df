"""A built-in model's frames, computed again from the weights that its file kept."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import numpy as np

from gnnviz.core.arrays import Floats
from gnnviz.core.errors import UserError
from gnnviz.core.progress import Progress
from gnnviz.core.run import Frame, Run
from gnnviz.engine.rng import seeded
from gnnviz.engine.training.loops import loop_for
from gnnviz.engine.training.loops.base import Loop
from gnnviz.tasks import task_of

_TOLERANCE = 1e-3
"""As a share of a layer's largest value: far above what another machine's rounding changes."""


def recomputed(run: Run, frames: Sequence[Frame], progress: Progress) -> Iterator[Frame]:
    """The run's own last frame is whole, and shows whether the model still computes the same."""
    progress.report("Preparing the model")
    loop, stored = loop_for(task_of(run), run.spec), run.frames[-1]
    again = _embeddings(loop, run, stored)
    if len(again) != len(stored.embeddings) or not all(map(_agree, again, stored.embeddings)):
        raise UserError(
            f"This gnnviz computes other values for {run.name} than the one that saved it, so only "
            "its curves and its best and last epochs can be shown."
        )
    for index, frame in enumerate(frames):
        progress.report(f"Epoch {frame.epoch:,} of {run.last_epoch:,}", index / len(frames))
        embeddings = _embeddings(loop, run, frame)
        output = loop.output(embeddings) if frame.output is None else frame.output
        yield replace(frame, embeddings=embeddings, output=output)


def _embeddings(loop: Loop, run: Run, frame: Frame) -> tuple[Floats, ...]:
    loop.restore(frame.weights, {})
    with loop.computing(), seeded(run.spec.seed, frame.epoch, 1):
        return loop.evaluate()


def _agree(computed: Floats, stored: Floats) -> bool:
    slack = _TOLERANCE * float(np.abs(stored).max(initial=0))
    return computed.shape == stored.shape and np.allclose(computed, stored, rtol=0, atol=slack)
