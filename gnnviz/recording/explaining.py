"""What moved the worst predictions: gradients draw up a shortlist, and real removals measure it."""

import time
from collections.abc import Iterator

import numpy as np
import torch
from torch import Tensor

from gnnviz.core.arrays import Floats, Indices
from gnnviz.core.graph.edges import Edges
from gnnviz.core.run import Frame
from gnnviz.core.run.effects import drop_between, most_promising_edges, ranked
from gnnviz.core.run.explanation import EdgeEffect, Explanation, FeatureEffect
from gnnviz.core.wording import indexed
from gnnviz.recording.adapters.tables import array_of
from gnnviz.recording.inputs.editing import ONE_TYPE, EditableInputs
from gnnviz.recording.plan import Plan

_MOST_ITEMS = 10
_EDGE_TRIALS, _FEATURE_TRIALS = 12, 6
_HOPS_TRIED = (2, 3, 4)
_TOLERANCE = 1e-4


def explanations_of(plan: Plan, frame: Frame, seconds: float) -> Iterator[Explanation]:
    """Held-out items first, for as long as the time lasts. The model has that frame's weights."""
    started, pace = time.thread_time(), 0.0
    held_out = np.concatenate([plan.targets.split.val, plan.targets.split.test])
    order = plan.worst_first(frame)
    order = order[np.isin(order, held_out if len(held_out) else plan.targets.split.train)]
    with plan.model.evaluating():
        for number, item in enumerate(order[:_MOST_ITEMS].tolist(), start=1):
            if time.thread_time() - started + pace > seconds:
                return
            if (field := _receptive_field(plan, frame, item)) is None:
                return
            yield field.explanation(item, frame.epoch, started + 2 * seconds)
            pace = (time.thread_time() - started) / number


class _Field:
    """A part of the graph that decides one item's prediction."""

    def __init__(self, plan: Plan, inputs: EditableInputs, asked: list[int]) -> None:
        """`asked` is the item's node, or a link's two; none where the item is the whole part."""
        self._plan, self._inputs, self._asked = plan, inputs, asked
        self._task, self._rows = plan.task_reader, [inputs.row_of(node) for node in asked]
        self.original = self._reading(inputs)

    def explanation(self, item: int, epoch: int, deadline: float) -> Explanation:
        by_node, by_feature = self._saliency()
        both_ways = not self._plan.graph.directed
        edges: list[EdgeEffect] = []
        features: list[FeatureEffect] = []
        for src, dst in self._edges_by_promise(by_node)[:_EDGE_TRIALS].tolist():
            if edges and time.thread_time() > deadline:
                break
            try:
                changed = self._reading(self._inputs.without_edge(src, dst, both_ways=both_ways))
            except Exception:
                continue  # Some of DGL's layers refuse a node that has lost its only edge.
            edges.append(EdgeEffect(src, dst, changed, drop_between(self.original, changed)))
        for _, node_type, column in sorted(by_feature, reverse=True)[:_FEATURE_TRIALS]:
            if features and time.thread_time() > deadline:
                break
            changed = self._reading(self._inputs.without_feature(node_type, column))
            name = self._feature_name(node_type, column)
            features.append(FeatureEffect(name, changed, drop_between(self.original, changed)))
        return Explanation(item, epoch, self.original, ranked(edges), ranked(features))

    def _saliency(self) -> tuple[Floats, list[tuple[float, str, int]]]:
        """The size of gradient × input for each node, and for each type's likeliest columns."""
        by_node = np.zeros(self._plan.graph.num_nodes)
        by_feature: list[tuple[float, str, int]] = []
        features = {
            k: x.detach().clone().requires_grad_() for k, x in self._inputs.features.items()
        }
        if not features:
            return by_node, by_feature
        with torch.enable_grad():
            own = self._output(self._inputs.with_features(features))
            # One number may stand for two classes.
            margin = own[int(self.original.argmax())] if len(own) > 1 else own[0]
            if self._task.outputs_compete and len(own) > 1:
                margin = margin - own.mean()
            gradients = torch.autograd.grad(margin, list(features.values()), allow_unused=True)
        for (name, x), gradient in zip(features.items(), gradients, strict=True):
            if gradient is not None:
                shares = array_of(gradient * x)
                by_node[self._inputs.nodes[name]] = np.abs(shares).sum(axis=1)
                sizes = np.abs(shares.sum(axis=0))
                likeliest = np.argsort(-sizes)[:_FEATURE_TRIALS].tolist()
                by_feature += [(float(sizes[column]), name, column) for column in likeliest]
        return by_node, by_feature

    def _edges_by_promise(self, by_node: Floats) -> Indices:
        graph, (src, dst) = self._plan.graph, self._inputs.ends
        edges = Edges(src[src != dst], dst[src != dst], graph.num_nodes)
        is_far = ~np.isin(edges.dst, self._asked)
        return most_promising_edges(edges, is_far, by_node, directed=graph.directed)

    def _feature_name(self, node_type: str, column: int) -> str:
        name = next(iter(self._plan.graph.features), "x")
        if node_type != ONE_TYPE:
            name = f"{name.partition(':')[0]}:{node_type}"
        return indexed(name, self._inputs.features[node_type].shape[1])[column]

    def _output(self, inputs: EditableInputs) -> Tensor:
        """The item's row of the model's output, within autograd's record."""
        plan = self._plan
        if plan.links is not None:
            return plan.links.score(plan.model, inputs.arguments, *self._rows)
        assert plan.supervised is not None
        count, row = 1, 0
        if self._rows:
            node_type, row = self._rows[0]
            count = len(inputs.nodes[node_type])
        output = plan.supervised.reader.find(plan.model.uncached(inputs.arguments), count)
        assert output is not None
        return output[row]

    def _reading(self, inputs: EditableInputs) -> Floats:
        output, supervised = self._output(inputs).detach()[None], self._plan.supervised
        values = array_of(output) if supervised is None else supervised.reader.scores(output)
        return self._task.interpret(values[0].astype(np.float64))


def _receptive_field(plan: Plan, frame: Frame, item: int) -> _Field | None:
    """The smallest part on which the model gives the item's own prediction. `None` if none does."""
    assert frame.output is not None
    expected = plan.task_reader.interpret(frame.output[item].astype(np.float64))
    whole, asked = _whole_inputs(plan, item)
    for inputs in _parts_around(whole, asked, plan.graph.num_nodes):
        try:
            field = _Field(plan, inputs, asked)
        except Exception:
            # A model that has weights for each node, or holds its graph, runs only on the whole.
            continue
        if np.allclose(field.original, expected, _TOLERANCE, _TOLERANCE):
            return field
    return None


def _whole_inputs(plan: Plan, item: int) -> tuple[EditableInputs, list[int]]:
    """Those from which the item is predicted, and the nodes that it is about."""
    graph, members = plan.graph, plan.inputs.members
    if graph.collection is not None:
        own = np.arange(*graph.collection.offsets[item : item + 2])
        return EditableInputs(members.arguments([item]), {ONE_TYPE: own}), []
    nodes: dict[str, Indices] = {ONE_TYPE: np.arange(graph.num_nodes)}
    if plan.is_by_type:
        nodes = graph.schema.nodes_by_type
    if plan.links is not None and plan.targets.pairs is not None:
        pair = plan.targets.pairs[item].tolist()
        return EditableInputs(plan.links.arguments_for(item), nodes), pair
    if members is not None:
        return EditableInputs(members.arguments(range(len(members.items))), nodes), [item]
    return EditableInputs(plan.inputs.chunks[0].arguments, nodes), [item]


def _parts_around(whole: EditableInputs, asked: list[int], count: int) -> Iterator[EditableInputs]:
    """From the smallest. None where the arguments do not hold the edges."""
    if not len(whole.ends[0]):
        return
    if not asked:
        yield whole
        return
    edges = Edges(*whole.ends, count)
    for depth in _HOPS_TRIED:
        is_inside = np.zeros(count, dtype=bool)
        for node in asked:
            is_inside[edges.deciding_nodes(node, depth)] = True
        if not is_inside.all():
            yield whole.on(is_inside)
    yield whole
