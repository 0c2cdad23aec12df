"""How many threads a training run uses. It follows from sizes, so a seed still gives one run."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext

import torch

from gnnviz.core.graph import Graph
from gnnviz.core.presets import model_info
from gnnviz.core.specs import ModelSpec

_SMALL_PASS = 3_000_000
"""Multiplications in a forward pass. Below this, waking a second thread costs what it saves."""


def threads_for(graph: Graph, model: ModelSpec) -> AbstractContextManager[None]:
    return one_thread() if _is_small(graph, model) else nullcontext()


@contextmanager
def one_thread() -> Iterator[None]:
    usual = torch.get_num_threads()
    torch.set_num_threads(1)
    try:
        yield
    finally:
        torch.set_num_threads(usual)


def _is_small(graph: Graph, model: ModelSpec) -> bool:
    if model.runs_user_code:
        return False  # Its size is unknown.
    names = model.features or graph.features
    # A sparse matrix's size counts only the values that it stores.
    feature_values = sum(graph.ndata[name].values.size for name in names if name in graph.ndata)
    width = model_info(model.kind).hidden_width(model)
    hidden_values = (model.layers - 1) * graph.num_nodes * width
    message_count = model.layers * len(graph.messages)
    return (feature_values + hidden_values + message_count) * width < _SMALL_PASS
