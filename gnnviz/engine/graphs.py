"""What layers read from a DGL graph or block."""

import numpy as np
import torch
from torch import Tensor

from gnnviz.core.arrays import Floats
from gnnviz.core.errors import UserError
from gnnviz.core.graph import Graph
from gnnviz.engine.sparse import Rows
from gnnviz.recording.adapters.dgl.building import WEIGHT
from gnnviz.recording.adapters.dgl.runtime import DGLGraph

Features = Tensor | tuple[Tensor, Tensor]
"""As in DGL, a pair holds the senders' rows and the receivers', for one relation of many."""


def message_weights(graph: Graph, column_name: str | None) -> Floats | None:
    """A weight for each message edge. An edge without one counts as 1."""
    if column_name is None:
        return None
    column = graph.edge_column(column_name)
    if column.is_text or column.width != 1:
        raise UserError(f"Edge weights must be single numbers, and {column_name!r} is not.")
    weights = column.dense().reshape(-1)
    if np.abs(np.nan_to_num(weights.astype(float))).max(initial=0) > np.finfo(np.float32).max:
        raise UserError(f"{column_name!r} holds an infinite weight. Mend it, or use no weights.")
    return np.nan_to_num(weights.astype(np.float32), nan=1.0)[graph.messages.rows]


def edge_weights(g: DGLGraph) -> Tensor | None:
    return g.edata.get(WEIGHT)


def weights_or_ones(g: DGLGraph) -> Tensor:
    weights = edge_weights(g)
    return torch.ones(g.num_edges()) if weights is None else weights


def one_for_each_receiver(g: DGLGraph) -> Tensor:
    return torch.ones(g.num_dst_nodes())


def weighted_degrees(g: DGLGraph) -> tuple[Tensor, Tensor]:
    """The weight that each node sends and receives in all; a block carries the whole graph's."""
    if g.is_block:
        return g.srcdata["sent"], g.dstdata["received"]
    src, dst = g.edges()
    weights = weights_or_ones(g)
    sent = src.bincount(weights, g.num_src_nodes())
    received = dst.bincount(weights, g.num_dst_nodes())
    return sent.float(), received.float()


def first_rows(h: Rows, count: int) -> Rows:
    """A block lists the nodes that receive first."""
    if count == h.shape[0]:
        return h
    return h[:count] if isinstance(h, Tensor) else h[np.arange(count)]
