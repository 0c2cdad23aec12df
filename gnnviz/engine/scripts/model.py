"""The source of a script's `Model`, written out layer by layer from the real one."""

from collections.abc import Iterator
from textwrap import indent
from typing import Any

from torch import nn

from gnnviz.engine.models.base import Layer
from gnnviz.engine.scripts.plan import Plan

_ACTIVATIONS = {nn.ReLU: "F.relu({})", nn.ELU: "F.elu({})", nn.Tanh: "torch.tanh({})"}
_PYG_POOLS = {"sum": "add", "mean": "mean", "max": "max"}


def model_source(plan: Plan) -> str:
    learnable = plan.network.learnable is not None
    parts = ["super().__init__()", *["self.learnable = nn.Parameter(learnable)"] * learnable]
    steps = ['h = graph.ndata["x"]' if plan.is_dgl else "h = graph.x"]
    if learnable:
        has_fixed = plan.network.inputs.fixed is not None
        own = "h = torch.cat([h, self.learnable], dim=1)" if has_fixed else "h = self.learnable"
        steps = [*steps * has_fixed, own]
    for number, layer in enumerate(plan.stack.layers, 1):
        assert isinstance(layer, Layer)
        parts += _definitions(plan, layer, number)
        steps += _steps(plan, layer, number)
    if plan.scores_graphs:
        parts.append(f"self.head = nn.Linear({plan.stack.out_width}, {plan.targets.outputs})")
        steps += [*_readout(plan), *_dropout(plan.spec.model.dropout), "h = self.head(h)"]
    return (
        f"class Model(nn.Module):\n    def __init__(self{', learnable' * learnable}):\n"
        f"{_block(parts)}\n\n    def forward(self, graph):\n{_block([*steps, 'return h'])}\n"
    )


def _block(lines: list[str]) -> str:
    return indent("\n".join(lines), " " * 8)


def _definitions(plan: Plan, layer: Layer, number: int) -> Iterator[str]:
    in_width = layer.in_width
    if (narrow := getattr(layer, "narrow", None)) is not None:
        yield f"self.narrow{number} = nn.Linear({in_width}, {narrow.out_features}, bias=False)"
        in_width = narrow.out_features
    yield f"self.layer{number} = {_constructor(plan, layer, in_width)}"


def _constructor(plan: Plan, layer: Any, in_width: int) -> str:
    spec, widths = plan.spec.model, f"{in_width}, {layer.out_width}"
    match spec.kind, plan.library:
        case "mlp", _:
            return f"nn.Linear({widths})"
        case "graphconv", _:
            return f"GraphConv({widths}{', normalise=False' * (not layer.normalise)})"
        case "gcn", "dgl":
            return f'dglnn.GraphConv({widths}, norm="{"none" if plan.is_weighted else "both"}")'
        case "gcn", _:
            switch = "normalize" if plan.is_weighted else "add_self_loops"
            return f"gnn.GCNConv({widths}, {switch}=False)"
        case "sage", "dgl":
            return f'dglnn.SAGEConv({widths}, "{spec.aggregator}")'
        case "sage", _ if plan.is_weighted:
            return f'gnn.GraphConv({widths}, aggr="mean")'
        case "sage", _:
            aggregator = (
                '"max", project=True' if spec.aggregator == "pool" else f'"{spec.aggregator}"'
            )
            return f"gnn.SAGEConv({widths}, aggr={aggregator})"
        case "gat", _:
            _, heads, width = layer.conv.attn_l.shape
            share = layer.conv.attn_drop.p
            if plan.is_dgl:
                return f"dglnn.GATConv({in_width}, {width}, num_heads={heads}, attn_drop={share})"
            options = f"heads={heads}, dropout={share}, add_self_loops=False"
            return f"gnn.GATConv({in_width}, {width}, {options})"
    mlp = "".join(f"    {part},\n" for part in map(_plain_part, layer.conv.apply_func) if part)
    return f"{'dglnn' if plan.is_dgl else 'gnn'}.GINConv(nn.Sequential(\n{mlp}))"


def _plain_part(part: nn.Module) -> str:
    match part:
        case nn.Linear():
            return f"nn.Linear({part.in_features}, {part.out_features})"
        case nn.BatchNorm1d():
            return f"nn.BatchNorm1d({part.num_features})"
    return "" if isinstance(part, nn.Identity) else f"nn.{type(part).__name__}()"


def _steps(plan: Plan, layer: Layer, number: int) -> Iterator[str]:
    name = "z" if layer.residual and layer.dropout else "h"
    yield from _dropout(layer.dropout, name)
    given = name if getattr(layer, "narrow", None) is None else f"self.narrow{number}({name})"
    if plan.spec.model.kind != "mlp":
        given = f"graph, {given}" if plan.is_dgl else f"{given}, graph.edge_index"
    if plan.is_weighted:
        given += ', edge_weight=graph.edata["weight"]' if plan.is_dgl else ", graph.edge_weight"
    joins_heads = plan.is_dgl and plan.spec.model.kind == "gat"
    output = f"self.layer{number}({given}){'.flatten(1)' * joins_heads}"
    activated = _ACTIVATIONS.get(type(layer.activation), "{}").format(output)
    yield f"h = h + {activated}" if layer.residual else f"h = {activated}"


def _dropout(share: float, name: str = "h") -> list[str]:
    return [f"{name} = F.dropout(h, {share}, self.training)"] if share else []


def _readout(plan: Plan) -> list[str]:
    method = plan.spec.model.readout
    if method == "virtual":
        ends = "graph.batch_num_nodes().cumsum(0)" if plan.is_dgl else "graph.ptr[1:]"
        return [f"h = h[{ends} - 1]  # Each graph's last node is its virtual one."]
    if plan.is_dgl:
        return [f'h = dgl.ops.segment_reduce(graph.batch_num_nodes(), h, "{method}")']
    return [f"h = gnn.global_{_PYG_POOLS[method]}_pool(h, graph.batch, graph.num_graphs)"]
