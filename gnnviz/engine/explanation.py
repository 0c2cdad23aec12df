"""Finds what moved a prediction: gradients draw up a shortlist, and real removals measure it."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import torch
from torch import Tensor

from gnnviz.core.arrays import Array, Floats, Indices
from gnnviz.core.graph import Graph
from gnnviz.core.graph.edges import Edges, joining
from gnnviz.core.graph.edits.edges import remove_edges
from gnnviz.core.progress import Progress
from gnnviz.core.run import Run
from gnnviz.core.run.effects import drop_between, most_promising_edges, ranked
from gnnviz.core.run.explanation import EdgeEffect, Explanation, FeatureEffect, RelationEffect
from gnnviz.core.run.relations import RelationGroup, relation_groups
from gnnviz.core.specs.features import feature_names
from gnnviz.engine.network import Network, restore_network
from gnnviz.engine.scaling import Matrix
from gnnviz.engine.sparse import Rows, SideBySide, SparseMatrix
from gnnviz.engine.typed_features import MEAN_HOPS
from gnnviz.tasks import task_of

_FEWEST_EDGE_TRIALS, _MOST_EDGE_TRIALS = 8, 100
_MESSAGES_IN_ALL_TRIALS = 2_000_000
_FEATURE_TRIALS = 12


def without_edge(graph: Graph, src: int, dst: int) -> Graph:
    """The graph without the rows that carry messages from `src` to `dst`."""
    gone = joining(graph.src, graph.dst, src, dst, both_ways=not graph.directed)
    return remove_edges(graph, np.flatnonzero(gone))


class Question:
    """What is explained: one node's prediction, unless a subclass says otherwise."""

    def __init__(self, run: Run, *nodes: int) -> None:
        self.run, self.task, self.nodes = run, task_of(run), np.array(nodes)

    def reading(self, rows: Floats) -> Floats:
        """From the model's output for `nodes`."""
        return self.task.interpret(rows[0])

    def direction(self, rows: Floats) -> Floats:
        """The way in which those rows would move to strengthen the prediction."""
        direction = np.zeros_like(rows)
        direction[0, self.reading(rows).argmax()] = 1
        return direction - 1 / rows.shape[1] if self.task.outputs_compete else direction


def explain(run: Run, node: int, progress: Progress) -> Explanation:
    progress.report("Explaining the prediction")
    return try_removals(ReceptiveField(Question(run, node)), progress)


def try_removals(field: "ReceptiveField", progress: Progress) -> Explanation:
    by_node, by_feature = field.saliency()
    pairs = field.edges_by_promise(by_node)
    affordable = _MESSAGES_IN_ALL_TRIALS // max(len(field.network.graph.messages), 1)
    trials = np.clip(affordable, _FEWEST_EDGE_TRIALS, _MOST_EDGE_TRIALS)
    tried = pairs[:trials]
    edges, features, relations = [], [], []
    for group in field.relations_by_nearness()[:trials]:
        progress.report("Trying relations")
        relations.append(field.relation_effect(group))
    for number, (src, dst) in enumerate(tried):
        progress.report("Trying edges", number / len(tried))
        edges.append(field.edge_effect(src, dst))
    names = field.network.encoder.column_names()
    for column in np.argsort(-by_feature)[:_FEATURE_TRIALS].tolist():
        progress.report("Trying features")
        features.append(field.feature_effect(column, names[column]))
    node, epoch = int(field.question.nodes[0]), field.question.run.frames[-1].epoch
    return Explanation(
        node, epoch, field.original, ranked(edges), ranked(features), ranked(relations)
    )


def gradient_times_input(x: Rows, total_of: Callable[[Rows], Tensor]) -> Matrix:
    """Sparse where `x` is."""
    x = x.joined() if isinstance(x, SideBySide) else x
    values = (x.values if isinstance(x, SparseMatrix) else x).detach().requires_grad_()
    traced = x.with_values(values) if isinstance(x, SparseMatrix) else values
    (gradient,) = torch.autograd.grad(total_of(traced), values, materialize_grads=True)
    shares = (gradient * values).detach()
    return x.with_values(shares).to_scipy() if isinstance(x, SparseMatrix) else shares.numpy()


def _deciding_nodes(network: Network, asked: Indices) -> Indices:
    """Those on which the model gives the `asked` nodes what it does on the whole graph."""
    graph = network.graph
    if network.depth is None:
        return np.arange(graph.num_nodes)
    # The listed rows will do, which spares a large graph the sort behind its message edges.
    rows = Edges(graph.src, graph.dst, graph.num_nodes)
    heard = np.zeros(graph.num_nodes, dtype=bool)
    heard[asked] = True
    for _ in range(network.depth):
        heard = rows.with_senders(heard) if graph.directed else rows.with_neighbours(heard)
    # Their neighbours keep their degrees right.
    deciding = rows.with_neighbours(heard)
    if names := network.encoder.averaged_types:
        is_averaged = np.array([each.name in names for each in graph.schema.types])
        featureless = is_averaged[graph.schema.type_of]
        for _ in range(MEAN_HOPS):
            heard = rows.with_neighbours(heard & featureless)
        deciding |= heard
    return np.flatnonzero(deciding)


class ReceptiveField:
    """The part of the graph that decides one prediction, in its own numbering."""

    def __init__(self, question: Question) -> None:
        whole = restore_network(question.run)
        self.question = question
        self._depth = whole.depth
        self.nodes = _deciding_nodes(whole, question.nodes)
        self.asked = np.searchsorted(self.nodes, question.nodes)
        self.network = whole.on(whole.graph.subgraph(self.nodes))
        x = self.network.inputs.rows()
        self._x = x.joined() if isinstance(x, SideBySide) else x
        reads_degrees = "degree" in feature_names(whole.graph, whole.spec)
        self._inputs_follow_edges = reads_degrees or bool(whole.encoder.averaged_types)
        self.original = self._probabilities(self.network, self._x)

    def saliency(self) -> tuple[Array, Array]:
        """The size of gradient × input, for each node and for each feature."""
        shares = gradient_times_input(self._x, self._margin)
        return abs(shares).sum(axis=1), np.abs(shares.sum(axis=0))

    def _margin(self, x: Rows) -> Tensor:
        rows = self.network.layer_outputs(x)[-1][self.asked]
        return (rows * torch.from_numpy(self.question.direction(rows.detach().numpy()))).sum()

    def edges_by_promise(self, by_node: Floats) -> Indices:
        graph, hops = self.network.graph, self._hops_of_edges()
        arrives = hops >= 0
        edges = Edges(graph.messages.src[arrives], graph.messages.dst[arrives], graph.num_nodes)
        return most_promising_edges(edges, hops[arrives] > 0, by_node, directed=graph.directed)

    def relations_by_nearness(self) -> list[RelationGroup]:
        """Those whose messages reach the node: its own first, then the more numerous."""
        graph = self.network.graph
        if not graph.is_typed:
            return []
        hops, relation_of = self._hops_of_edges(), graph.schema.relation_of
        count = len(graph.schema.relations)
        own = np.bincount(relation_of[hops == 0], minlength=count)
        reaching = np.bincount(relation_of[hops >= 0], minlength=count)
        groups = [each for each in relation_groups(graph) if reaching[list(each.places)].any()]
        groups.sort(key=lambda group: -reaching[list(group.places)].sum())
        return sorted(groups, key=lambda group: not own[list(group.places)].any())

    def _hops_of_edges(self) -> Indices:
        """From each message edge's receiver to the node; -1 where its message never arrives."""
        edges = self.network.graph.messages
        last_hop = None if self._depth is None else self._depth - 1
        return edges.hops_to(self.asked, last_hop)[edges.dst]

    def relation_effect(self, group: RelationGroup) -> RelationEffect:
        changed = self._probabilities_on(remove_edges(self.network.graph, group.rows))
        return RelationEffect(group.title, changed, drop_between(self.original, changed))

    def _probabilities_on(self, edited: Graph) -> Floats:
        x = None if self._inputs_follow_edges else self._x
        return self._probabilities(replace(self.network, graph=edited), x)

    def edge_effect(self, src: int, dst: int) -> EdgeEffect:
        changed = self._probabilities_on(without_edge(self.network.graph, src, dst))
        drop = drop_between(self.original, changed)
        return EdgeEffect(int(self.nodes[src]), int(self.nodes[dst]), changed, drop)

    def feature_effect(self, column: int, name: str) -> FeatureEffect:
        x = self._x
        if isinstance(x, SparseMatrix):
            blanked: Rows = x.with_values(x.values * (x.coordinates[1] != column))
        else:
            blanked = x.index_fill(1, torch.tensor(column), 0)
        changed = self._probabilities(self.network, blanked)
        return FeatureEffect(name, changed, drop_between(self.original, changed))

    def _probabilities(self, network: Network, x: Rows | None) -> Floats:
        with torch.no_grad():
            rows = network.layer_outputs(x)[-1][self.asked]
        return self.question.reading(rows.double().numpy())
