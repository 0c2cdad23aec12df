"""Ten-fold accuracy of the presets on TU collections, beside the published figures."""

import itertools
import statistics

from benchmarks.harness import DATA, report
from gnnviz.core.presets import preset
from gnnviz.core.progress import SILENT
from gnnviz.core.specs import SplitSpec
from gnnviz.formats.options import ReadOptions
from gnnviz.formats.registry import read_source
from gnnviz.jobs.training import trained

_FOLDS = 10
_CASES = (
    # Data, model, seeds, published accuracy, the least that is acceptable.
    ("MUTAG", "graph2vec", 5, 0.832, 0.80),
    ("ENZYMES", "gin", 1, 0.596, 0.60),
)


def run(quick: bool) -> None:
    """A quick run takes two folds of one seed."""
    for name, kind, seeds, published, least in _CASES:
        graph = read_source(str(DATA / "tu" / name), ReadOptions(), SILENT).graph
        trials = list(itertools.product(range(seeds), range(_FOLDS)))[: 2 if quick else None]
        accuracies, seconds = [], 0.0
        for seed, fold in trials:
            split = SplitSpec(method="folds", folds=_FOLDS, fold=fold)
            finished = trained(graph, preset(kind, graph).changed(split=split, seed=seed))
            accuracies.append(finished.test_accuracy)
            seconds += finished.train_seconds
        mean = statistics.fmean(accuracies)
        report(
            f"{name}, {kind}, {len(trials)} test folds",
            f"{mean:.1%} ± {statistics.stdev(accuracies):.1%} in {seconds:.1f} s (published "
            f"{published:.1%}; at least {least:.0%}, {'met' if mean >= least else 'MISSED'})",
        )
