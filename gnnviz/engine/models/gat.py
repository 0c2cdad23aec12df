"""Graph attention: h_i' = act(Σ_j α_ij W h_j + b), α_ij = softmax_j LeakyReLU(a·[W h_j, W h_i])."""

import torch
from torch import Tensor

from gnnviz.core.specs import ModelSpec
from gnnviz.engine.adjacency import Adjacency
from gnnviz.engine.graphs import Features, edge_weights
from gnnviz.engine.kernels import dense_linear
from gnnviz.engine.models.base import Layer, linear
from gnnviz.engine.rng import drop_values
from gnnviz.engine.sparse import Rows
from gnnviz.recording.adapters.dgl.runtime import DGLGraph, dglnn


class GATLayer(Layer):
    """A hidden layer joins its heads side by side; the last has one head."""

    reads_one_hop = True
    self_loops = True

    def __init__(self, spec: ModelSpec, in_width: int, out_width: int, last: bool) -> None:
        heads = 1 if last else spec.heads
        super().__init__(spec, in_width, out_width * heads, last)
        self.conv = dglnn.GATConv(
            in_width, out_width, heads, attn_drop=spec.dropout, allow_zero_in_degree=True
        )

    def convolve(self, g: DGLGraph, h: Features) -> Tensor:
        return self.conv(g, h, edge_weight=edge_weights(g)).flatten(1)

    def convolve_fast(self, adjacency: Adjacency, h: Rows) -> Tensor:
        # Imported late: numba takes a third of a second that other models need not wait.
        from gnnviz.engine.attention import attend

        conv, mailboxes = self.conv, adjacency.mailboxes
        _, heads, width = conv.attn_l.shape
        projected = linear(conv.fc, h)
        # Each head's vector, with zeros for the other heads' units: one product gives all scores.
        vectors = torch.eye(heads)[:, :, None] * torch.stack([conv.attn_l, conv.attn_r])
        scores = dense_linear(projected, vectors.view(2 * heads, -1))
        as_sender, as_receiver = scores[:, :heads], scores[: adjacency.num_receivers, heads:]
        values, slope = projected.view(-1, heads, width), conv.leaky_relu.negative_slope
        factors = self._edge_factors(adjacency, heads)
        total = attend(mailboxes, values, as_sender, as_receiver, slope, factors)
        return total.flatten(1) + conv.bias

    def _edge_factors(self, adjacency: Adjacency, heads: int) -> Tensor | None:
        """What multiplies the attention: the edge's weight, and attention dropout."""
        weights, edge_ids = adjacency.edge_weights, adjacency.mailboxes.edge_ids
        share = self.conv.attn_drop.p if self.training else 0
        if weights is None and not share:
            return None
        factors = torch.ones(len(edge_ids), heads)
        if weights is not None:
            factors *= weights[:, None]
        return drop_values(factors, share) if share else factors
