"""Which parts of someone's module are its layers, and what each gives for every node."""

import inspect
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from typing import Any

import torch
from torch import Tensor, nn

from gnnviz.core.graph import Graph
from gnnviz.recording.tracing.tape import instances

OUTPUT = "output"
_CONTAINERS = ("ModuleList", "ModuleDict", "Sequential")
_CONVOLUTIONS = (
    "dgl.nn.pytorch.conv",
    "dgl.nn.pytorch.hetero.HeteroGraphConv",
    "torch_geometric.nn.conv",
    "torch_geometric.nn.dense.dense_",
)

Outputs = list[tuple[nn.Module, Any]]
"""What each call of a layer returned, in the order of the calls."""


def all_modules(model: nn.Module) -> dict[str, nn.Module]:
    """As `named_modules`, with those kept in plain lists and dicts, which torch overlooks."""
    names = {model: ""}
    waiting = [model]
    for module in waiting:
        for name, part in _parts(module):
            if part not in names:
                names[part] = f"{names[module]}.{name}".removeprefix(".")
                waiting.append(part)
    return {name: module for module, name in names.items()}


def find_layers(model: nn.Module) -> dict[nn.Module, str]:
    """Convolutions, and other parts with weights. Containers are opened, and norms left out."""
    layers: dict[nn.Module, str] = {}
    if not is_convolution(model):
        _add_layers(model, "", layers, {model})
    return layers


def is_convolution(module: nn.Module) -> bool:
    """Whether it is one of DGL's or PyG's, or a subclass such as one's own `MessagePassing`."""
    names = (f"{kind.__module__}.{kind.__name__}" for kind in type(module).__mro__)
    return any(name.startswith(_CONVOLUTIONS) for name in names)


def is_plumbing(module: nn.Module, caller: nn.Module) -> bool:
    """A convolution's part without weights, such as the aggregation that gets every message."""
    has_parts = module._modules or module._parameters
    return not has_parts and is_convolution(caller) and not is_convolution(module)


def call_name(name: str, counts: Counter[str]) -> str:
    """A layer that is called again is `conv (2)`."""
    counts[name] += 1
    return name if counts[name] == 1 else f"{name} ({counts[name]})"


def _parts(module: nn.Module) -> Iterator[tuple[str, nn.Module]]:
    yield from module.named_children()
    for name, held in vars(module).items():
        if type(held) in (list, tuple, dict) and held and name != "_modules":
            items = held.items() if isinstance(held, dict) else enumerate(held)
            yield from (
                (f"{name}.{key}", part) for key, part in items if isinstance(part, nn.Module)
            )


def _add_layers(
    module: nn.Module, prefix: str, layers: dict[nn.Module, str], seen: set[nn.Module]
) -> None:
    for name, part in _parts(module):
        if part in seen:
            continue
        seen.add(part)
        if _holds_layers(part):
            _add_layers(part, f"{prefix}{name}.", layers, seen)
        elif takes_graph(part) or _transforms(part):
            layers[part] = prefix + name


def _holds_layers(module: nn.Module) -> bool:
    if is_convolution(module) or type(module).__module__.startswith("torch_geometric.nn.pool"):
        return False
    inner = list(all_modules(module).values())[1:]
    if any(map(takes_graph, inner)):
        return True
    return not takes_graph(module) and any(map(_is_container, [module, *module.children()]))


def _is_container(module: nn.Module) -> bool:
    if isinstance(module, nn.Sequential):
        # A plain row of linear parts is one layer's MLP, and not a row of layers.
        return any(not type(part).__module__.startswith("torch.nn") for part in module)
    return type(module).__name__ in _CONTAINERS


def takes_graph(module: nn.Module) -> bool:
    """A library's convolution, or a module whose `forward` needs more than its features."""
    if is_convolution(module):
        return True
    kind = type(module)
    if kind.__module__.startswith("torch.") or "Norm" in kind.__name__:
        return False
    parameters = inspect.signature(kind.forward).parameters.values()
    required = [p for p in parameters if p.default is p.empty and p.kind is p.POSITIONAL_OR_KEYWORD]
    return len(required) > len(["self", "features"])


def _transforms(module: nn.Module) -> bool:
    kind = type(module).__name__
    return any(True for _ in module.parameters()) and "Norm" not in kind and kind != "PReLU"


def copied(output: Any) -> Any:
    """Safe from an in-place activation that follows the layer."""
    if isinstance(output, Tensor):
        return output.detach().clone()
    return tuple(map(copied, output)) if isinstance(output, tuple | list) else output


@contextmanager
def watching(layers: Mapping[nn.Module, str]) -> Iterator[Outputs]:
    outputs: Outputs = []
    with ExitStack() as hooks:
        for layer in layers:
            if not isinstance(layer, torch.jit.ScriptModule):
                hooks.enter_context(
                    layer.register_forward_hook(lambda m, _, out: outputs.append((m, copied(out))))
                )
        yield outputs


def named_rows(
    layers: Mapping[nn.Module, str], outputs: Sequence[tuple[nn.Module, Any]], final: Any, rows: int
) -> dict[str, Tensor]:
    """The outputs that have a row for each item, as (rows, width); the model's own comes last."""
    named: dict[str, Tensor] = {}
    calls: Counter[str] = Counter()
    for layer, output in outputs:
        if (matrix := matrix_in(output, rows)) is not None:
            named[call_name(layers[layer], calls)] = matrix
    if (matrix := matrix_in(final, rows)) is not None:
        last = next(reversed(named), None)
        if last is not None and _same(named[last], matrix):
            named[last] = matrix
        elif OUTPUT in named:
            named[f"model {OUTPUT}"] = matrix
        else:
            named[OUTPUT] = matrix
    return named


def matrix_in(output: Any, rows: int) -> Tensor | None:
    for tensor in instances((output,), Tensor):
        if rows > 1 and tensor.ndim == 3 and len(tensor) == 1:
            tensor = tensor[0]  # Dense layers give a batch of one graph.
        if tensor.is_floating_point() and tensor.ndim and len(tensor) == rows and tensor.numel():
            return tensor.reshape(rows, -1)
    return None


def of_all_types(value: Any, name: str, graph: Graph, predicted: str | None) -> Tensor | None:
    """A layer's output with a row for every node; zeros for the types that it leaves out."""
    types = graph.schema.nodes_by_type
    if not isinstance(value, dict):
        # `to_hetero` names each relation's layer after its triple.
        target = name.rpartition(".")[2].split("__")[-1]
        fitting = [key for key in types if matrix_in(value, len(types[key])) is not None]
        key = fitting[0] if len(fitting) == 1 else predicted
        key = target if target in types else key
        value = {key: value} if predicted in (None, key) else {}
    matrices = {key: matrix_in(value[key], len(types[key])) for key in value if key in types}
    present = {key: matrix for key, matrix in matrices.items() if matrix is not None}
    if not present:
        return None
    main = present.get(predicted, next(iter(present.values())))
    flat = main.new_zeros(graph.num_nodes, main.shape[1])
    for key, matrix in present.items():
        if matrix.shape[1] == main.shape[1]:
            flat[torch.from_numpy(types[key])] = matrix
    return flat


def _same(first: Tensor, second: Tensor) -> bool:
    alike = first.shape == second.shape and first.dtype == second.dtype
    if not alike or torch.equal(first, second):
        return alike
    return bool(first.isnan().any()) and torch.allclose(first, second, 0, 0, equal_nan=True)
