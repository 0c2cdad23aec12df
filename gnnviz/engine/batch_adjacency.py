"""The fast route's forms of some of a collection's graphs, cut out of the whole collection's.

No edge joins two graphs, so their normalisation and their first round are the same in any batch.
"""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from gnnviz.analysis.compiling import compiled
from gnnviz.core.arrays import Array, Indices
from gnnviz.engine.adjacency import Adjacency, Mailboxes
from gnnviz.engine.linear_rounds import LinearRound, RoundMatrices
from gnnviz.engine.sparse import Pattern, SparseMatrix
from gnnviz.recording.adapters.dgl.runtime import DGLGraph


class BatchAdjacency(Adjacency):
    """`nodes` are the collection's, in the order of the graph that `make_graph` would build."""

    def __init__(
        self,
        collection: Adjacency,
        nodes: Indices,
        node_counts: Indices,
        make_graph: Callable[[], DGLGraph],
    ) -> None:
        super().__init__(collection.whole)
        self._collection, self._nodes, self._make_graph = collection, nodes, make_graph
        self.num_receivers, self.node_counts = len(nodes), torch.from_numpy(node_counts)

    @cached_property
    def g(self) -> DGLGraph:
        return self._make_graph()

    @cached_property
    def mailboxes(self) -> Mailboxes:
        whole, nodes = self._collection.mailboxes, self._nodes
        width = self._collection.num_receivers
        return Mailboxes(*_cut(whole.offsets, whole.senders, whole.edge_ids, width, nodes, nodes))

    def _make_matrices(self, round_: LinearRound) -> RoundMatrices:
        return _BatchMatrices(self._collection.matrices(round_), self._nodes, round_.lanes)

    def _gather_constant(self, round_: LinearRound) -> Tensor:
        gathered = self._collection.gathered_constant(round_)
        return gathered.index_select(0, torch.from_numpy(self._nodes))


@dataclass(frozen=True, eq=False)
class _BatchMatrices:
    whole: RoundMatrices
    nodes: Indices
    lanes: int

    @cached_property
    def by_sender(self) -> SparseMatrix:
        return _Submatrix(self.whole.by_sender, self.nodes, self._by_lane)

    @cached_property
    def by_receiver(self) -> SparseMatrix:
        return _Submatrix(self.whole.by_receiver, self._by_lane, self.nodes)

    def gathers_first(self, in_width: int, out_width: int) -> bool:
        return self.whole.gathers_first(in_width, out_width)

    @property
    def _by_lane(self) -> Indices:
        if self.lanes == 1:
            return self.nodes
        return np.stack([self.nodes * self.lanes + lane for lane in range(self.lanes)], 1).ravel()


class _Submatrix(SparseMatrix):
    """Rows whose values all lie in `columns`."""

    def __init__(self, whole: SparseMatrix, rows: Indices, columns: Indices) -> None:
        arrays = (whole.pattern.offsets, whole.pattern.columns, whole.values)
        cut = _cut(*(each.numpy() for each in arrays), whole.shape[1], rows, columns)
        offsets, kept, values = map(torch.from_numpy, cut)
        super().__init__(Pattern((len(rows), len(columns)), offsets, kept), values)
        self._whole, self._rows, self._columns = whole, rows, columns

    @cached_property
    def transposed(self) -> SparseMatrix:
        return _Submatrix(self._whole.transposed, self._columns, self._rows)


@compiled()
def _cut(
    offsets: Array, columns: Array, values: Array, width: int, rows: Indices, kept: Indices
) -> tuple[Array, Array, Array]:
    """Some rows of a CSR matrix, with each column numbered by its place in `kept`."""
    place_of = np.empty(width, columns.dtype)
    for place in range(len(kept)):
        place_of[kept[place]] = place
    cut_offsets = np.zeros(len(rows) + 1, offsets.dtype)
    for place, row in enumerate(rows):
        cut_offsets[place + 1] = cut_offsets[place] + offsets[row + 1] - offsets[row]
    cut_columns = np.empty(cut_offsets[-1], columns.dtype)
    cut_values = np.empty(cut_offsets[-1], values.dtype)
    first = 0
    for last, row in enumerate(rows):
        # Consecutive rows are copied together: a loop for each row would be mostly mispredicted.
        if last + 1 < len(rows) and rows[last + 1] == row + 1:
            continue
        source, target = np.int64(offsets[rows[first]]), np.int64(cut_offsets[first])
        for step in range(offsets[row + 1] - source):
            cut_columns[target + step] = place_of[columns[source + step]]
            cut_values[target + step] = values[source + step]
        first = last + 1
    return cut_offsets, cut_columns, cut_values
