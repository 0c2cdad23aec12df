"""Predicting a collection's graphs, in mini-batches."""

import math
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import partial

import numpy as np
import torch

from gnnviz.core.arrays import Floats, Indices
from gnnviz.core.errors import UserError
from gnnviz.core.presets import model_info
from gnnviz.core.specs import TrainSpec
from gnnviz.core.specs.features import newcomer_obstacle
from gnnviz.engine.adjacency import Adjacency
from gnnviz.engine.batch_adjacency import BatchAdjacency
from gnnviz.engine.kernels import LARGEST_SMALL_PRODUCT
from gnnviz.engine.member_batches import MemberBatches
from gnnviz.engine.network import Network
from gnnviz.engine.small_products import small_products
from gnnviz.engine.sparse import Rows
from gnnviz.engine.training.loops.base import NetworkLoop, Tick
from gnnviz.engine.training.threads import one_thread
from gnnviz.tasks.base import Task

_NODES_AT_ONCE = 4096
"""Evaluation takes about this many at a time, so that their values stay in the cache."""


class GraphLoop(NetworkLoop):
    def __init__(self, task: Task, spec: TrainSpec) -> None:
        super().__init__(task, spec)
        if newcomer_obstacle(self.network.graph, spec.model):
            raise UserError(
                "Learnable and one-hot features belong to single nodes, so they say nothing about "
                "a graph that was not trained on. Choose a column or degree."
            )
        self._batches = MemberBatches(self.network)
        self._model = self._batches.model
        self.network.adjacency.constant = self.network.inputs.fixed
        parts = self._batches.divided(np.arange(len(task.items)), _NODES_AT_ONCE)
        self._everything = [cut_batch(self.network, self._batches, part) for part in parts]

    @contextmanager
    def computing(self) -> Iterator[None]:
        graph, model = self.network.graph, self.spec.model
        batch_nodes = graph.num_nodes * min(self.spec.batch_size / len(self.task.items), 1)
        product = batch_nodes * model_info(model.kind).hidden_width(model) ** 2
        is_small = product <= LARGEST_SMALL_PRODUCT and not model.runs_user_code
        with one_thread() if is_small else nullcontext(), small_products():
            yield

    def train_epoch(self, epoch: int, learning_rate: float, tick: Tick) -> None:
        rng = np.random.default_rng([self.spec.seed, epoch])
        order = rng.permutation(self.task.targets.split.train)
        # Even batches: a small last one would jolt the weights just before they are evaluated.
        batches = np.array_split(order, math.ceil(len(order) / self.spec.batch_size))
        for index, members in enumerate(batches):
            if index:
                tick(index / len(batches))
            adjacency, x = cut_batch(self.network, self._batches, members)
            # Batch normalisation has no statistics to take from one node.
            trains = x.shape[0] > 1
            if self._model.training != trains:
                self._model.train(trains)
            loss = self.loss(self._model(adjacency, x), torch.from_numpy(members))
            self.optimiser.step(loss, learning_rate)

    def evaluate(self) -> tuple[Floats, ...]:
        self._model.eval()
        with torch.no_grad():
            outputs = [self._model.layer_outputs(*batch) for batch in self._everything]
        return tuple(torch.cat(layer).numpy() for layer in zip(*outputs, strict=True))


def cut_batch(network: Network, batches: MemberBatches, members: Indices) -> tuple[Adjacency, Rows]:
    """The model's arguments on the fast route."""
    nodes, node_counts = batches.members.nodes_of(members), batches.members.node_counts[members]
    x = network.inputs.rows(nodes)
    if network.model.has_virtual_nodes:
        nodes = np.append(nodes, network.graph.num_nodes + members)
    make_graph = partial(batches.graph, members)
    adjacency = BatchAdjacency(network.adjacency, nodes, node_counts, make_graph)
    adjacency.constant = x
    return adjacency, x
