"""The three ways in which the answers reach the model."""

from collections.abc import Iterator

import numpy as np

from gnnviz.core.arrays import NO_INDICES, Indices
from gnnviz.core.graph import Graph
from gnnviz.core.run import Run
from gnnviz.core.run.facts import HeldOutEdges, HeldOutInLoss, LabelInInput
from gnnviz.core.run.targets import PARTS
from gnnviz.core.wording import counted, listed
from gnnviz.diagnostics.finding import Finding, Retraining, Severity, ends_of, verb
from gnnviz.diagnostics.rules.wording import (
    at,
    finding_of,
    in_graph,
    makes_input,
    named,
    retraining,
)

_MORE_THAN_REPEATS = 0.25
"""A smaller share of held-out links among the messages comes from edges that are listed twice."""


def label_in_features(run: Run) -> Iterator[Finding]:
    for fact in run.health.of_kind(LabelInInput):
        if fact.is_noisy:
            headline = f"The label can almost be read from {_columns_text(fact)}"
            detail = "That was measured on the held-out items, and few real features come so close."
            advice = "If that was worked out from the label, leave it out of the features."
        elif fact.columns:
            headline = f"The label can be read from {_columns_text(fact)}"
            detail = "That holds for the held-out items too, so the model need only copy it."
            advice = f"Leave {verb(len(fact.columns), 'it', 'them')} out of the features."
        else:
            headline = f"The model reads the held-out labels{at(fact.place)}"
            detail = "Its output changes when only those labels do."
            advice = "Give it the training labels alone."
        yield finding_of(
            fact,
            "label-in-features",
            Severity.WARNING if fact.is_noisy else Severity.ERROR,
            headline,
            detail if fact.is_noisy else f"{detail} Its score says nothing about new data.",
            advice,
            retraining=_without_columns(run, fact),
            **in_graph(run.graph, fact.columns, fact.width, fact.names),
        )


def _columns_text(fact: LabelInInput) -> str:
    if fact.names:
        return f"the {verb(len(fact.names), 'feature', 'features')} {listed(fact.names)}"
    first, last, count = fact.columns[0], fact.columns[-1], len(fact.columns)
    if count > 2 and last - first + 1 == count:
        columns = f"columns {first} to {last}"
    else:
        columns = f"{verb(count, 'column', 'columns')} {listed(list(map(str, fact.columns)))}"
    return f"{columns} of the {fact.width:,} that enter {named(fact.layers, fact.place)}"


def _without_columns(run: Run, fact: LabelInInput) -> Retraining | None:
    """With no features named, training leaves out by itself whatever gives the label away."""
    kept = tuple(name for name in run.spec.model.features if not makes_input(name, fact.names))
    if kept == run.spec.model.features:
        return None
    return retraining(run, "Train without it", run.spec.with_model(features=kept))


def held_out_in_loss(run: Run) -> Iterator[Finding]:
    for fact in run.health.of_kind(HeldOutInLoss):
        part = PARTS.get(fact.part, "scored")
        kept = f" in `{fact.variable}`" if fact.variable else ""
        score = "its score on them" if fact.variable else f"the {part} score"
        yield finding_of(
            fact,
            "held-out-in-loss",
            # A last fit on training and validation together is a common practice.
            Severity.ERROR if fact.part == "test" else Severity.WARNING,
            f"The loss{at(fact.place)} is computed on "
            f"{_share(fact.count, fact.total, f'{part} {fact.noun}')}{kept}",
            f"The model learns their labels, so {score} is not held out.",
            _HOW_TO_HOLD_OUT.get(fact.noun, "Keep the parts of the split apart."),
            fact.nodes[fact.nodes < run.graph.num_nodes],
        )


_HOW_TO_HOLD_OUT = {
    "node": "Take the training rows alone: `out[train_mask]`, or `out[:batch_size]` of a sample.",
    "graph": "Train on a loader that holds none of them.",
    "link": "Score only the training links in the loss.",
}


def held_out_edges(run: Run) -> Iterator[Finding]:
    for fact in run.health.of_kind(HeldOutEdges):
        links = _share(fact.count, fact.total, f"{PARTS.get(fact.part, fact.part)} link")
        how = ", in reverse," if fact.are_reversed else ""
        when = "trains" if fact.in_training else "is scored"
        kept = f", and in `{fact.variable}` too" if fact.variable else ""
        is_leak = fact.count >= _MORE_THAN_REPEATS * fact.total
        rows = _rows_of(run.graph, fact)
        yield finding_of(
            fact,
            "held-out-edges",
            Severity.ERROR if is_leak else Severity.NOTE,
            f"Messages pass{how} along {links} while the model {when}{at(fact.place)}",
            f"They are among the edges that it is given{kept}. It can see the links that it is "
            "asked to predict.",
            _edge_advice(fact) if is_leak else "Merge repeated edges before splitting them.",
            ends_of(run.graph, rows),
            rows=rows,
        )


def _edge_advice(fact: HeldOutEdges) -> str:
    if not fact.are_reversed:
        return "Pass messages along the training edges alone."
    if fact.relation is not None and fact.relation[0] != fact.relation[2]:
        return "Hold out the reverse relation too, as `RandomLinkSplit(rev_edge_types=...)` does."
    return "Hold out both directions, as `RandomLinkSplit(is_undirected=True)` does."


def _rows_of(graph: Graph, fact: HeldOutEdges) -> Indices:
    senders, receivers = fact.pairs.T
    if fact.relation is not None and graph.type_column is not None:
        nodes = graph.schema.nodes_by_type
        sources, targets = (nodes.get(name, NO_INDICES) for name in fact.relation[::2])
        if senders.max(initial=0) >= len(sources) or receivers.max(initial=0) >= len(targets):
            return NO_INDICES
        senders, receivers = sources[senders], targets[receivers]
    count = graph.num_nodes
    return np.flatnonzero(np.isin(graph.src * count + graph.dst, senders * count + receivers))


def _share(count: int, total: int, noun: str) -> str:
    return f"{'all' if count == total else f'{count:,} of the'} {counted(total, noun)}"
