"""The backward pass that a recording keeps beside a forward trace."""

from dataclasses import replace
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gnnviz.core.trace import Trace
from gnnviz.recording.layers import all_modules
from gnnviz.recording.losses.of_task import loss_for
from gnnviz.recording.plan import Plan
from gnnviz.recording.tracing.backward.tracer import Objective


def with_backward(trace: Trace, plan: Plan) -> Trace:
    """Unchanged where the pass cannot be followed."""
    if plan.supervised is None or plan.inputs.members is not None:
        return trace
    if not len(plan.targets.split.train) or _has_gradient_hooks(plan.model.root):
        return trace
    try:
        arguments = plan.inputs.chunks[0].arguments
        backward = plan.model.trace_backward(arguments, plan.graph, _objective(plan))
    except Exception:
        # An old torch, a checkpointed layer or a kernel without gradients: Step then says so.
        return trace
    return replace(trace, backward=backward)


def _objective(plan: Plan) -> Objective:
    assert plan.supervised is not None
    reader, task_loss = plan.supervised.reader, loss_for(plan.task_reader)
    nodes = np.arange(plan.graph.num_nodes) if plan.nodes is None else plan.nodes
    rows = np.flatnonzero(np.isin(nodes, plan.targets.split.train))

    def loss(result: Any) -> Tensor:
        output = reader.find(result, len(nodes))
        assert output is not None
        return task_loss(reader.logits(output.cpu().float()[rows]), torch.from_numpy(nodes[rows]))

    parameters = {
        f"{prefix}.{name}" if prefix else name: weight
        for prefix, module in all_modules(plan.model.root).items()
        for name, weight in module.named_parameters(recurse=False)
        if weight.requires_grad and not torch.nn.parameter.is_lazy(weight)
    }
    return Objective(loss, len(rows), "node", parameters)


def _has_gradient_hooks(model: torch.nn.Module) -> bool:
    """They are the script's own, and would take our pass for one of its steps."""
    modules = all_modules(model).values()
    on_modules = any(module._backward_hooks or module._backward_pre_hooks for module in modules)
    return on_modules or any(weight._backward_hooks for weight in model.parameters())
