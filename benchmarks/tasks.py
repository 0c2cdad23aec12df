"""Regression and multi-label presets beside their baselines, and a GINE epoch against PyG's."""

import statistics
from functools import partial

import torch

import gnnviz
from benchmarks.harness import DATA, compare, peer_epoch_seconds, report
from benchmarks.models import epoch_seconds
from gnnviz.core.specs import SplitSpec
from gnnviz.jobs.training import trained
from gnnviz.tasks import task_of
from gnnviz.tasks.presets import preset_for

_ESOL = DATA / "molecules" / "delaney-processed.csv"
_MOLECULE_SPLIT = SplitSpec(method="fraction", train_fraction=0.8, val_fraction=0.1)
_CASES = {
    "ESOL": (_ESOL, [], _MOLECULE_SPLIT),
    "Chameleon": (DATA / "node_regression", [], SplitSpec()),
    "PPI": (
        DATA / "multilabel" / "node2vec_PPI.edgelist",
        [DATA / "multilabel" / "node2vec_PPI_labels.txt"],
        SplitSpec(),
    ),
    "BlogCatalog": (DATA / "multilabel" / "blogcatalog.mat", [], SplitSpec()),
    "Tox21": (DATA / "molecules" / "tox21.csv", [], _MOLECULE_SPLIT),
}


def run(quick: bool) -> None:
    time_molecules()
    for name in ["ESOL"] if quick else _CASES:
        score(name, 2 if quick else 5)


def score(name: str, seeds: int) -> None:
    source, nodes, split = _CASES[name]
    graph = gnnviz.load(source, nodes=nodes).graph
    spec = preset_for(graph).changed(split=split)
    results: dict[str, list[float]] = {}
    for seed in range(seeds):
        finished = trained(graph, spec.changed(seed=seed))
        task = task_of(finished)
        scores = {metric.title: finished.reported(metric.key("test")) for metric in task.metrics}
        for title, value in (scores | task.baselines()).items():
            results.setdefault(title, []).append(value)
    parts = [
        f"{title} {statistics.fmean(values):.5g} ± {statistics.stdev(values):.3g}"
        for title, values in results.items()
    ]
    report(f"{name}, {spec.model.kind}, {seeds} seeds", "; ".join(parts))


def time_molecules() -> None:
    """In one thread's CPU time. Only gnnviz's epoch also evaluates every molecule."""
    torch.set_num_threads(1)
    graph = gnnviz.load(_ESOL).graph
    spec = preset_for(graph).changed(split=_MOLECULE_SPLIT)
    script = partial(peer_epoch_seconds, "mol_gine.py")
    peers = {"peers/mol_gine.py": script}
    compare("ESOL GINE epoch", partial(epoch_seconds, graph, spec), peers, target=2)
