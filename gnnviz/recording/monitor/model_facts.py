"""What one more pass of a model on its real inputs shows. It is made once for each run."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
from torch import Tensor

from gnnviz.core.arrays import Indices
from gnnviz.core.graph import Graph
from gnnviz.core.run.facts import BlindLayers, Fact, LabelInInput
from gnnviz.core.run.targets import Targets
from gnnviz.core.specs import TaskSpec
from gnnviz.recording.adapters import library_of
from gnnviz.recording.monitor import input_facts, own_features
from gnnviz.recording.monitor.parts import ModelParts
from gnnviz.recording.monitor.replay import Pass
from gnnviz.tasks.labels import LABEL_KINDS


@dataclass(frozen=True, eq=False)
class Data:
    """What a pass runs on."""

    graph: Graph
    task: TaskSpec
    targets: Targets
    item_of_row: Indices
    """For each row of the features, the item whose label it has."""
    column_names: Sequence[str] = ()


def feature_facts(
    parts: ModelParts, layer: str, matrix: Tensor, data: Data, *, is_normalised: bool = False
) -> Iterator[Fact]:
    module = next(module for module, name in parts.layers.items() if name == layer)
    width = matrix.shape[1]
    names = data.column_names[:width] if len(data.column_names) >= width else ()
    facts: list[Fact | None] = []
    if not is_normalised:
        facts.append(input_facts.scale_of(matrix, layer, names))
    if data.task.kind in LABEL_KINDS and len(matrix) == len(data.item_of_row):
        labels = data.targets.labels[data.item_of_row]
        if labels.size:
            kind, is_held_out = data.task.kind, ~np.isin(data.item_of_row, data.targets.split.train)
            facts.append(input_facts.label_columns(matrix, labels, kind, is_held_out, layer, names))
    yield from (replace(fact, place=parts.place(module)) for fact in facts if fact is not None)


def model_facts(parts: ModelParts, forward: Pass, data: Data) -> list[Fact]:
    calls, result = input_facts.layer_calls(forward, list(parts.layers))
    is_normalised = bool(calls) and calls[0].follows_norm
    facts: list[Fact] = []
    for layer, matrix in input_facts.entering(calls, forward.arguments):
        name = parts.layers[layer]
        facts += feature_facts(parts, name, matrix, data, is_normalised=is_normalised)
    graph, split = data.graph, data.targets.split
    is_one_type = graph.collection is None and graph.type_column is None
    if not is_one_type or len(data.item_of_row) != graph.num_nodes:
        return facts
    has_label_column = any(isinstance(fact, LabelInInput) for fact in facts)
    if data.task.kind == "classification" and not has_label_column:
        held_out = np.setdiff1d(split.test if len(split.test) else split.val, split.train)
        labels = data.targets.labels
        if len(held_out) and input_facts.reads_labels(forward, result, labels, held_out):
            facts.append(LabelInInput(place=parts.source.place))
    if graph.num_rows > own_features.MOST_EDGES:
        return facts
    if blind := own_features.blind_layers(forward, calls, graph.num_nodes):
        names = tuple(parts.layers[layer] for layer in blind)
        library = library_of(blind[0]) or ""
        facts.append(BlindLayers(layers=names, place=parts.place(blind[0]), library=library))
    return facts
