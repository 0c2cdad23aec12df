"""Predicting nodes, on the whole graph at once or on sampled mini-batches."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import cached_property
from itertools import takewhile

import torch
from torch import Tensor

from gnnviz.analysis.sampling import Sampler
from gnnviz.core.arrays import NO_INDICES, Floats
from gnnviz.core.errors import UserError
from gnnviz.core.graph.batch import Block
from gnnviz.core.presets import is_per_relation, model_info
from gnnviz.core.specs import TrainSpec
from gnnviz.engine.adjacency import Adjacency
from gnnviz.engine.blocks import BlockMaker
from gnnviz.engine.models.base import Model, Stack
from gnnviz.engine.sparse import Rows
from gnnviz.engine.training.loops.base import NetworkLoop, Tick
from gnnviz.tasks.base import Task
from gnnviz.tasks.splits import TrainingView

_LARGEST_FIELD = 0.85
"""A receptive field with more than this share of all layers' rows is not worth its copy."""


class _NodeLoop(NetworkLoop):
    def __init__(self, task: Task, spec: TrainSpec) -> None:
        super().__init__(task, spec)
        self.view = TrainingView.of(self.network.graph, spec, task.targets.split)
        self.trainee = self.network.on(self.view.graph) if spec.inductive else self.network
        self.items = torch.from_numpy(self.view.nodes)
        """The item that each of the trainee's nodes is."""

    def evaluate(self) -> tuple[Floats, ...]:
        return self.network.embeddings()


class FullBatchLoop(_NodeLoop):
    """An update computes no more than the loss needs.

    Layers without dropout give the same output twice, so evaluation's serves the next update.
    Other layers run only on the part of the graph that the training nodes hear from.
    """

    def __init__(self, task: Task, spec: TrainSpec) -> None:
        super().__init__(task, spec)
        self._train = torch.from_numpy(self.view.train)
        self._train_items = self.items[self._train]
        model = self.network.model
        self._layers = model.each_layer() if isinstance(model, Stack) else []
        leading = takewhile(lambda layer: layer.is_deterministic, self._layers)
        self._deterministic = 0 if spec.inductive else len(list(leading))
        self._head_start: list[Tensor] = []
        self.network.adjacency.constant = self.network.inputs.fixed

    def evaluate(self) -> tuple[Floats, ...]:
        if not self._deterministic:
            return super().evaluate()
        self.network.model.eval()
        self._head_start = self._forward([], self._deterministic)
        with torch.no_grad():
            outputs = self._forward(self._head_start, len(self._layers))
        return tuple(output.detach().numpy() for output in outputs)

    def train_epoch(self, epoch: int, learning_rate: float, tick: Tick) -> None:
        self.network.model.train()
        self.optimiser.step(self.loss(self._training_output(), self._train_items), learning_rate)

    def _training_output(self) -> Tensor:
        if self._field is not None:
            blocks, read_inputs = self._field
            return self.network.model(blocks, read_inputs())
        if self._head_start:
            output = self._forward(self._head_start, len(self._layers))[-1]
            self._head_start = []
        else:
            output = self.trainee.layer_outputs()[-1]
        return output.index_select(0, self._train)

    @cached_property
    def _field(self) -> tuple[list[Adjacency], Callable[[], Rows]] | None:
        """A block for each layer and the first one's inputs, where they save work."""
        if self._deterministic or not self._layers:
            return None
        if not all(layer.is_exact_on_blocks for layer in self._layers):
            return None
        if model_info(self.spec.model.kind).uses_edges:
            blocks = Sampler(self.view, self.spec).receptive_field()
        else:
            alone = Block(self.view.train, len(self.view.train), NO_INDICES, NO_INDICES, NO_INDICES)
            blocks = (alone,) * len(self._layers)
        receivers = sum(block.num_receivers for block in blocks)
        if receivers > _LARGEST_FIELD * len(blocks) * self.view.graph.num_nodes:
            return None
        maker = BlockMaker(self.trainee)
        adjacencies = [Adjacency(maker.make(block)) for block in blocks]
        return adjacencies, self.trainee.inputs.reader(blocks[0].nodes)

    def _forward(self, done: list[Tensor], depth: int) -> list[Tensor]:
        outputs = list(done)
        for layer in self._layers[len(done) : depth]:
            h = outputs[-1] if outputs else self.network.inputs.rows()
            outputs.append(layer(self.network.adjacency, h))
        return outputs


class SampledLoop(_NodeLoop):
    """Trains on sampled neighbours, and evaluates with them all."""

    def __init__(self, task: Task, spec: TrainSpec) -> None:
        if spec.model.is_user_model:
            raise UserError("Neighbour sampling needs a built-in model. Switch sampling off.")
        super().__init__(task, spec)
        if self.network.depth is None:
            raise UserError("This layer cannot run on sampled neighbours. Switch sampling off.")
        if is_per_relation(spec.model):
            _check_sampling_by_relation(self.network.model, spec)
        self._sampler = Sampler(self.view, spec)
        if spec.model.batch_norm and len(self.view.train) < 2 * self._sampler.batches:
            raise UserError(
                "Batch normalisation needs several nodes a batch. Raise the batch size."
            )
        self._blocks = BlockMaker(self.trainee)

    @contextmanager
    def computing(self) -> Iterator[None]:
        from gnnviz.engine.small_products import small_products  # It needs numba.

        with super().computing(), small_products():
            yield

    def train_epoch(self, epoch: int, learning_rate: float, tick: Tick) -> None:
        self.network.model.train()
        for index in range(self._sampler.batches):
            if index:
                tick(index / self._sampler.batches)
            batch = self._sampler.batch(epoch, index)
            blocks = [Adjacency(self._blocks.make(block)) for block in batch.blocks]
            output = self.network.model(blocks, self.trainee.inputs.rows(batch.blocks[0].nodes))
            self.optimiser.step(self.loss(output, self.items[batch.seeds]), learning_rate)


def _check_sampling_by_relation(model: Model, spec: TrainSpec) -> None:
    if spec.sampling.method == "pinsage":
        raise UserError("PinSage's neighbours belong to no relation. Sample uniformly instead.")
    if model.sums_messages:
        raise UserError(
            "With weights for each relation, only a layer that averages its messages can be "
            "sampled. Choose such a layer, or switch sampling off."
        )
