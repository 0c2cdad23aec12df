"""A round whose messages are weighted sums, as the sparse matrices that compute it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Protocol

import numpy as np
from scipy.sparse import csr_array
from torch import Tensor

from gnnviz.engine.sparse import SparseMatrix
from gnnviz.recording.adapters.dgl.runtime import DGLGraph

Coefficients = Callable[[DGLGraph], Tensor]

_SPARSE_COST = 4
"""A multiplication in a sparse product costs about as much as this many in a dense one."""


class LinearRound(NamedTuple):
    of_edges: Coefficients
    of_own_rows: Coefficients | None = None
    """One for each receiver, where it adds its own row."""
    lanes: int = 1
    """2 where the own row has a weight matrix to itself."""


class RoundMatrices(Protocol):
    @property
    def by_sender(self) -> SparseMatrix:
        """Multiplies a row for each sender and lane, and gives a row for each receiver."""

    @property
    def by_receiver(self) -> SparseMatrix:
        """Multiplies a row for each sender, and gives a row for each receiver and lane."""

    def gathers_first(self, in_width: int, out_width: int) -> bool:
        """Whether (A h) W is less work than A (h W)."""


@dataclass(frozen=True, eq=False)
class WeightedEdges:
    """Edges, each with a coefficient, and with a lane that says which weight matrix it uses."""

    by_sender: SparseMatrix
    lanes: int

    @classmethod
    def of(cls, g: DGLGraph, round_: LinearRound) -> "WeightedEdges":
        """The graph's edges take the first lane, and each receiver's own loop takes the last."""
        own = np.empty(0) if round_.of_own_rows is None else round_.of_own_rows(g).numpy()
        loops, lanes = np.arange(len(own)), round_.lanes
        src, dst = (np.concatenate([end.numpy(), loops], dtype=np.int32) for end in g.edges())
        columns = src * lanes
        columns[g.num_edges() :] += lanes - 1
        values = np.concatenate([round_.of_edges(g).numpy(), own], dtype=np.float32)
        shape = g.num_dst_nodes(), g.num_src_nodes() * lanes
        return cls(SparseMatrix.of(csr_array((values, (dst, columns)), shape)), lanes)

    @property
    def senders(self) -> int:
        return self.by_sender.shape[1] // self.lanes

    @property
    def receivers(self) -> int:
        return self.by_sender.shape[0]

    @cached_property
    def by_receiver(self) -> SparseMatrix:
        if self.lanes == 1:
            return self.by_sender
        edges = self.by_sender.to_scipy().tocoo(copy=False)
        src, lane = np.divmod(edges.col, self.lanes)
        shape = self.receivers * self.lanes, self.senders
        return SparseMatrix.of(csr_array((edges.data, (edges.row * self.lanes + lane, src)), shape))

    def gathers_first(self, in_width: int, out_width: int) -> bool:
        edge_cost = self.by_sender.values.numel() * _SPARSE_COST
        row_cost = self.lanes * in_width * out_width
        gathering_first = edge_cost * in_width + self.receivers * row_cost
        projecting_first = self.senders * row_cost + edge_cost * out_width
        return gathering_first <= projecting_first
