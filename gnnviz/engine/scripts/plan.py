"""What a script's program and its data must agree on."""

from dataclasses import dataclass

from gnnviz.analysis.splits import Targets
from gnnviz.core.specs import TrainSpec
from gnnviz.core.trace import Library
from gnnviz.engine.models.base import Stack
from gnnviz.engine.network import Network


@dataclass(frozen=True)
class Plan:
    network: Network
    spec: TrainSpec
    targets: Targets
    library: Library

    @property
    def is_dgl(self) -> bool:
        return self.library == "dgl"

    @property
    def scores_graphs(self) -> bool:
        return self.network.graph.collection is not None

    @property
    def stack(self) -> Stack:
        return next(part for part in self.network.model.modules() if isinstance(part, Stack))

    @property
    def is_inductive(self) -> bool:
        return self.spec.inductive and not self.scores_graphs

    @property
    def holds_coefficients(self) -> bool:
        """Whether GCN's normalisation is in the data, because the library's own would differ.

        DGL's ignores weights, and PyG's takes in-degrees at both ends of an edge.
        """
        one_way = self.network.graph.directed and not self.is_dgl
        return self.spec.model.kind == "gcn" and (
            self.spec.model.edge_weight is not None or one_way
        )

    @property
    def is_weighted(self) -> bool:
        reads_weights = self.spec.model.edge_weight is not None and self.spec.model.kind != "mlp"
        return reads_weights or self.holds_coefficients
