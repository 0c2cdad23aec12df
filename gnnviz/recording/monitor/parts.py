"""The names of a model's modules and weights, and the lines that made them."""

import re
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any

from torch import Tensor, nn

from gnnviz.core.run.facts import Place
from gnnviz.core.run.health import WatchedLayer
from gnnviz.recording.layers import all_modules, is_convolution, takes_graph
from gnnviz.recording.monitor.source import Source

_REPEATING_LAYERS = ("SGConv", "APPNP", "APPNPConv")
"""They pass on only the last of several rounds. Others, such as TAGConv, keep every round."""
_OF_RELATION = re.compile(r"(.+?)(?:\.convs)?\.<?([^.]+?)_{2,3}([^.]+?)_{2,3}([^.>]+)>?")
"""How PyG names a layer's convolution for one relation."""


def weights_in(module: nn.Module) -> list[Tensor]:
    """Those in plain lists too."""
    parts = all_modules(module).values()
    weights = (weight for part in parts for weight in part.parameters(recurse=False))
    ready = (weight for weight in weights if not nn.parameter.is_lazy(weight))
    return list({id(weight): weight for weight in ready}.values())


def size_of(weights: Iterable[Tensor]) -> int:
    return sum(weight.numel() for weight in weights)


class ModelParts:
    """`variables` are the script's, which name the modules that it keeps beside the model."""

    def __init__(
        self,
        root: nn.Module,
        layers: Mapping[nn.Module, str],
        variables: Mapping[str, Any] | None = None,
    ) -> None:
        self.root = root
        self.layers = dict(layers) or {root: type(root).__name__}
        self.name_of: dict[nn.Module, str] = {}
        self.parent_of: dict[nn.Module, tuple[nn.Module, str]] = {}
        """The module that holds each, and its name there."""
        self.owner_of: dict[int, tuple[nn.Module | None, str]] = {}
        """By a weight's `id`: its module, and its name there."""
        self._variable_of: dict[nn.Module, str] = {}
        self._add(root, "")
        for name, value in sorted((variables or {}).items(), key=lambda pair: pair[0].count(".")):
            if issubclass(type(value), nn.Module):
                self._variable_of.setdefault(value, name.rstrip("'"))
                self._add(value, name.rstrip("'"))
            elif issubclass(type(value), nn.Parameter):
                self.owner_of.setdefault(id(value), (None, name.rstrip("'")))
        self.name_of |= self.layers
        self.name_of[root] = self.name_of[root] or self._variable_of.get(root, "model")
        self.source = Source(self.name_of)
        self.weights_of = {name: weights_in(layer) for layer, name in self.layers.items()}
        self.layer_of = {id(w): name for name, weights in self.weights_of.items() for w in weights}

    def _add(self, top: nn.Module, prefix: str) -> None:
        modules = all_modules(top)
        for name, module in modules.items():
            if module in self.name_of:
                continue
            self.name_of[module] = ".".join(filter(None, (prefix, name)))
            above = name
            while above:
                above = above.rpartition(".")[0]
                if above in modules:
                    self.parent_of[module] = modules[above], name[len(above) :].lstrip(".")
                    break
            for own_name, weight in _own_weights(module):
                self.owner_of.setdefault(id(weight), (module, own_name))

    def ancestors(self, module: nn.Module) -> Iterator[nn.Module]:
        """Itself first."""
        yield module
        while module in self.parent_of:
            module = self.parent_of[module][0]
            yield module

    def is_registered(self, module: nn.Module) -> bool:
        """Whether torch finds it from the top."""
        chain = (self.parent_of.get(each) for each in self.ancestors(module))
        return all(name in parent._modules for parent, name in filter(None, chain))

    def weight_name(self, weight: Tensor) -> str:
        module, own_name = self.owner_of[id(weight)]
        if module is None or module is self.root:
            return own_name
        return f"{self.name_of[module]}.{own_name}"

    def weight_place(self, weight: Tensor) -> Place | None:
        module, own_name = self.owner_of[id(weight)]
        if module is None:
            return self.source.variable_place(own_name.partition(".")[0])
        return self.source.attribute_place(module, own_name.partition(".")[0]) or self.place(module)

    def place(self, module: nn.Module) -> Place | None:
        """The user's line that made it, or the nearest thing that holds it."""
        for each in self.ancestors(module):
            place = None
            if each in self.parent_of:
                parent, name = self.parent_of[each]
                place = self.source.attribute_place(parent, name.partition(".")[0])
            if place is None and each in self._variable_of:
                place = self.source.variable_place(self._variable_of[each].partition(".")[0])
            if place is not None:
                return place
        return None

    def watched(self) -> dict[str, WatchedLayer]:
        places: dict[Any, Place | None] = {}
        watched = {}
        for layer, name in self.layers.items():
            # The layers of one list share a line, and finding it takes a while.
            parent, own_name = self.parent_of.get(layer, (None, name))
            key = parent if isinstance(parent, nn.ModuleList) else (parent, own_name)
            if key not in places:
                places[key] = self.place(layer)
            size = size_of(self.weights_of[name])
            watched[name] = WatchedLayer(name, _kind(layer), size, _hops(layer), places[key])
            if of_relation := _OF_RELATION.fullmatch(name):
                part_of, source, relation, target = of_relation.groups()
                triple = source, relation, target
                watched[name] = replace(watched[name], part_of=part_of, relation=triple)
        return watched


def _own_weights(module: nn.Module) -> Iterator[tuple[str, Tensor]]:
    """With the tensors that need a gradient and that torch does not count as parameters."""
    yield from module.named_parameters(recurse=False)
    for name, held in vars(module).items():
        if name.startswith("_"):
            continue
        if type(held) in (list, tuple, dict):
            items = held.items() if isinstance(held, dict) else enumerate(held)
            candidates = [(f"{name}.{key}", item) for key, item in items]
        else:
            candidates = [(name, held)]
        for key, value in candidates:
            if isinstance(value, Tensor) and value.requires_grad and value.is_leaf:
                yield key, value


def _kind(layer: nn.Module) -> str:
    kind = type(layer)
    is_built_in = kind.__module__.startswith("gnnviz")
    return kind.__name__.removesuffix("Layer") if is_built_in else kind.__name__


def _hops(layer: nn.Module) -> int:
    if not is_convolution(layer):
        return int(takes_graph(layer))
    if type(layer).__name__ in _REPEATING_LAYERS:
        return int(vars(layer).get("K", vars(layer).get("_k", 1)))
    return 1
