"""A task's loss over all of its training items, as a function of one graph's output."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from gnnviz.core.arrays import Indices
from gnnviz.core.errors import UserError
from gnnviz.core.seeds import rng_for
from gnnviz.engine.member_batches import MemberBatches
from gnnviz.engine.network import Network
from gnnviz.engine.training.loops.triples import total_loss
from gnnviz.recording.losses.of_task import loss_for
from gnnviz.tasks.base import Task
from gnnviz.tasks.links import Links
from gnnviz.tasks.links.pairs import RELATION
from gnnviz.tasks.links.ranks import Questions

_NODES_AT_ONCE = 20_000


class TrainingLoss(ABC):
    count: int
    noun: str

    @abstractmethod
    def of(self, output: Tensor) -> Tensor: ...

    def afresh(self, output: Tensor) -> float:
        """Once the weights have changed."""
        with torch.no_grad():
            return self.of(output).item()

    def gradients_elsewhere(self, parameters: Mapping[str, Tensor]) -> dict[str, Tensor]:
        """What items outside the shown graph add to the parameters' gradients."""
        return {}


def training_loss(network: Network, task: Task, member: int | None) -> TrainingLoss:
    loss: TrainingLoss
    if isinstance(task, Links):
        loss = _OfLinks(network, task)
    else:
        loss = _OfNodes(network, task) if member is None else _OfGraphs(network, task, member)
    if not loss.count:
        raise UserError(f"There is no training {loss.noun}, so there is no loss to go back from.")
    return loss


class _OfNodes(TrainingLoss):
    noun = "node"

    def __init__(self, network: Network, task: Task) -> None:
        items = network.graph.indices_in(task.graph)
        self._rows = np.flatnonzero(np.isin(items, task.targets.split.train))
        self._items, self._loss = torch.from_numpy(items[self._rows]), loss_for(task)
        self._width, self.count = task.output_width, len(self._rows)

    def of(self, output: Tensor) -> Tensor:
        if output.shape[1] != self._width:
            raise UserError(
                f"The model returns {output.shape[1]} numbers a node, and the loss needs "
                f"{self._width}."
            )
        return self._loss(output[self._rows], self._items)


class _OfGraphs(TrainingLoss):
    """The other training graphs are run a batch at a time, so that memory does not grow."""

    noun = "graph"

    def __init__(self, network: Network, task: Task, member: int) -> None:
        if len(network.graph.collection or ()) != len(task.items):
            raise UserError("The collection has other graphs than the run was trained on.")
        trained = task.targets.split.train
        self._batches, self._loss, self.count = MemberBatches(network), loss_for(task), len(trained)
        self._inputs = network.inputs
        self._member, self._others = member, trained[trained != member]
        self._parts = self._batches.divided(self._others, _NODES_AT_ONCE)
        self._items = torch.from_numpy(np.concatenate([trained[trained == member], self._others]))

    def of(self, output: Tensor) -> Tensor:
        own = output[: self.count - len(self._others)]
        return self._loss(torch.cat([own, *self._other_outputs]), self._items)

    def afresh(self, output: Tensor) -> float:
        del self._other_outputs
        return super().afresh(output)

    def gradients_elsewhere(self, parameters: Mapping[str, Tensor]) -> dict[str, Tensor]:
        if not len(self._others) or not parameters:
            return {}
        with torch.no_grad():
            own = self._output_of(np.array([self._member]))
        outputs = [output.requires_grad_() for output in self._other_outputs]
        seeds = torch.autograd.grad(self.of(own), outputs)
        totals = {name: torch.zeros_like(weight) for name, weight in parameters.items()}
        for members, seed in zip(self._parts, seeds, strict=True):
            weights = list(parameters.values())
            found = torch.autograd.grad(self._output_of(members), weights, seed, allow_unused=True)
            for total, gradient in zip(totals.values(), found, strict=True):
                if gradient is not None:
                    total += gradient
        return totals

    @cached_property
    def _other_outputs(self) -> list[Tensor]:
        with torch.no_grad():
            return [self._output_of(members) for members in self._parts]

    def _output_of(self, members: Indices) -> Tensor:
        x = self._inputs.dense(self._batches.members.nodes_of(members))
        return self._batches.model.layer_outputs(self._batches.graph(members), x)[-1]


class _OfLinks(TrainingLoss):
    """Over the training pairs that the task lists, which include its non-links."""

    def __init__(self, network: Network, task: Links) -> None:
        self._network, self._task = network, task
        self.noun = "triple" if task.has_triples else "pair"
        items = task.targets.split.train
        if task.has_triples:
            items = items[task.targets.labels[items] == 1]
        pairs = task.pairs[items]
        pairs[:, :RELATION] = task.graph.indices_in(network.graph)[pairs[:, :RELATION]]
        is_present = (pairs[:, :RELATION] >= 0).all(axis=1)
        self._items, self._pairs = torch.from_numpy(items[is_present]), pairs[is_present]
        self.count = len(self._pairs)

    def of(self, output: Tensor) -> Tensor:
        task, weights = self._task, self._network.decoder
        assert task.spec.decoder is not None
        if task.has_triples:
            rng, groups = rng_for("questions", 0), Questions.of(self._network.graph, self._pairs)
            totals = [total_loss(task.spec.decoder, weights, output, each, rng) for each in groups]
            return torch.stack(totals).sum() / (2 * self.count)
        from gnnviz.engine.pair_scores import pair_scores  # It needs numba.

        scores = pair_scores(task.spec.decoder, weights, output, self._pairs)
        return loss_for(task)(scores[:, None], self._items)
