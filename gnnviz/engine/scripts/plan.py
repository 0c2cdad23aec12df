"""What a script's program and its data must agree on."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

from gnnviz.core.graph.schema import Triple
from gnnviz.core.model_info import ModelInfo
from gnnviz.core.presets import model_info
from gnnviz.core.run.targets import Targets
from gnnviz.core.script_layers import LayerSlot, ScriptLayer
from gnnviz.core.specs import TrainSpec
from gnnviz.core.trace import Library
from gnnviz.engine.linear_rounds import Coefficients
from gnnviz.engine.models.base import Stack
from gnnviz.engine.models.graph_classifier import GraphClassifier, Readout
from gnnviz.engine.models.per_relation import RelationalStack
from gnnviz.engine.network import Network
from gnnviz.engine.sparse import is_too_wide
from gnnviz.tasks.base import Task
from gnnviz.tasks.links import Links


@dataclass(frozen=True)
class Plan:
    network: Network
    spec: TrainSpec
    task: Task
    library: Library

    @property
    def targets(self) -> Targets:
        return self.task.targets

    @property
    def task_kind(self) -> str:
        if isinstance(self.task, Links) and self.task.has_triples:
            return "triples"
        return str(self.task.spec.kind)

    @property
    def info(self) -> ModelInfo:
        return model_info(self.spec.model.kind)

    @property
    def is_dgl(self) -> bool:
        return self.library == "dgl"

    @property
    def scores_graphs(self) -> bool:
        return self.task.spec.level == "graph"

    @property
    def stack(self) -> Stack:
        return next(part for part in self.network.model.modules() if isinstance(part, Stack))

    @property
    def is_inductive(self) -> bool:
        return self.spec.inductive and not self.scores_graphs

    @property
    def readout(self) -> Readout:
        assert isinstance(self.network.model, GraphClassifier)
        return self.network.model.readout

    @property
    def has_learnable(self) -> bool:
        return self.network.learnable is not None

    @property
    def relations(self) -> tuple[Triple, ...]:
        """Those that have weights of their own."""
        return self.stack.relations.triples if isinstance(self.stack, RelationalStack) else ()

    @property
    def coefficients(self) -> Coefficients | None:
        """The layer's normalisation, where the library's own differs and so the data holds it.

        DGL's ignores weights, and PyG's takes in-degrees at both ends of an edge.
        """
        one_way = self.network.graph.directed and not self.is_dgl
        if self.spec.model.edge_weight is None and not one_way:
            return None
        return self.stack.layer_type.normalisation

    @property
    def is_weighted(self) -> bool:
        reads_weights = self.spec.model.edge_weight is not None and self.info.uses_edges
        reads_weights &= not self.info.reads_edge_features
        return reads_weights or self.coefficients is not None

    @cached_property
    def is_sparse(self) -> bool:
        """Whether the features stay sparse, in the data file and in the first layer."""
        fixed = self.network.inputs.fixed
        if fixed is None or not is_too_wide(fixed):
            return False
        first = self._written(replace(self._slots[0], sparse=True))
        return first.projected_width is not None

    @cached_property
    def layers(self) -> list[ScriptLayer]:
        first, *later = self._slots
        return [self._written(slot) for slot in (replace(first, sparse=self.is_sparse), *later)]

    @property
    def edge_arrays(self) -> list[str]:
        if self.network.edge_encoder is not None:
            return ["edge_index", "edge_attr"]
        if self.relations and self.is_dgl:
            return ["edge_index", "edge_type", "edge_norm"]
        if self.relations:
            return ["edge_index", "edge_type"]
        return ["edge_index", "edge_weight"] if self.is_weighted else ["edge_index"]

    @property
    def _slots(self) -> list[LayerSlot]:
        model, weighted = self.spec.model, self.is_weighted
        slot = partial(
            LayerSlot, model, self.library, weighted=weighted, relations=len(self.relations)
        )
        return [
            slot(layer.in_width, layer.out_width, layer.last) for layer in self.stack.each_layer()
        ]

    def _written(self, slot: LayerSlot) -> ScriptLayer:
        assert self.info.script is not None
        return self.info.script(slot)
