"""Finds a script's held-out links among the edges that pass messages, or in its loss."""

from dataclasses import replace
from itertools import permutations
from typing import Any

import torch
from torch import Tensor

from gnnviz.core.run.facts import HeldOutEdges, HeldOutInLoss
from gnnviz.recording.adapters import library_of
from gnnviz.recording.adapters.fields import sampled_graph
from gnnviz.recording.adapters.tables import array_of
from gnnviz.recording.capture.variables import Variables
from gnnviz.recording.edge_lists import EdgeList, edges_of_graph
from gnnviz.recording.named_links import Links, named_links

_FEW, _MOST, _NEARLY_ALL = 0.05, 0.5, 0.95


def loaders_edges(loader: Any) -> list[EdgeList] | None:
    """A sampled batch numbers its nodes anew, so the graph behind it is what counts."""
    graph = sampled_graph(loader)
    return None if graph is None or library_of(graph) == "dgl" else list(edges_of_graph(graph))


def leak(messages: list[EdgeList], links: list[Links], *, in_training: bool) -> HeldOutEdges | None:
    """Validation links may rightly carry messages when the test links are scored."""
    found = []
    for held_out in links:
        if held_out.part == "test" or (held_out.part == "val" and in_training):
            leaks = (_leak(edges, held_out, messages, links) for edges in messages if len(edges))
            found += [replace(fact, in_training=in_training) for fact in leaks if fact]
    return max(found, key=lambda f: (round(f.count / f.total, 1), f.part == "test"), default=None)


def _leak(
    edges: EdgeList, held_out: Links, messages: list[EdgeList], links: list[Links]
) -> HeldOutEdges | None:
    pairs = held_out.edges
    with_kinds = edges.kinds is not None and pairs.kinds is not None
    # Another relation may rightly join the same two nodes.
    if (edges.kinds is None) != (pairs.kinds is None) and _has_several_kinds(edges, pairs):
        return None
    passing, is_reversed = edges.codes(with_kinds=with_kinds), False
    if _is_same_relation(edges, pairs, messages):
        not_loops = passing[(edges.src != edges.dst).cpu()]
        if _share(not_loops, pairs.codes(with_kinds=with_kinds)) >= _MOST:
            return None  # These are the edges for messages at that stage, and not its links.
        if held_out.non_links is not None and _share(held_out.non_links.codes(), passing) > _MOST:
            return None  # The task is to label edges that are there.
        leaked = torch.isin(pairs.codes(with_kinds=with_kinds), passing)
        if held_out.is_inferred and leaked.any() and not leaked.all():
            return None  # The positions may be those of another list.
        if leaked.float().mean() < _MOST and not with_kinds:
            mirrored = torch.isin(pairs.codes(flipped=True), passing)
            if mirrored.sum() > leaked.sum() and _is_undirected(edges, links):
                leaked, is_reversed = mirrored, True
    elif _is_reverse(edges, pairs, messages):
        leaked, is_reversed = torch.isin(pairs.codes(flipped=True), edges.codes()), True
    else:
        return None
    if not leaked.any():
        return None
    ends = (pairs.dst, pairs.src) if is_reversed else (pairs.src, pairs.dst)
    return HeldOutEdges(
        part=held_out.part,
        count=int(leaked.sum()),
        total=len(pairs),
        variable=held_out.variable,
        are_reversed=is_reversed,
        in_training=True,
        relation=edges.relation,
        pairs=array_of(torch.stack([end.cpu().long() for end in ends], dim=1)[leaked]),
    )


def _has_several_kinds(*lists: EdgeList) -> bool:
    return any(each.kinds is not None and len(each.kinds.unique()) > 1 for each in lists)


def _is_same_relation(edges: EdgeList, pairs: EdgeList, messages: list[EdgeList]) -> bool:
    if pairs.relation is not None and edges.relation is not None:
        return pairs.relation == edges.relation
    # Without their relation, pairs can be placed only where the nodes are of one type.
    types = {name for each in messages if each.relation for name in each.relation[::2]}
    return pairs.relation is None and len(types) < 2 and len({e.relation for e in messages}) == 1


def _is_reverse(edges: EdgeList, pairs: EdgeList, messages: list[EdgeList]) -> bool:
    """Whether the edges are a mirror image of the links' own relation."""
    if edges.relation is None or pairs.relation is None:
        return False
    if edges.relation[::2] != pairs.relation[::-2]:
        return False
    own = [each for each in messages if each.relation == pairs.relation]
    return any(_share(each.codes(flipped=True), edges.codes()) >= _NEARLY_ALL for each in own)


def _is_undirected(edges: EdgeList, links: list[Links]) -> bool:
    """Whether, with the links of every part put back, each edge has its reverse."""
    if edges.relation is not None and edges.relation[0] != edges.relation[2]:
        return False
    whole = [edges, *(each.edges for each in links if each.edges.relation == edges.relation)]
    codes = torch.cat([each.codes() for each in whole])
    return _share(edges.codes(flipped=True), codes) >= _NEARLY_ALL


def _share(codes: Tensor, among: Tensor) -> float:
    return float(torch.isin(codes, among).float().mean()) if len(codes) else 0.0


def scored_lists(gathered: list[Tensor]) -> list[EdgeList]:
    """`gathered` are the lists of nodes whose vectors the loss reads, after the last messages."""
    return [
        EdgeList(None, src.reshape(-1).cpu(), dst.reshape(-1).cpu())
        for src, dst in permutations(gathered, 2)
        if src.shape == dst.shape
    ]


def unnamed_links(read: Variables, gathered: list[Tensor]) -> list[Links]:
    """The pairs that a script `read` as it scored, and that its loss does not train on."""
    in_loss = [pairs.codes() for pairs in scored_lists(gathered)]
    return [
        links
        for links in named_links(read, usual_part="test")
        if links.part == "test" and len(links.edges) and not links.is_inferred
        if in_loss and all(_share(links.edges.codes(), codes) < _FEW for codes in in_loss)
    ]


def scores_non_edges(gathered: list[Tensor], messages: list[EdgeList]) -> bool:
    """Whether the loss reads any list of nodes that is not one end of a list of edges."""
    if not messages:
        return False
    edges = torch.cat([each.codes(flipped=flip) for each in messages for flip in (False, True)])
    for ends in gathered:
        others = (other for other in gathered if other is not ends and other.shape == ends.shape)
        shares = [_share(scored_lists([ends, other])[0].codes(), edges) for other in others]
        if shares and max(shares) < _NEARLY_ALL:
            return True
    return False


def links_in_loss(gathered: list[Tensor], links: list[Links]) -> HeldOutInLoss | None:
    scored = [pairs.codes() for pairs in scored_lists(gathered)]
    for pairs in (each.edges for each in links if each.part == "test" and each.edges.kinds is None):
        for codes in scored:
            count = int(torch.isin(pairs.codes(), codes).sum())
            if count >= _NEARLY_ALL * len(pairs) > 0:
                return HeldOutInLoss(part="test", noun="link", count=count, total=len(pairs))
    return None
