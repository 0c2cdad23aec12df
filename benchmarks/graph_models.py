"""An epoch of every built-in model of graphs against the fastest PyG form of it.

The time is one thread's CPU time. Both sides evaluate every graph after each epoch. Only gnnviz
also reads out every layer, records a frame and monitors the run.
"""

from functools import partial

import torch

import gnnviz
from benchmarks.harness import DATA, compare
from benchmarks.models import epoch_seconds
from benchmarks.tuned_pyg_graphs import LAYERS, peers
from gnnviz.core.presets import models_for, preset
from gnnviz.core.specs import SplitSpec
from gnnviz.jobs.training import trained

_SOURCES = {
    "ENZYMES": DATA / "tu" / "ENZYMES",
    "ESOL": DATA / "molecules" / "delaney-processed.csv",
}
_SPLIT = SplitSpec(method="fraction", train_fraction=0.8, val_fraction=0.1)
_EPOCHS = 5


def run(quick: bool) -> None:
    torch.set_num_threads(1)
    for name, source in _SOURCES.items():
        graph = gnnviz.load(source).graph
        for kind in LAYERS:
            if kind not in models_for(graph):
                continue
            spec = preset(kind, graph).changed(epochs=_EPOCHS, split=_SPLIT)
            # More than the peer's, since the monitor reads mostly a run's first epochs.
            own = partial(epoch_seconds, graph, spec.changed(epochs=10 * _EPOCHS))
            others = peers(trained(graph, spec))
            compare(f"{kind} epoch, {name}", own, others, target=3, repeats=1 if quick else 3)
