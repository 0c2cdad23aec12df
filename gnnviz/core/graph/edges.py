"""The edges along which messages flow."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gnnviz.core.arrays import Indices, Mask, concatenated_ranges

_MOST_NODE_COPIES = 20_000_000


def joining(senders: Indices, receivers: Indices, src: int, dst: int, *, both_ways: bool) -> Mask:
    """Which of some edges lead from `src` to `dst`."""
    found = (senders == src) & (receivers == dst)
    if both_ways:
        found |= (senders == dst) & (receivers == src)
    return np.asarray(found)


@dataclass(frozen=True, eq=False)
class Incidence:
    """Edge ids grouped by one of their ends, rising within each node, as in a mailbox."""

    offsets: Indices
    edge_ids: Indices

    @classmethod
    def by(cls, ends: Indices, num_nodes: int) -> Incidence:
        offsets = np.zeros(num_nodes + 1, dtype=np.int64)
        np.cumsum(np.bincount(ends, minlength=num_nodes), out=offsets[1:])
        # Sorting (end, id) packed into one integer is several times faster than a stable argsort.
        packed = np.left_shift(ends, 32, dtype=np.int64)
        packed |= np.arange(len(ends), dtype=np.uint32)
        packed.sort()
        packed &= 0xFFFFFFFF
        return cls(offsets, packed)

    def of(self, node: int) -> Indices:
        return self.edge_ids[self.offsets[node] : self.offsets[node + 1]]

    def of_all(self, nodes: Indices) -> Indices:
        return self.edge_ids[concatenated_ranges(self.offsets[nodes], self.offsets[nodes + 1])]


@dataclass(frozen=True, eq=False)
class Edges:
    """Directed edges among `num_nodes` nodes; an edge's id is its position."""

    src: Indices
    dst: Indices
    num_nodes: int

    def __len__(self) -> int:
        return len(self.src)

    @cached_property
    def in_degrees(self) -> Indices:
        return np.bincount(self.dst, minlength=self.num_nodes)

    @cached_property
    def out_degrees(self) -> Indices:
        return np.bincount(self.src, minlength=self.num_nodes)

    @cached_property
    def incoming(self) -> Incidence:
        return Incidence.by(self.dst, self.num_nodes)

    @cached_property
    def outgoing(self) -> Incidence:
        return Incidence.by(self.src, self.num_nodes)

    def split_by(self, groups: Indices) -> Edges:
        """The same edges among copies of the nodes, one copy for each group of edges."""
        copies = (int(groups.max(initial=0)) + 1) * self.num_nodes
        if copies <= _MOST_NODE_COPIES:
            shift = np.multiply(groups, self.num_nodes, dtype=np.int32)
            src, dst = (np.add(end, shift, dtype=np.int32) for end in (self.src, self.dst))
            return Edges(src, dst, copies)
        shift = np.multiply(groups, self.num_nodes, dtype=np.int64)
        ends = np.concatenate([self.src + shift, self.dst + shift])
        used, renumbered = np.unique(ends, return_inverse=True)
        return Edges(renumbered[: len(self)], renumbered[len(self) :], len(used))

    def may_be_among(self, pairs: Indices) -> Mask:
        """A quick sieve before a search or a sort. A pair is `src * num_nodes + dst`."""
        sends, receives = np.zeros((2, self.num_nodes), dtype=bool)
        sends[pairs // self.num_nodes] = receives[pairs % self.num_nodes] = True
        return np.asarray(sends[self.src] & receives[self.dst])

    def one_way(self) -> Mask:
        """The edges whose reverse is not among the edges."""
        if not len(self):
            return np.zeros(0, dtype=bool)
        codes = self._pair_codes()
        ordered = np.sort(codes)
        two_way_pairs = ordered[:-1][(ordered[:-1] ^ ordered[1:]) == 1] >> 1
        lone = self.src != self.dst
        if len(two_way_pairs) * 2 == np.count_nonzero(lone):
            return np.zeros(len(self), dtype=bool)
        low, high = np.minimum(self.src, self.dst), np.maximum(self.src, self.dst)
        suspects = np.flatnonzero(Edges(low, high, self.num_nodes).may_be_among(two_way_pairs))
        pairs = codes[suspects] >> 1
        nearest = np.searchsorted(two_way_pairs, pairs).clip(max=len(two_way_pairs) - 1)
        lone[suspects[two_way_pairs[nearest] == pairs]] = False
        return np.asarray(lone)

    def count_mirrors(self) -> int:
        """How many edges `mirrors` gives, at a fraction of its cost."""
        _, _, lengths = _mirrored_runs(np.sort(self._pair_codes()))
        return int(lengths.sum())

    def mirrors(self) -> tuple[Indices, Indices]:
        """The edges that only list another one backwards, and the edge that each one mirrors."""
        codes = self._pair_codes()
        order = np.argsort(codes, kind="stable")
        mirror_starts, original_starts, lengths = _mirrored_runs(codes[order])
        mirrors = concatenated_ranges(mirror_starts, mirror_starts + lengths)
        originals = concatenated_ranges(original_starts, original_starts + lengths)
        return order[mirrors], order[originals]

    def _pair_codes(self) -> Indices:
        """By unordered pair and then by direction, so that a two-way pair is two adjacent codes."""
        codes = np.multiply(np.minimum(self.src, self.dst), self.num_nodes, dtype=np.int64)
        codes += np.maximum(self.src, self.dst)
        codes <<= 1
        codes += self.src > self.dst
        return codes

    def deciding_nodes(self, node: int, depth: int) -> Indices:
        """Those within `depth` hops, and their neighbours, which keep their degrees right."""
        near = self.hops_to(np.array([node]), depth) >= 0
        return np.flatnonzero(self.with_neighbours(near))

    def with_senders(self, nodes: Mask) -> Mask:
        grown = nodes.copy()
        grown[self.src[nodes.take(self.dst)]] = True
        return grown

    def with_neighbours(self, nodes: Mask) -> Mask:
        """Along the edges either way."""
        grown = self.with_senders(nodes)
        grown[self.dst[nodes.take(self.src)]] = True
        return grown

    def hops_to(self, targets: Indices, limit: int | None = None) -> Indices:
        """How many edges each node's message crosses to reach a target; -1 past `limit`."""
        return _hops(targets, self.incoming, self.src, limit)

    def hops_from(self, sources: Indices, limit: int | None = None) -> Indices:
        """How many edges a source's message crosses to reach each node; -1 past `limit`."""
        return _hops(sources, self.outgoing, self.dst, limit)


@dataclass(frozen=True, eq=False)
class MessageEdges(Edges):
    """A graph's listed rows, then the reverses that an undirected graph adds."""

    rows: Indices
    """For each message edge, the edge row that holds its edata."""


def _mirrored_runs(ordered: Indices) -> tuple[Indices, Indices, Indices]:
    """For each two-way pair in sorted codes: where its rarer direction starts, where the other
    does, and how often the rarer one is listed."""
    starts = np.flatnonzero(np.diff(ordered, prepend=-1))
    lengths = np.diff(starts, append=len(ordered))
    distinct = ordered[starts]
    forward = np.flatnonzero((distinct[:-1] ^ distinct[1:]) == 1)
    backward = forward + 1
    forward_is_rarer = lengths[forward] < lengths[backward]
    rarer = np.where(forward_is_rarer, forward, backward)
    commoner = np.where(forward_is_rarer, backward, forward)
    return starts[rarer], starts[commoner], lengths[rarer]


def _hops(start: Indices, incidence: Incidence, far_ends: Indices, limit: int | None) -> Indices:
    hops = np.full(len(incidence.offsets) - 1, -1, dtype=np.int32)
    frontier, distance = np.asarray(start, dtype=np.int64), 0
    while len(frontier):
        hops[frontier] = distance
        if distance == limit:
            break
        reached = far_ends[incidence.of_all(frontier)]
        frontier = np.unique(reached[hops[reached] < 0])
        distance += 1
    return hops
