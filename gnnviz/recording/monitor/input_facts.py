"""What enters a model's first layers: how large it is, and whether it holds the labels."""

import math
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from gnnviz.core.arrays import NO_INDICES, Array, Indices, Mask
from gnnviz.core.graph import Graph
from gnnviz.core.graph.column import MISSING, Column
from gnnviz.core.run.facts import InputScale, LabelInInput
from gnnviz.recording.adapters import is_graph, library_of, shallow_copy
from gnnviz.recording.adapters.fields import fields_of, is_heterograph
from gnnviz.recording.capture.calls import Arguments
from gnnviz.recording.labels import is_label_name
from gnnviz.recording.layers import all_modules
from gnnviz.recording.monitor.near_copies import near_copies
from gnnviz.recording.monitor.replay import Pass, dense_floats
from gnnviz.tasks.giveaways import answer_giveaways, class_giveaways, measurement_giveaways

_MOST_NUMBERS_READ = 2_000_000


@dataclass(frozen=True, eq=False)
class LayerCall:
    layer: nn.Module
    arguments: Arguments
    follows_norm: bool
    """Whether a norm ran before any layer did."""


def layer_calls(forward: Pass, layers: Sequence[nn.Module]) -> tuple[list[LayerCall], Any]:
    """With what the model returned."""
    calls: list[LayerCall] = []
    norms = [m for m in all_modules(forward.model.root).values() if "Norm" in type(m).__name__]
    normalised: list[bool] = []

    def layer_began(layer: nn.Module, args: Any, kwargs: Any) -> None:
        calls.append(LayerCall(layer, Arguments(args, kwargs), bool(normalised)))

    def norm_began(norm: nn.Module, args: Any) -> None:
        if not calls:
            normalised.append(True)

    @contextmanager
    def watching() -> Iterator[None]:
        with ExitStack() as hooks:
            for layer in (each for each in layers if not isinstance(each, torch.jit.ScriptModule)):
                hooks.enter_context(layer.register_forward_pre_hook(layer_began, with_kwargs=True))
            for norm in (each for each in norms if not isinstance(each, torch.jit.ScriptModule)):
                hooks.enter_context(norm.register_forward_pre_hook(norm_began))
            yield

    return calls, forward.run(watching())


def entering(calls: list[LayerCall], given: Arguments) -> Iterator[tuple[nn.Module, Tensor]]:
    """The first features that a layer gets, and those of the model's own that a later one does."""
    shapes = {tensor.shape for tensor in dense_floats(list(fields_of(given.args).values()))}
    shapes |= {tensor.shape for tensor in dense_floats(given.kwargs)}
    seen: set[torch.Size] = set()
    is_first = True
    for call in calls:
        tensors = dense_floats((call.arguments.args, call.arguments.kwargs))
        matrices = [each for each in tensors if each.ndim > 1 and each.numel()]
        for matrix in matrices:
            is_adjacency = matrix is not matrices[0] and matrix.shape[-1] == matrix.shape[-2]
            is_input = is_first or matrix.shape in shapes
            if is_input and not is_adjacency and matrix.shape not in seen:
                seen.add(matrix.shape)
                yield call.layer, matrix.detach().reshape(-1, matrix.shape[-1])
        is_first = is_first and not matrices


def scale_of(matrix: Tensor, layer: str, names: Sequence[str] = ()) -> InputScale:
    sample = matrix[:: math.ceil(matrix.numel() / _MOST_NUMBERS_READ)].float()
    sizes = (torch.linalg.vector_norm(sample, dim=0) / len(sample) ** 0.5).nan_to_num(0, 0, 0)
    column = int(sizes.argmax())
    return InputScale(
        layers=(layer,),
        column=column,
        width=matrix.shape[1],
        root_mean_square=float(sizes[column]),
        largest=float(matrix[:, column].abs().nan_to_num(0, 0, 0).max()),
        name=names[column] if names else "",
    )


def label_columns(
    matrix: Tensor,
    labels: Array,
    kind: str | None,
    is_held_out: Mask,
    layer: str,
    names: Sequence[str] = (),
) -> LabelInInput | None:
    """`labels` has a row for each of the matrix's, in the form of `Targets.labels`."""
    values = matrix.to("cpu", torch.float32).numpy()
    columns = _giveaways(values, labels, kind)
    if not columns and kind != "regression":
        # Dividing each row by its sum leaves a one-hot label in the pattern of zeros.
        columns = _giveaways(values != 0, labels, kind)
    is_noisy = not columns
    if is_noisy and not (columns := near_copies(values[is_held_out], labels[is_held_out], kind)):
        return None
    named = tuple(names[column] for column in columns) if names else ()
    return LabelInInput(
        layers=(layer,), columns=columns, width=values.shape[1], names=named, is_noisy=is_noisy
    )


def _giveaways(values: Array, labels: Array, kind: str | None) -> tuple[int, ...]:
    ndata = {"x": Column(values), "y": Column(labels)}
    names = np.empty(len(values), dtype=object)
    graph = Graph(names, NO_INDICES, NO_INDICES, True, ndata, label="y", features=("x",))
    if kind == "classification":
        found = class_giveaways(graph, labels)
    elif kind == "multilabel":
        found = answer_giveaways(graph, labels)
    else:
        found = measurement_giveaways(graph)
    return (found["x"] or tuple(range(values.shape[1]))) if found else ()


def reads_labels(forward: Pass, result: Any, labels: Indices, held_out: Indices) -> bool:
    """Whether the output changes when the held-out classes among the model's arguments do."""
    truth, changed = torch.from_numpy(labels), []
    known = truth != MISSING
    others = truth.clone()
    others[held_out] = (truth[held_out] + 1) % (int(truth.max()) + 1)

    def with_other_labels(value: Any) -> Any:
        is_vector = isinstance(value, Tensor) and value.layout == torch.strided and value.ndim
        if not is_vector or value.numel() != len(truth) or len(value) != len(truth):
            return value
        flat = value.detach().cpu().reshape(-1)
        if not bool((flat[known] == truth[known]).all()):
            return value
        changed.append(True)
        return torch.where(known, others.to(flat.dtype), flat).reshape(value.shape).to(value.device)

    def changed_argument(_: Any, value: Any) -> Any:
        if not is_graph(value) or is_heterograph(value):
            return with_other_labels(value)
        graph = shallow_copy(value)
        fields = graph.ndata if library_of(graph) == "dgl" else graph
        for name in filter(is_label_name, list(fields.keys())):
            fields[name] = with_other_labels(fields[name])
        return graph

    arguments = forward.arguments.map(changed_argument)
    if not changed or not _differ(result, replace(forward, arguments=arguments).run(), len(truth)):
        return False
    return not _differ(result, forward.run(), len(truth))


def _differ(first: Any, second: Any, rows: int) -> bool:
    """A model may return its loss, or the labels themselves, beside its predictions."""
    ours, theirs = (
        [t for t in dense_floats(r) if t.ndim and len(t) == rows] for r in (first, second)
    )
    if not ours or not theirs or ours[0].shape != theirs[0].shape:
        return False
    return not torch.allclose(ours[0], theirs[0], rtol=1e-3, atol=1e-5, equal_nan=True)
