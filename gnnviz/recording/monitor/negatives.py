"""Finds pairs that a loss takes for links and for non-links at once."""

from collections.abc import Iterator

import torch
from torch import Tensor

from gnnviz.core.run.facts import FalseNegatives
from gnnviz.recording.capture.variables import Variables
from gnnviz.recording.edge_lists import EdgeList
from gnnviz.recording.losses.links import gathered_ends
from gnnviz.recording.monitor.autograd import Record, saved
from gnnviz.recording.monitor.held_out_edges import scored_lists
from gnnviz.recording.named_links import named_links

_LEAST_SHARE, _TIMES_CHANCE = 0.4, 3
"""Uniform sampling meets a few links, and sampling around hubs a few more."""
_FEWEST_PAIRS = 10


def false_negatives(
    loss: Tensor, variables: Variables, messages: list[EdgeList]
) -> FalseNegatives | None:
    # Another relation may rightly fail to join two nodes that one does join.
    if any(edges.kinds is not None for edges in messages):
        return None
    scored = scored_lists(gathered_ends(loss))
    for links, negatives in (*_by_labels(loss, scored), *_by_names(variables, scored)):
        known = links.codes()
        if len(negatives) < _FEWEST_PAIRS or not len(known):
            continue
        if _are_undirected(messages):
            known = torch.cat([known, links.codes(flipped=True)])
        count = int(torch.isin(negatives.codes(), known).sum())
        density = len(known.unique()) / (len(links.src.unique()) * len(links.dst.unique()))
        if count >= max(_LEAST_SHARE, _TIMES_CHANCE * density) * len(negatives):
            return FalseNegatives(count=count, total=len(negatives))
    return None


def _by_labels(loss: Tensor, scored: list[EdgeList]) -> Iterator[tuple[EdgeList, EdgeList]]:
    """One list of pairs, with a target of 1 or 0 for each."""
    for node in Record(loss).nodes("BinaryCrossEntropy", "BinaryCrossEntropyWithLogits"):
        if (target := saved(node, "target")) is not None:
            labels = target.reshape(-1).cpu()
            for pairs in (pairs for pairs in scored if len(pairs) == len(labels)):
                yield pairs.part(labels == 1), pairs.part(labels == 0)


def _by_names(variables: Variables, scored: list[EdgeList]) -> Iterator[tuple[EdgeList, EdgeList]]:
    """Two lists that the loss scores, with names such as `pos_edges` and `neg_edges`."""
    named = named_links(variables, usual_part="train")
    in_loss = [
        links
        for links in named
        if any(torch.equal(links.pairs.codes(), pairs.codes()) for pairs in scored)
    ]
    for negatives in (links for links in in_loss if not len(links.edges)):
        yield from ((links.edges, negatives.pairs) for links in in_loss if len(links.edges))


def _are_undirected(messages: list[EdgeList]) -> bool:
    if not messages or any(edges.relation is not None for edges in messages):
        return False
    return bool(torch.isin(messages[0].codes(flipped=True), messages[0].codes()).all())
