"""Small runs with chosen numbers, which need no training."""

import uuid

import numpy as np

from gnnviz.core.arrays import NO_INDICES, texts
from gnnviz.core.run import Frame, Run, Split
from gnnviz.core.specs import TrainSpec


def made_run(graph, labels, logits_by_epoch, *, train=(0,), classes="ab", **fields):
    frames = tuple(Frame(epoch, (np.float32(logits),)) for epoch, logits in logits_by_epoch.items())
    test = np.setdiff1d(np.flatnonzero(np.array(labels) >= 0), train)
    defaults = {
        "name": "GraphConv",
        "spec": TrainSpec(),
        "history": {"loss": np.linspace(1, 0.1, frames[-1].epoch + 1)},
        "outcome": "finished",
    }
    return Run(
        uuid.uuid4().hex,
        graph=graph,
        split=Split(np.array(train), NO_INDICES, test),
        labels=np.array(labels),
        class_names=texts(classes),
        layer_names=("Output",),
        frames=frames,
        **{**defaults, **fields},
    )
