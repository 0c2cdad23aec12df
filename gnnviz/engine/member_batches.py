"""Some of a collection's graphs, as its model takes them."""

import numpy as np

from gnnviz.core.arrays import Indices
from gnnviz.core.graph.members import Members
from gnnviz.engine.graphs import message_weights
from gnnviz.engine.models.graph_classifier import GraphClassifier
from gnnviz.engine.network import Network
from gnnviz.engine.user_model.model import UserModel
from gnnviz.recording.adapters.dgl.runtime import DGLGraph


class MemberBatches:
    def __init__(self, network: Network) -> None:
        assert isinstance(network.model, GraphClassifier | UserModel)
        graph, edge_encoder = network.graph, network.edge_encoder
        self.model, self.members = network.model, Members(graph)
        self._weights = message_weights(graph, network.spec.edge_weight)
        self._edge_features = None if edge_encoder is None else edge_encoder.by_message(graph)

    def graph(self, members: Indices) -> DGLGraph:
        batch = self.members.batch(members)
        weights = None if self._weights is None else self._weights[batch.edge_ids]
        g = self.model.batched(batch.edges, weights, batch.node_counts)
        if self._edge_features is not None:
            self._edge_features.take(batch.edge_ids).attach(g)
        return g

    def divided(self, members: Indices, nodes_at_once: int) -> list[Indices]:
        """In their order, in parts of about that many nodes."""
        part_of_member = self.members.node_counts[members].cumsum() // nodes_at_once
        parts = np.split(members, np.flatnonzero(np.diff(part_of_member)) + 1)
        return [part for part in parts if len(part)]
