"""The inputs of a loop that trains on one graph, whole or in sampled batches."""

from dataclasses import replace
from typing import Any

import torch
from torch import Tensor

from gnnviz.core.errors import UserError
from gnnviz.recording.adapters import is_graph, library_of, native_graph
from gnnviz.recording.adapters.fields import (
    DGL_IDS,
    PYG_IDS,
    edge_count,
    fields_of,
    is_heterograph,
    is_sampled,
    node_count,
    node_counts,
    sampled_graph,
)
from gnnviz.recording.budget import MOST_EDGES
from gnnviz.recording.capture.calls import Arguments
from gnnviz.recording.inputs import Chunk, Inputs, Undecided
from gnnviz.recording.inputs.augmentation import unaugmented
from gnnviz.recording.inputs.binding import STATE_INPUTS, bind
from gnnviz.recording.inputs.comparing import covers
from gnnviz.recording.inputs.conventions import library_of_model, usual_arguments, usual_features
from gnnviz.recording.inputs.finding import graph_among, received_graph
from gnnviz.recording.options import Options
from gnnviz.recording.splits import part_named
from gnnviz.recording.study import Example, Study


def whole_graph_inputs(study: Study, options: Options, *, is_final: bool) -> Inputs:
    native = _native(study, options, is_final)
    if options.is_budgeted and native is not None and edge_count(native) > MOST_EDGES:
        raise UserError(
            f"Its {edge_count(native):,} edges would not fit in the file. "
            "To record them, use gnnviz.Recorder(path, graph, model)."
        )
    fields = {} if native is None else fields_of(native)
    arguments, obstacle = None, ""
    try:
        arguments = _arguments(study, options, native, is_final)
    except UserError as error:
        obstacle = str(error)
    if options.dataset is not None:
        dataset = options.dataset
    elif arguments is not None and arguments.leaves():
        dataset = received_graph(native, [*arguments.leaves().values(), *_inner_values(study)])
    else:
        dataset = received_graph(native, [] if native is not None else _inner_values(study))
    if dataset.graph.collection is not None:
        dataset = replace(dataset, graph=replace(dataset.graph, collection=None))
    chunks = () if arguments is None else (Chunk(arguments, dataset.graph.num_nodes),)
    return Inputs(dataset, fields, chunks, obstacle, native)


def _inner_values(study: Study) -> list[Any]:
    """A model may hold its graph, or read it from a global variable."""
    return study.first.first_layer_values if study.first else []


def _native(study: Study, options: Options, is_final: bool) -> Any:
    if options.dataset is not None:
        library = library_of_model(study.model.root) or _library_of_call(study.first)
        return native_graph(options.source, options.dataset.graph, library)
    first = study.first
    assert first is not None
    if first.batch is not None:
        if (graph := sampled_graph(first.batch.loader)) is not None:
            return graph
        if is_graph(first.batch.content):
            return first.batch.loader.dataset[0]
    example = study.evaluation or first
    candidates = list(example.variables.values())
    if study.evaluation is None:
        if study.second is None and not is_final:
            raise Undecided
        # An augmented copy is made anew at every step, and the real graph stays.
        later = {id(value) for value in (study.second or first).variables.values()}
        candidates = [value for value in candidates if id(value) in later]
    values = [*example.arguments.leaves().values(), *first.first_layer_values]
    if any(map(is_sampled, values)):
        whole = (graph for graph in candidates if is_graph(graph) and not is_sampled(graph))
        return max(whole, key=edge_count, default=None)
    if (found := graph_among(values, candidates)) is not None:
        return found
    given = next(filter(is_graph, values), None)
    if given is None and not study.passes_messages:
        # Such a model reads rows of features, or of its own table, and never the graph itself.
        named = sorted(example.variables, key=lambda name: part_named(name) != "train")
        graphs = (example.variables[name] for name in named if is_graph(example.variables[name]))
        return next(graphs, None)
    return given


def _library_of_call(example: Example | None) -> str | None:
    values = list(example.arguments.leaves().values()) if example else []
    return next((library_of(value) for value in values if is_graph(value)), None)


def _arguments(study: Study, options: Options, native: Any, is_final: bool) -> Arguments:
    study.model.check_runs_alone()
    may_only_look_up = not study.passes_messages and native is not None
    if may_only_look_up and study.model.use_tables(node_count(native)):
        return Arguments(())
    if options.inputs is not None:
        return Arguments(options.inputs)
    # Links are scored on other edges than they are trained on, and the graph shows the latter.
    keeps_edges = study.scores_pairs and study.first is not None and study.first.batch is None
    evaluation = None if keeps_edges else study.evaluation
    if evaluation is not None and covers(evaluation.arguments, evaluation.batch, native):
        return evaluation.arguments
    if study.first is None:
        assert options.dataset is not None
        x = None
        if not is_heterograph(native):
            x = usual_features(study.model.module, options.dataset.graph, options.features)
        return usual_arguments(study.model.module, native, x)
    is_drawn = study.first.batch is not None and sampled_graph(study.first.batch.loader) is not None
    if covers(study.first.arguments, study.first.batch, native) and not is_drawn:
        return unaugmented(study, native, is_final)
    if native is None:
        raise UserError(f"The graph behind these batches was not found. {STATE_INPUTS}")
    return _unsampled(study, native, options)


def _unsampled(study: Study, native: Any, options: Options) -> Arguments:
    first = study.first
    assert first is not None
    if study.model.computed_arguments:
        raise UserError(
            f"Another module works out the model's inputs batch by batch. {STATE_INPUTS}"
        )
    whole = fields_of(native)
    if options.dataset is None:
        counts = node_counts(native).values()
        tensors = ((k, v) for k, v in first.variables.items() if isinstance(v, Tensor) and v.ndim)
        whole |= {f"variable {name}": value for name, value in tensors if len(value) in counts}
    batch = first.batch_fields
    # Node ids stand for themselves in the whole graph, as an embedding table's input.
    for name in batch:
        kind, _, last = name.rpartition(".")
        if last in (PYG_IDS, DGL_IDS) and name not in whole and kind in node_counts(native):
            whole[name] = torch.arange(node_counts(native)[kind])
    pairs = [batch[name] for name in batch if name.endswith("edge_label_index")]
    kept = [p for p, value in first.arguments.leaves().items() if any(value is v for v in pairs)]
    return bind(first.arguments, batch, whole, kept).arguments_for(whole)
