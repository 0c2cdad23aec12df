"""The user's model, run by us in evaluation mode so that their loop cannot notice."""

import copy
import sys
from collections.abc import Iterator, Mapping
from contextlib import AbstractContextManager, ExitStack, contextmanager, nullcontext
from functools import cached_property
from typing import Any

import torch
from torch import Tensor, nn

from gnnviz.core.errors import UserError
from gnnviz.core.graph import Graph
from gnnviz.core.trace import Trace
from gnnviz.recording import budget
from gnnviz.recording.adapters import is_graph, library_of, shallow_copy
from gnnviz.recording.capture.calls import Arguments, CapturedCall, leaves
from gnnviz.recording.capture.hooks import HOOKS
from gnnviz.recording.capture.quiet import silently
from gnnviz.recording.forward_pass import ForwardPass
from gnnviz.recording.layers import Outputs, all_modules, copied, find_layers, watching
from gnnviz.recording.losses.record import operation
from gnnviz.recording.tracing.backward.tracer import Objective, trace_backward
from gnnviz.recording.tracing.tracer import trace_model, undisturbed


def unwrapped(module: Any) -> nn.Module:
    """Without the wrappers of `torch.compile` and of data parallelism."""
    if not isinstance(module, nn.Module):
        raise UserError(f"The model must be a torch.nn.Module, not {type(module).__name__}.")
    if isinstance(module, nn.parallel.DistributedDataParallel | nn.DataParallel):
        return unwrapped(module.module)
    return unwrapped(module._modules["_orig_mod"]) if "_orig_mod" in module._modules else module


class RecordedModel:
    """A module and one of its methods, with any modules that the script runs around that."""

    def __init__(self, module: nn.Module, method: str = "") -> None:
        self.module, self.method = unwrapped(module), method
        self.root = self.module
        """Holds every part."""
        self.name = type(self.module).__name__
        self.autocast: tuple[str, torch.dtype] | None = None
        self._sources: dict[Any, tuple[Any, Arguments]] = {}
        self._heads: list[tuple[Any, Any, bool]] = []
        self.tables: dict[str, nn.Embedding] = {}
        """For a model that only looks nodes up: its tables, which are read and never run."""
        self._changes_arguments: bool | None = None

    @classmethod
    def of(cls, forward: ForwardPass, variables: Mapping[str, Any]) -> "RecordedModel":
        """The script's variables name the parts."""
        model = cls(forward.main.module, forward.main.method)
        for path, call in forward.sources.items():
            model._sources[path] = _function(call), call.arguments
        for head in forward.heads:
            rectifies = any(operation(node) == "Relu" for node, _ in head.edges[:-1])
            model._heads.append((_function(head.call), head.reads.path, rectifies))
        parts = list(dict.fromkeys(unwrapped(call.module) for call in forward.calls))
        if not set(parts) <= set(model.module.modules()):
            names: dict[int, str] = {}
            for name, value in variables.items():
                names.setdefault(id(value), name)
            model.root = nn.Module()
            for part in parts:
                name = names.get(id(part), type(part).__name__).rpartition(".")[2].strip("'")
                while name in model.root._modules:
                    name += "'"
                model.root._modules[name] = part
        return model

    @property
    def is_one_call(self) -> bool:
        """Whether a call of the module gives the model's output."""
        return not self._heads

    @property
    def computed_arguments(self) -> set[Any]:
        """The paths of the arguments that other parts of the model work out."""
        return set(self._sources)

    @property
    def device(self) -> torch.device:
        return next((weight.device for weight in self.root.parameters()), torch.device("cpu"))

    @cached_property
    def layers(self) -> dict[nn.Module, str]:
        return find_layers(self.root)

    def use_tables(self, nodes: int) -> bool:
        """Whether it has a table with a row for each node, as node2vec and TransE do."""
        self.tables = {
            name or "embedding": part
            for name, part in all_modules(self.root).items()
            if isinstance(part, nn.Embedding) and part.num_embeddings == nodes
        }
        return bool(self.tables)

    def check_runs_alone(self) -> None:
        names = (type(module).__name__ for module in self.root.modules())
        if any(name.startswith(("FSDP", "FullySharded")) for name in names):
            raise UserError("A sharded model cannot be run by one process alone.")

    def run(self, arguments: Arguments, layers: Mapping[nn.Module, str]) -> tuple[Outputs, Any]:
        """Copies of those layers' outputs, and of the model's."""
        with self._isolated(), undisturbed(self.root), watching(layers) as outputs:
            return outputs, copied(self._forward(self._private(arguments)))

    def result(self, arguments: Arguments) -> Any:
        with self.evaluating():
            return self._forward(self._private(arguments))

    @contextmanager
    def evaluating(self) -> Iterator[None]:
        with self._isolated(), undisturbed(self.root):
            yield

    def uncached(self, arguments: Arguments) -> Any:
        """The result on other edges than a `cached=True` layer has kept. Needs `evaluating`."""
        for attributes in self._attributes_with_caches:
            attributes.update({name: None for name in attributes if name.startswith("_cached")})
        return self._forward(self._private(arguments))

    @cached_property
    def _attributes_with_caches(self) -> list[dict[str, Any]]:
        every = map(vars, all_modules(self.root).values())
        return [each for each in every if any(name.startswith("_cached") for name in each)]

    def trace(self, arguments: Arguments, graph: Graph, nodes: Any = None) -> Trace:
        """`nodes` says which of the graph's nodes a sampled batch holds."""
        private = self._private(arguments)

        def call(*args: Any, **kwargs: Any) -> Any:
            return self._forward(Arguments(args, kwargs))

        with self._isolated():
            return trace_model(
                self.root,
                private.args,
                graph,
                kwargs=private.kwargs,
                call=call,
                nodes=nodes,
                most_bytes=budget.MOST_BYTES_TRACED,
            )

    def trace_backward(self, arguments: Arguments, graph: Graph, objective: Objective) -> Trace:
        def call(*args: Any, **kwargs: Any) -> Any:
            return self._forward(Arguments(args, kwargs))

        with self._isolated(), torch.inference_mode(False), torch.enable_grad():
            private = self._private(arguments).map(lambda _, value: _with_gradient(value))
            return trace_backward(
                self.root, private.args, graph, objective, kwargs=private.kwargs, call=call
            )

    def _forward(self, arguments: Arguments) -> Any:
        def computed(path: Any, value: Any) -> Any:
            if path not in self._sources:
                return value
            function, given = self._sources[path]
            return function(*given.args, **given.kwargs)

        arguments = arguments.map(computed) if self._sources else arguments
        versions = _versions(arguments)
        function = getattr(self.module, self.method) if self.method else self.module
        result = function(*arguments.args, **arguments.kwargs)
        self._changes_arguments = self._changes_arguments or versions != _versions(arguments)
        for head, path, rectifies in self._heads:
            value = dict(leaves(result))[path]
            result = head(value.relu() if rectifies else value)
        return result

    def _private(self, arguments: Arguments) -> Arguments:
        """Graphs of our own, for a model to write into. Tensors too, unless it leaves them be."""
        device, copies_tensors = self.device, self._changes_arguments is not False

        def private(_: Any, value: Any) -> Any:
            library = library_of(value)
            if isinstance(value, Tensor):
                is_copied = copies_tensors and not isinstance(value, nn.Parameter)
                value = value.clone() if is_copied else value
            elif is_graph(value) or library == "torch_geometric":
                value = shallow_copy(value)
            is_movable = isinstance(value, Tensor) or library in ("dgl", "torch_geometric")
            return value.to(device) if is_movable and hasattr(value, "to") else value

        return arguments.map(private)

    @contextmanager
    def _isolated(self) -> Iterator[None]:
        with ExitStack() as stack:
            for context in (HOOKS.paused(), silently(), _uncompiled(), _attributes_kept(self.root)):
                stack.enter_context(context)
            if self.autocast is not None:
                stack.enter_context(torch.autocast(*self.autocast, cache_enabled=False))
            yield


def _with_gradient(value: Any) -> Any:
    """Features as copies that autograd follows, and that a model may still change in place."""
    if library_of(value) == "torch_geometric" and hasattr(value, "node_stores"):
        for store in value.node_stores:
            if "x" in store:
                store.x = _with_gradient(store.x)
    if type(value) is not Tensor or value.layout != torch.strided:
        return value
    if value.ndim < 2 or not value.is_floating_point():
        return value
    return value.detach().clone().requires_grad_().clone()


def _function(call: CapturedCall) -> Any:
    module = unwrapped(call.module)
    return getattr(module, call.method) if call.method else module


def _versions(arguments: Arguments) -> list[int]:
    return [tensor._version for tensor in arguments.tensors() if not tensor.is_inference()]


def _uncompiled() -> AbstractContextManager[Any]:
    """A compiled part would be compiled anew for our pass, and would hide its layers."""
    if "torch._dynamo" in sys.modules and hasattr(torch.compiler, "set_stance"):
        return torch.compiler.set_stance("force_eager")
    return nullcontext()


@contextmanager
def _attributes_kept(model: nn.Module) -> Iterator[None]:
    """Models keep things on `self` during a pass, for their loss to read afterwards."""
    saved = [(vars(module), dict(vars(module))) for module in all_modules(model).values()]
    try:
        for live, kept in saved:
            live.update({k: copy.copy(v) for k, v in kept.items() if type(v) in (list, dict)})
        yield
    finally:
        for live, kept in saved:
            live.clear()
            live.update(kept)
