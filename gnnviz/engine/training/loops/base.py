"""What the trainer asks of whatever it trains."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager

from gnnviz.core.arrays import Array, Floats
from gnnviz.core.errors import UserError
from gnnviz.core.specs import TrainSpec
from gnnviz.core.wording import listed
from gnnviz.engine.network import training_network
from gnnviz.engine.training.monitoring import NetworkMonitor
from gnnviz.engine.training.optimiser import Optimiser
from gnnviz.engine.training.threads import threads_for
from gnnviz.recording.losses.of_task import loss_for
from gnnviz.tasks.base import Task

Tick = Callable[[float], None]
"""Takes the share of the epoch that is done. It may wait while paused, or raise to stop."""


class Loop(ABC):
    """The trainer calls `evaluate`, then `train_epoch` and `evaluate` in turn.

    It seeds torch before each epoch. Other randomness should come from (seed, epoch) too, so that
    a continued run equals an unbroken one.
    """

    task: Task
    spec: TrainSpec
    layer_names: tuple[str, ...]
    inputs = ""
    """What the model reads, in words."""
    monitor: NetworkMonitor | None = None

    def computing(self) -> AbstractContextManager[None]:
        """Chooses the threads and the kernels for the whole run."""
        return threads_for(self.task.graph, self.spec.model)

    @abstractmethod
    def train_epoch(self, epoch: int, learning_rate: float, tick: Tick) -> None:
        """Epochs count from 1. Call `tick` between mini-batches."""

    @abstractmethod
    def evaluate(self) -> tuple[Floats, ...]:
        """Each layer's embeddings, never changed afterwards."""

    def output(self, embeddings: tuple[Floats, ...]) -> Floats | None:
        """A row for each of the task's items."""
        return embeddings[-1] if self.task.output_width else None

    def own_metrics(self) -> dict[str, float]:
        """Values for the history, such as `loss`, that replace or add to those of the output."""
        return {}

    @abstractmethod
    def weights(self) -> Mapping[str, Array]:
        """A copy."""

    def optimiser_state(self) -> Mapping[str, Array]:
        return {}

    @abstractmethod
    def restore(self, weights: Mapping[str, Array], optimiser_state: Mapping[str, Array]) -> None:
        """`optimiser_state` is empty after a run that was cut short."""


class NetworkLoop(Loop):
    """Trains a `Network` by gradient descent."""

    def __init__(self, task: Task, spec: TrainSpec) -> None:
        network = training_network(task, spec)
        if not network.parameters():
            raise UserError("This model has no weights to train.")
        self.network, self.spec, self.task, self.loss = network, spec, task, loss_for(task)
        self.layer_names, self.inputs = network.model.layer_names, network.encoder.describe()
        if network.edge_encoder is not None:
            self.inputs += f", and on edges {listed(network.edge_encoder.names)}"
        self.monitor = NetworkMonitor(network, task, spec)
        self.optimiser = Optimiser(network.parameters(), spec, self.monitor)

    def weights(self) -> Mapping[str, Array]:
        return self.network.weights()

    def optimiser_state(self) -> Mapping[str, Array]:
        return self.optimiser.state()

    def restore(self, weights: Mapping[str, Array], optimiser_state: Mapping[str, Array]) -> None:
        self.network.load(weights)
        self.optimiser.load(optimiser_state)
