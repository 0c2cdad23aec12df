"""Sampled blocks as DGL blocks."""

import numpy as np
import torch
from torch import Tensor

from gnnviz.analysis.sampling import Sampler
from gnnviz.core.arrays import Floats
from gnnviz.core.graph.batch import Batch, Block
from gnnviz.core.graph.edits.edges import nodes_without_loops
from gnnviz.core.run.targets import Split
from gnnviz.core.specs import TrainSpec
from gnnviz.engine.graphs import edge_weights, weighted_degrees
from gnnviz.engine.network import Network
from gnnviz.recording.adapters.dgl.building import WEIGHT
from gnnviz.recording.adapters.dgl.runtime import DGLGraph, dgl
from gnnviz.tasks.splits import TrainingView


class BlockMaker:
    """Weighs a block's edges so that a layer estimates what it gives on the whole graph."""

    def __init__(self, network: Network) -> None:
        self._edges, self._model = network.graph.messages, network.model
        self._weights = edge_weights(network.g)
        self._columns = getattr(network.g, "own_columns", None)
        self._edge_features = getattr(network.g, "edge_features", None)
        self._relations = network.g.edata.get(dgl.ETYPE)
        self._sent, self._received = weighted_degrees(network.g)
        self._needs_loop = np.zeros(self._edges.num_nodes, dtype=bool)
        self._needs_loop[nodes_without_loops(self._edges)] = self._model.self_loops

    def make(self, block: Block) -> DGLGraph:
        """The block's edges in their order, then any self-loops that the model adds."""
        loops = np.flatnonzero(self._needs_loop[block.receivers])
        src, dst = (torch.from_numpy(np.concatenate([e, loops])) for e in (block.src, block.dst))
        g = dgl.create_block((src, dst), len(block.nodes), block.num_receivers)
        g.srcdata["sent"] = self._sent[block.nodes]
        g.dstdata["received"] = self._received[block.receivers]
        g.dstdata["whole_degree"] = torch.from_numpy(self._edges.in_degrees[block.receivers])
        if self._columns is not None:
            g.own_columns = self._columns.on_block(block.nodes, block.edge_ids)
        if self._edge_features is not None:
            self._edge_features.take(block.edge_ids).attach(g)
        if self._relations is not None and g.num_edges():
            g.edata[dgl.ETYPE] = self._relations[block.edge_ids]
        weights = self._edge_weights(block)
        if (weights != 1).any():
            g.edata[WEIGHT] = torch.from_numpy(np.append(weights, np.ones(len(loops)))).float()
        return g

    def _edge_weights(self, block: Block) -> Floats:
        importance = np.ones(len(block.dst)) if block.visits is None else block.visits
        if self._model.sums_messages:
            stands_for = self._edges.in_degrees[block.receivers]
        else:
            stands_for = np.bincount(block.dst)
        weights = importance * stands_for[block.dst] / np.bincount(block.dst, importance)[block.dst]
        if self._weights is not None and block.edge_ids is not None:
            weights *= self._weights.numpy()[block.edge_ids]
        return weights


def replay_batch(
    network: Network, spec: TrainSpec, split: Split, epoch: int, index: int
) -> tuple[Batch, list[DGLGraph], Tensor]:
    """A batch that training draws, then the arguments of `network.model(blocks, x)` for it."""
    view = TrainingView.of(network.graph, spec, split)
    trainee = network.on(view.graph) if spec.inductive else network
    sampler, maker = Sampler(view, spec), BlockMaker(trainee)
    batch = sampler.batch(epoch, index % sampler.batches)
    blocks = [maker.make(block) for block in batch.blocks]
    return batch.renumbered(view.nodes), blocks, trainee.inputs.dense(batch.blocks[0].nodes)
