"""Finds the pairs that a script keeps for each part of its split, by their variables' names."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from gnnviz.recording.adapters import is_graph, library_of
from gnnviz.recording.adapters.fields import is_heterograph, is_sampled
from gnnviz.recording.adapters.structure import is_edge_index
from gnnviz.recording.capture.calls import Arguments
from gnnviz.recording.capture.variables import words_in
from gnnviz.recording.edge_lists import EdgeList, edges_among, edges_of_graph
from gnnviz.recording.splits import part_named, splits_among

NEGATIVE_WORDS = {"neg", "negs", "negative", "negatives"}
_POSITIVE_WORDS = {"pos", "positive", "positives"}
_HELD_OUT_WORDS = {"held", "heldout", "holdout", "eval"}
_TRIPLE_WORDS = {"triples", "triplets"}
_OTHER_ENDS = {"u": "v", "src": "dst", "source": "target", "head": "tail", "row": "col"}


@dataclass(frozen=True, eq=False)
class Links:
    """Pairs that a script keeps under a name such as `test_pos_edge_index`."""

    variable: str
    part: str
    pairs: EdgeList
    is_link: Tensor | None = None
    """For each pair, where labels or the name say so. Otherwise all are taken to be links."""
    holder: Any = None
    """The part's own graph, whose edges pass messages while they are scored."""
    is_inferred: bool = False
    """Whether the script holds only their positions, in what is taken to be its list of edges."""

    @cached_property
    def edges(self) -> EdgeList:
        return self.pairs if self.is_link is None else self.pairs.part(self.is_link)

    @cached_property
    def non_links(self) -> EdgeList | None:
        has_any = self.is_link is not None and not self.is_link.all()
        return self.pairs.part(~self.is_link) if self.is_link is not None and has_any else None


def named_links(variables: Mapping[str, Any], usual_part: str | None = None) -> list[Links]:
    """Of every part, training too. Those that a graph holds come first.

    Pairs whose name shows no part are of `usual_part`, or else left out.
    """
    found: list[Links] = []
    for name, graph in variables.items():
        if is_graph(graph) and not is_sampled(graph):
            links_in = _dgl_links if library_of(graph) == "dgl" else _pyg_links
            found += links_in(name, graph, usual_part)
    found += _links_among(variables, usual_part)
    found = [links for links in found if len(links.pairs)]
    if all(links.part == "train" or not len(links.edges) for links in found):
        found += _links_by_position(variables)
    return found


def _pyg_links(name: str, graph: Any, usual_part: str | None) -> Iterator[Links]:
    holder = graph if part_named(name) else None
    for store in graph.edge_stores:
        relation = store._key if is_heterograph(graph) else None
        fields = {f"{name}.{key}": field for key, field in store.items() if key != "edge_index"}
        for links in _links_among(fields, usual_part):
            yield replace(links, pairs=replace(links.pairs, relation=relation), holder=holder)


def _dgl_links(name: str, graph: Any, usual_part: str | None) -> Iterator[Links]:
    """A graph of pairs, such as `test_pos_g`, or the masks that DGL's datasets put on the edges."""
    part = _part_of(name) or usual_part
    for triple, edges in zip(graph.canonical_etypes, edges_of_graph(graph), strict=True):
        if part is None:
            for key, mask in graph.edges[triple].data.items():
                if (marked := part_named(key)) and "mask" in words_in(key) and mask.ndim == 1:
                    yield Links(f"{name}.edata[{key!r}]", marked, edges.part(mask.bool()))
        elif (is_link := _labels_by_name(name, len(edges))) is not None:
            yield Links(name, part, edges, is_link)


def _links_by_position(variables: Mapping[str, Any]) -> Iterator[Links]:
    """Masks or indices, such as `test_eids`, that divide up the only edge list of their length."""
    by_length: defaultdict[int, list[EdgeList]] = defaultdict(list)
    for value in variables.values():
        if is_graph(value) or (issubclass(type(value), Tensor) and is_edge_index(value)):
            for _, edges in edges_among(Arguments((value,))):
                by_length[len(edges)].append(
                    replace(edges, src=edges.src.cpu(), dst=edges.dst.cpu())
                )
    for length, (edges, *others) in by_length.items():
        if any(not torch.equal(edges.codes(), other.codes()) for other in others):
            continue
        for parts, _ in splits_among(variables, length):
            if "test" in parts and (np.sum(list(parts.values()), axis=0) == 1).all():
                for part, mask in parts.items():
                    yield Links("", part, edges.part(torch.from_numpy(mask)), is_inferred=True)


def _links_among(named: Mapping[str, Any], usual_part: str | None) -> Iterator[Links]:
    for name, value in named.items():
        part = _part_of(name) or usual_part
        if part is not None and (pairs := _pairs_in(name, _ids(value), named)) is not None:
            yield _labelled(name, part, pairs, named)


def _pairs_in(name: str, ids: Tensor | None, named: Mapping[str, Any]) -> EdgeList | None:
    if ids is None:
        return None
    if ids.ndim == 1:
        receivers = _other_end(name, named)
        fits = receivers is not None and len(receivers) == len(ids)
        return EdgeList(None, ids, receivers) if receivers is not None and fits else None
    if 2 in ids.shape and ids.max() > 1:
        src, dst = ids if len(ids) == 2 else ids.T
        return EdgeList(None, src, dst)
    if ids.shape[1] == 3 and not _TRIPLE_WORDS.isdisjoint(words_in(name)):
        return EdgeList(None, ids[:, 0], ids[:, 2], ids[:, 1])
    return None


def _ids(value: Any) -> Tensor | None:
    if type(value) is np.ndarray and value.dtype.kind == "i":
        value = torch.from_numpy(value.copy())
    if not issubclass(type(value), Tensor) or value.layout != torch.strided:
        return None
    is_ids = value.dtype in (torch.int32, torch.int64) and value.ndim in (1, 2) and value.numel()
    return value.cpu().as_subclass(Tensor) if is_ids else None


def _other_end(name: str, named: Mapping[str, Any]) -> Tensor | None:
    """`test_pos_v` for `test_pos_u`."""
    words = words_in(name)
    wanted = tuple(_OTHER_ENDS.get(word, word) for word in words)
    if wanted == words:
        return None
    ends = (_ids(value) for other, value in named.items() if words_in(other) == wanted)
    return next((ids for ids in ends if ids is not None and ids.ndim == 1), None)


def _labelled(name: str, part: str, pairs: EdgeList, named: Mapping[str, Any]) -> Links:
    """Takes the relations and the labels that are kept beside the pairs."""
    stem = name.removesuffix("_index")

    def beside(*names: str) -> Tensor | None:
        values = (named.get(each) for each in names)
        fitting = (v for v in values if isinstance(v, Tensor) and v.shape == (len(pairs),))
        return next((value.cpu() for value in fitting), None)

    if pairs.kinds is None:
        pairs = replace(pairs, kinds=beside(f"{stem}_type"))
    is_link = _labels_by_name(name, len(pairs))
    labels = beside(stem, f"{stem}_label", f"{part}_label", f"{part}_labels", f"{part}_y")
    if is_link is None and labels is not None and ((labels == 0) | (labels == 1)).all():
        is_link = labels == 1
    return Links(name.rstrip("'"), part, pairs, is_link)


def _labels_by_name(name: str, count: int) -> Tensor | None:
    """OGB keeps each part's links as `edge`, beside `edge_neg`."""
    words = words_in(name)
    if not {*NEGATIVE_WORDS, "false"}.isdisjoint(words):
        return torch.zeros(count, dtype=torch.bool)
    is_positive = not _POSITIVE_WORDS.isdisjoint(words) or words[-1:] == ("edge",)
    return torch.ones(count, dtype=torch.bool) if is_positive else None


def _part_of(name: str) -> str | None:
    is_held_out = not _HELD_OUT_WORDS.isdisjoint(words_in(name))
    return part_named(name) or ("test" if is_held_out else None)
