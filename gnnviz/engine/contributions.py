"""Which nodes drove a graph's prediction."""

import torch

from gnnviz.core.arrays import Floats
from gnnviz.engine.models.graph_classifier import GraphClassifier
from gnnviz.engine.network import Network


def node_contributions(network: Network) -> Floats:
    """(nodes, classes): each node's part in each logit of the one graph that `network` is on.

    It is gradient × value at the last layer whose nodes reach the output. Pooling and the
    classifier are piecewise linear, so with pooling the parts add up to the logits less their
    bias. A virtual node hears of the others one layer earlier, and there they are an estimate.
    """
    model, g = network.model.eval(), network.g
    assert isinstance(model, GraphClassifier)
    x = network.inputs.dense().detach().requires_grad_()
    states = [x, *model.node_states(g, x)]
    heard = states[-2 if model.has_virtual_nodes else -1]
    logits = model.head(model.readout(g, states[-1]))[0]
    gradients = [torch.autograd.grad(logit, heard, retain_graph=True)[0] for logit in logits]
    parts = torch.stack([(gradient * heard).sum(dim=1) for gradient in gradients], dim=1)
    return parts[: len(x)].detach().numpy()
