"""Sets the weights that a loss depends on against those that the optimisers hold."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import torch
from torch import Tensor, nn

from gnnviz.core.run.facts import NoGradient, Place, UntrainedWeights
from gnnviz.recording.layers import is_convolution
from gnnviz.recording.monitor.autograd import leaves_under
from gnnviz.recording.monitor.parts import ModelParts, size_of, weights_in
from gnnviz.recording.monitor.replay import OperationWatcher, Pass, dense_floats, operation_name
from gnnviz.recording.monitor.source import is_users_class, present_place

_CUTS = {
    "detach": "detach()",
    "data": ".data",
    "tensor": "torch.tensor()",
    "numpy": "numpy()",
    "tolist": "tolist()",
}
_CONTAINERS = (nn.ModuleList, nn.ModuleDict, nn.Sequential, nn.ParameterList, nn.ParameterDict)


@dataclass(frozen=True, eq=False)
class Group:
    """Weights that have one name: a whole module, or a single tensor."""

    name: str
    module: nn.Module | None
    weights: list[Tensor]


def grouped(parts: ModelParts, weights: Iterable[Tensor]) -> list[Group]:
    """Each weight with the largest module, up to a layer, that has no others to train."""
    chosen = {id(weight): weight for weight in weights if id(weight) in parts.owner_of}
    by_module: dict[nn.Module, list[Tensor]] = defaultdict(list)
    single, is_whole = [], dict[nn.Module, bool]()
    for key, weight in chosen.items():
        owner, largest = parts.owner_of[key][0], None
        for module in () if owner is None else parts.ancestors(owner):
            if module not in is_whole:
                trainable = [id(each) for each in weights_in(module) if each.requires_grad]
                is_whole[module] = bool(trainable) and all(each in chosen for each in trainable)
            # The layers of one dict are a layer's relations or types, and count as one.
            is_past_layer = largest in parts.layers and not isinstance(module, nn.ModuleDict)
            is_too_large = is_past_layer or (largest is not None and module is parts.root)
            if not is_whole[module] or is_too_large or not isinstance(weight, nn.Parameter):
                break
            largest = module
        if largest is None:
            single.append(Group(parts.weight_name(weight), None, [weight]))
        else:
            by_module[largest].append(weight)
    order = {module: position for position, module in enumerate(parts.name_of)}
    whole = [Group(parts.name_of[m], m, by_module[m]) for m in sorted(by_module, key=order.get)]  # type: ignore[arg-type]
    return whole + single


def _where(parts: ModelParts, groups: list[Group]) -> dict[str, Any]:
    first = groups[0]
    if first.module is None:
        place = parts.weight_place(first.weights[0])
    else:
        place = parts.place(first.module)
    return {
        "layers": tuple(group.name for group in groups),
        "count": sum(size_of(group.weights) for group in groups),
        "place": place or parts.source.place,
    }


def untrained_facts(
    parts: ModelParts, idle: list[Tensor], usual_reason: str
) -> Iterator[UntrainedWeights]:
    """`idle` weights affect the loss, and nothing changes them."""
    by_reason = defaultdict(list)
    for weight in (weight for weight in idle if id(weight) in parts.owner_of):
        module, name = parts.owner_of[id(weight)]
        if not isinstance(weight, nn.Parameter):
            by_reason["plain-tensor"].append(weight)
        elif module is not None and not (parts.is_registered(module) and "." not in name):
            by_reason["unregistered"].append(weight)
        else:
            by_reason[usual_reason].append(weight)
    for reason, weights in by_reason.items():
        yield UntrainedWeights(reason=reason, **_where(parts, grouped(parts, weights)))  # type: ignore[arg-type]


class _Cuts(OperationWatcher):
    """Notes where the user's code takes a value out of the autograd record."""

    def __init__(self, parts: ModelParts) -> None:
        super().__init__(dict(parts.name_of))
        self.cuts: list[tuple[str, Place | None, set[int]]] = []
        """With the weights behind each."""

    def __torch_function__(
        self, function: Callable[..., Any], types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        name = operation_name(function)
        live = [each for each in dense_floats((args, kwargs or {})) if each.requires_grad]
        if live and not torch.is_grad_enabled():
            self.cuts.append(("torch.no_grad()", present_place(), leaves_under(live)))
        elif live and name in _CUTS:
            self.cuts.append((_CUTS[name], present_place(), leaves_under(live)))
        return function(*args, **(kwargs or {}))


def no_gradient_facts(
    parts: ModelParts, weights: list[Tensor], forward: Pass | None, called: Iterable[nn.Module]
) -> Iterator[NoGradient]:
    """`weights` are an optimiser's that never had a gradient. `called` modules are known to run."""
    groups = [group for group in grouped(parts, weights) if _is_users_choice(parts, group)]
    if not groups:
        return
    watcher = _Cuts(parts)
    if forward is not None:
        forward.attempt(watcher, with_gradients=True)
    ran = {*watcher.ran, *called}
    by_reason = defaultdict(list)
    for group in groups:
        if group.module is None:
            by_reason["unread"].append(group)
        elif ran.isdisjoint(group.module.modules()):
            by_reason["never-called"].append(group)
        else:
            by_reason["cut-off"].append(group)
    for reason, found in by_reason.items():
        where, cut_by = _where(parts, found), ""
        keys = {id(weight) for group in found for weight in group.weights}
        cuts = [cut for cut in watcher.cuts if not keys.isdisjoint(cut[2])]
        if cuts and reason == "cut-off":
            cut_by, place, _ = max(cuts, key=lambda cut: len(keys & cut[2]))
            where["place"] = place or where["place"]
        are_norms = all("Norm" in type(group.module).__name__ for group in found)
        yield NoGradient(reason=reason, cut_by=cut_by, are_norms=are_norms, **where)  # type: ignore[arg-type]


def _is_users_choice(parts: ModelParts, group: Group) -> bool:
    """A library's layer may keep weights for options that are off.

    Of a layer for each type or relation, the last is needed for the predicted type alone.
    """
    if group.module is None:
        holder = parts.owner_of[id(group.weights[0])][0]
    else:
        holder = parts.parent_of.get(group.module, (None, ""))[0]
    for module in () if holder is None else parts.ancestors(holder):
        if isinstance(module, nn.ModuleDict | nn.ParameterDict):
            return False
        if not isinstance(module, _CONTAINERS):
            is_traced = isinstance(module, torch.fx.GraphModule)
            inherits_spares = group.module is None and is_convolution(module)
            return is_traced or (is_users_class(type(module)) and not inherits_spares)
    return True
