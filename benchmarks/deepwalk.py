"""DeepWalk on Cora: its accuracy, and its time beside DGL's stock loop and gensim's skip-gram.

All three are scored by the same probe after every epoch, outside the timed part. Each is timed
until it reaches the highest validation accuracy that all of them reach.
"""

import os
import statistics
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import torch
from gensim.models import Word2Vec
from torch.utils.data import DataLoader

from benchmarks.harness import DATA, report
from gnnviz.analysis.corpora import WalkCorpus
from gnnviz.analysis.probe import probe_logits
from gnnviz.core.arrays import Floats
from gnnviz.core.graph import Graph
from gnnviz.core.presets import preset
from gnnviz.core.progress import SILENT
from gnnviz.core.run.targets import Targets
from gnnviz.core.specs import TrainSpec
from gnnviz.engine.training.loops.embeddings import SkipGramLoop
from gnnviz.formats.options import ReadOptions
from gnnviz.formats.registry import read_source
from gnnviz.jobs.training import trained
from gnnviz.recording.adapters.dgl.building import dgl_graph
from gnnviz.recording.adapters.dgl.runtime import dglnn
from gnnviz.tasks import task_for

_PUBLISHED, _LEAST, _SPEED_TARGET = 0.672, 0.67, 2.0
_STOCK_EPOCHS = 5

Method = Callable[[Graph, TrainSpec], Iterator[Floats]]
"""Yields the embedding after each epoch."""


@dataclass(frozen=True)
class _Epoch:
    seconds: float
    """Since the start, set-up included."""
    val: float
    test: float


def run(quick: bool) -> None:
    graph = read_source(str(DATA / "planetoid"), ReadOptions(), SILENT).graph
    spec, seeds = preset("deepwalk", graph), range(2 if quick else 10)
    accuracies = [trained(graph, spec.changed(seed=seed)).test_accuracy for seed in seeds]
    mean = statistics.fmean(accuracies)
    report(
        f"Cora, deepwalk, {len(seeds)} seeds",
        f"{mean:.1%} ± {statistics.stdev(accuracies):.1%} (published {_PUBLISHED:.1%}; "
        f"at least {_LEAST:.0%}, {'met' if mean >= _LEAST else 'MISSED'})",
    )
    stock_spec = spec.changed(epochs=1 if quick else _STOCK_EPOCHS)
    _race(
        {
            "gnnviz": _course(_ours, graph, spec),
            "dgl.nn.DeepWalk": _course(_stock, graph, stock_spec),
            "gensim": _course(_gensim, graph, spec),
        }
    )


def _race(courses: dict[str, list[_Epoch]]) -> None:
    level = min(max(epoch.val for epoch in course) for course in courses.values())
    seconds = {}
    for name, course in courses.items():
        number, reached = next(item for item in enumerate(course, 1) if item[1].val >= level)
        seconds[name] = reached.seconds
        report(
            f"{name} to {level:.1%} on validation",
            f"{reached.seconds:.2f} s, epoch {number}, test {reached.test:.1%}; "
            f"{course[-1].seconds:.2f} s for all {len(course)} epochs",
        )
    stock, gensim = (seconds[name] / seconds["gnnviz"] for name in ("dgl.nn.DeepWalk", "gensim"))
    verdict = "met" if stock >= _SPEED_TARGET else "MISSED"
    report(
        "DeepWalk at equal accuracy",
        f"{stock:.1f}× the stock loop (target {_SPEED_TARGET:g}×, {verdict}); {gensim:.1f}× gensim",
    )


def _course(method: Method, graph: Graph, spec: TrainSpec) -> list[_Epoch]:
    targets, course, seconds = task_for(graph, spec).targets, [], 0.0
    started = time.perf_counter()
    for embedding in method(graph, spec):
        seconds += time.perf_counter() - started
        course.append(_Epoch(seconds, *_accuracies(embedding, targets)))
        started = time.perf_counter()
    return course


def _accuracies(embedding: Floats, targets: Targets) -> tuple[float, float]:
    split, labels = targets.split, targets.labels
    logits = probe_logits(embedding, split.train, labels[split.train], len(targets.names))
    right = logits.argmax(axis=1) == labels
    return right[split.val].mean(), right[split.test].mean()


def _ours(graph: Graph, spec: TrainSpec) -> Iterator[Floats]:
    loop = SkipGramLoop(task_for(graph.with_data(label=None), spec), spec)
    for epoch in range(1, spec.epochs + 1):
        loop.train_epoch(epoch, spec.learning_rate, lambda done: None)
        yield loop.evaluate()[0]


def _stock(graph: Graph, spec: TrainSpec) -> Iterator[Floats]:
    """The loop in DGL's documentation, with its defaults."""
    model = dglnn.DeepWalk(dgl_graph(graph.messages))
    nodes = torch.arange(graph.num_nodes)
    loader = DataLoader(nodes, batch_size=128, shuffle=True, collate_fn=model.sample)
    optimiser = torch.optim.SparseAdam(model.parameters(), lr=0.01)
    for _ in range(spec.epochs):
        for walks in loader:
            optimiser.zero_grad()
            model(walks).backward()
            optimiser.step()
        yield model.node_embed.weight.detach().numpy()


def _gensim(graph: Graph, spec: TrainSpec) -> Iterator[Floats]:
    """On gnnviz's walks with gnnviz's settings, and on every core."""
    corpus = WalkCorpus(graph, spec)
    model = Word2Vec(
        vector_size=spec.model.hidden,
        window=spec.skip_gram.window,
        negative=spec.skip_gram.negatives,
        alpha=spec.learning_rate,
        min_alpha=spec.learning_rate,
        sg=1,
        sample=0,
        min_count=0,
        shrink_windows=False,
        workers=os.cpu_count(),
    )
    model.build_vocab_from_freq(dict(enumerate(corpus.context_counts.tolist())))
    for epoch in range(1, spec.epochs + 1):
        walks = np.vstack(list(corpus.walks(epoch))).tolist()
        model.train(walks, total_examples=len(walks), epochs=1)
        yield model.wv[list(range(graph.num_nodes))]
