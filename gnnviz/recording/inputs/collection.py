"""The inputs of a loop that trains on many graphs."""

import time
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.utils.data import DataLoader, Dataset, IterableDataset, Subset

from gnnviz.core.arrays import Indices
from gnnviz.core.errors import UserError
from gnnviz.core.run.targets import PARTS
from gnnviz.recording.adapters import collated, dataset_of, is_graph, library_of, members_of
from gnnviz.recording.adapters.fields import (
    Fields,
    edge_count,
    fields_of,
    is_sampled,
    node_count,
    sampled_graph,
)
from gnnviz.recording.adapters.structure import is_sparse
from gnnviz.recording.budget import MOST_COLLECTION_BYTES, MOST_LOADING_SECONDS
from gnnviz.recording.capture.calls import Arguments, leaves
from gnnviz.recording.inputs import Chunk, Inputs
from gnnviz.recording.inputs.binding import bind
from gnnviz.recording.inputs.conventions import library_of_model, usual_arguments, usual_features
from gnnviz.recording.options import Options
from gnnviz.recording.splits import part_named
from gnnviz.recording.study import Example, Study

_CHUNK = 128


@dataclass(frozen=True, eq=False)
class Members:
    """The graphs as the script's dataset gives them, and how to run the model on some of them."""

    items: Sequence[Any]
    collate: Callable[[list[Any]], Any]
    arguments_of: Callable[[Any], Arguments] | None
    at_once: int
    part_of_loader: dict[int, str]
    """By `id`, the script's loaders that go through a whole part."""
    cut_parts: frozenset[str]
    """Those of which only the first graphs are here."""

    def arguments(self, members: Sequence[int]) -> Arguments:
        assert self.arguments_of is not None
        return self.arguments_of(self.collate([self.items[member] for member in members]))


def training_graphs(example: Example | None) -> Any:
    """The loader, dataset or list that the loop takes its graphs from, if it takes several."""
    if example is None:
        return None
    if example.batch is not None:
        loader, content = example.batch.loader, [v for _, v in leaves(example.batch.content)]
        holds_graphs = any(map(is_graph, content)) and not any(map(is_sampled, content))
        if not holds_graphs or sampled_graph(loader) is not None:
            return None
        is_stream = isinstance(loader.dataset, IterableDataset)
        return loader if is_stream or len(loader.dataset) > 1 else None
    if (graph := example.batch_graph) is None or is_sampled(graph):
        return None
    lists = {name: v for name, v in example.variables.items() if _holds_graphs(v) and len(v) > 1}
    if not example.changes_graph:
        return None
    named = [v for name, v in lists.items() if part_named(name) == "train"]
    # A list of one graph's training, validation and test forms is no collection.
    walked = [
        v for v in lists.values() if type(v) is list and any(graph is g for _, g in leaves(v))
    ]
    choices = [graphs for graphs in named if not isinstance(graphs, DataLoader)]
    return next(iter(choices), None) or min(walked, key=len, default=None)


def collection_inputs(study: Study, options: Options) -> Inputs:
    first, training = study.first, training_graphs(study.first)
    sources = {} if first is None else named_sources(first)
    if training is not None:
        sources["train"] = training
    is_drawn = training is None or isinstance(training, DataLoader)
    if not is_drawn and study.passes_in_first_epoch != len(training):
        raise UserError("The graphs that it trains on were not found. Draw them from a DataLoader.")
    items, parts, cut = _load(sources, options, library_of_model(study.model.root))
    dataset = options.dataset or dataset_of(items)
    collate, at_once = _collation(study, training, items)
    batches = [collate(items[start : start + at_once]) for start in range(0, len(items), at_once)]
    batch_fields = [fields_of(batch) for batch in batches]
    arguments_of, obstacle = None, ""
    try:
        arguments_of = _argument_maker(study, options, batch_fields)
    except UserError as error:
        obstacle = str(error)
    assert dataset.graph.collection is not None
    offsets = dataset.graph.collection.offsets
    by_node = first is not None and first.predicts_nodes
    chunks = []
    for number, batch in enumerate(batches if arguments_of else ()):
        start = number * at_once
        sizes = torch.from_numpy(np.diff(offsets[start : start + at_once + 1]))
        owners = None if by_node else torch.repeat_interleave(sizes)
        rows = int(sizes.sum()) if by_node else len(sizes)
        chunks.append(Chunk(arguments_of(batch), rows, owners))  # type: ignore[misc]
    if by_node:
        owner = dataset.graph.collection.member_of_node
        parts = {part: np.flatnonzero(np.isin(owner, chosen)) for part, chosen in parts.items()}
        dataset = replace(dataset, graph=replace(dataset.graph, collection=None))
    loaders = {id(source): part for part, source in sources.items()}
    members = Members(items, collate, arguments_of, at_once, loaders, frozenset(cut))
    words = " and ".join(PARTS[part] for part in cut)
    notes = (f"To stay quick and small, it holds only the first {words} graphs.",) if cut else ()
    fields = _joined(batch_fields)
    return Inputs(dataset, fields, tuple(chunks), obstacle, None, members, parts, notes)


def _holds_graphs(value: Any) -> bool:
    if issubclass(type(value), DataLoader):
        return sampled_graph(value) is None and _holds_graphs(value.dataset)
    if issubclass(type(value), Subset):
        return _holds_graphs(value.dataset)
    if type(value) in (list, tuple):
        return bool(value) and any(is_graph(part) for _, part in leaves(value[0]))
    is_dataset = issubclass(type(value), Dataset) or "Dataset" in type(value).__name__
    is_library = library_of(value) in ("dgl", "torch_geometric") and hasattr(value, "raw_dir")
    return (
        (is_dataset or is_library) and hasattr(value, "__getitem__") and hasattr(value, "__len__")
    )


def named_sources(example: Example) -> dict[str, Any]:
    """Held-out graphs, by their variables' names. A loader comes before a dataset."""
    sources: dict[str, Any] = {}
    for name, value in example.variables.items():
        part = part_named(name)
        if part in ("val", "test") and not name[-1].isdigit() and _holds_graphs(value):
            has_loader = isinstance(sources.get(part), DataLoader)
            if part not in sources or (isinstance(value, DataLoader) and not has_loader):
                sources[part] = value
    return sources


def graphs_in(source: Any) -> Any:
    if not isinstance(source, DataLoader):
        return source
    if isinstance(source.dataset, IterableDataset):
        raise UserError("Its graphs come from a stream, which cannot be read a second time.")
    chosen = getattr(source.sampler, "indices", None)
    return source.dataset if chosen is None else Subset(source.dataset, [int(i) for i in chosen])


def _load(
    sources: dict[str, Any], options: Options, library: str | None
) -> tuple[list[Any], dict[str, Indices], list[str]]:
    """The graphs, those of each part, and the parts that were cut short."""
    loaded, cut = {}, []
    for part in (part for part in PARTS if part in sources):
        graphs = graphs_in(sources[part])
        limited = options.is_budgeted and options.dataset is None
        loaded[part] = _first_graphs(graphs, 1 / len(sources) if limited else None)
        if len(loaded[part]) < len(graphs):
            cut.append(part)
    if options.dataset is not None:
        items = members_of(options.source, options.dataset.graph, library)
        return items, _places(loaded, items), cut
    items = []
    parts: dict[str, Indices] = {}
    for part, graphs in loaded.items():
        parts[part] = np.arange(len(items), len(items) + len(graphs))
        items += graphs
    return items, parts, cut


def _first_graphs(graphs: Any, share: float | None) -> list[Any]:
    """As many as that share of the budget allows."""
    started, size, items = time.process_time(), 0, []
    for index in range(len(graphs)):
        items.append(graphs[index])
        if share is not None:
            size += sum(t.numel() * t.element_size() for t in _tensors(items[-1]))
            size += 16 * sum(edge_count(v) for _, v in leaves(items[-1]) if library_of(v) == "dgl")
            is_slow = time.process_time() - started > share * MOST_LOADING_SECONDS
            if (is_slow or size > share * MOST_COLLECTION_BYTES) and len(items) > 1:
                break
    return items


def _tensors(item: Any) -> list[Tensor]:
    return [v for v in fields_of(item).values() if isinstance(v, Tensor) and not is_sparse(v)]


def _places(loaded: dict[str, list[Any]], items: list[Any]) -> dict[str, Indices]:
    """Where each part's graphs are among `items`, by content. Twins are taken in turn."""
    places = defaultdict(list)
    for place, item in enumerate(items):
        places[_content(item)].append(place)
    parts: dict[str, Indices] = {}
    for part, graphs in loaded.items():
        found = [twins.pop(0) for twins in (places[_content(graph)] for graph in graphs) if twins]
        if len(found) == len(graphs):
            parts[part] = np.sort(np.array(found, dtype=np.int64))
    return parts


def _content(item: Any) -> int:
    graph = next(value for _, value in leaves(item) if is_graph(value))
    ends = graph.edges() if library_of(graph) == "dgl" else ()
    tensors = chain(ends, (tensor for tensor in _tensors(item) if tensor.ndim))
    numbers = sorted(tensor.detach().cpu().float().numpy().tobytes() for tensor in tensors)
    return hash((node_count(graph), *numbers))


def _collation(study: Study, training: Any, items: list[Any]) -> tuple[Any, int]:
    """How the script makes a batch, and of how many graphs."""
    if isinstance(training, DataLoader) and training.batch_sampler is not None:
        return training.collate_fn, training.batch_size or _CHUNK
    graph = None if study.first is None else study.first.batch_graph
    if training is not None and (graph is None or "num_graphs" not in fields_of(graph)):
        return (lambda chosen: chosen[0]), 1
    return collated, _CHUNK if study.first is not None else len(items)


def _argument_maker(study: Study, options: Options, batches: list[Fields]) -> Any:
    study.model.check_runs_alone()
    if study.first is None:
        assert options.dataset is not None
        module = study.model.module
        x = usual_features(module, options.dataset.graph, options.features)

        def usual(batch: Any) -> Arguments:
            graph = next(value for _, value in leaves(batch) if is_graph(value))
            return usual_arguments(module, graph, None if x is None else x[: node_count(graph)])

        return usual
    example = study.evaluation or study.first
    whole = batches[0] if example.batch_fields else {**batches[0], **_joined(batches)}
    binding = bind(example.arguments, example.batch_fields, whole)
    return lambda batch: binding.arguments_for(fields_of(batch))


def _joined(batches: list[Fields]) -> Fields:
    """The fields whose rows can simply follow one another."""
    joined = {}
    for name, first in batches[0].items():
        parts: list[Any] = [fields.get(name) for fields in batches]
        have_rows = all(isinstance(p, Tensor) and p.ndim and not is_sparse(p) for p in parts)
        if have_rows and all(part.shape[1:] == first.shape[1:] for part in parts):
            joined[name] = torch.cat(parts)
    return joined
