"""A training run, recorded so that it can be played back."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Literal

from gnnviz.core.arrays import Array, Floats, Indices, Texts
from gnnviz.core.graph import Graph
from gnnviz.core.specs import TrainSpec

Outcome = Literal["running", "finished", "stopped", "diverged"]


@dataclass(frozen=True, eq=False)
class Split:
    """Which items (nodes, or the members of a collection) are in each part."""

    train: Indices
    val: Indices
    test: Indices


@dataclass(frozen=True, eq=False)
class Frame:
    """The model, in evaluation mode, after `epoch` updates. Epoch 0 is the untrained model."""

    epoch: int
    embeddings: tuple[Floats, ...]
    """(items, width) for each of `Run.layer_names`; a classifier's last one holds the logits."""
    weights: Mapping[str, Array] = field(default_factory=dict)


@dataclass(frozen=True, eq=False)
class Run:
    id: str
    """Stays the same while the run grows."""
    name: str
    graph: Graph
    spec: TrainSpec
    split: Split
    labels: Indices
    """Each item's true class, `MISSING` where it has none."""
    class_names: Texts
    layer_names: tuple[str, ...]
    frames: tuple[Frame, ...] = ()
    """By rising epoch, thinned evenly when they outgrow the memory budget."""
    history: Mapping[str, Floats] = field(default_factory=dict)
    """A value for every epoch from 0: `loss`, `val_loss` and `train/val/test_accuracy`."""
    outcome: Outcome = "running"
    explanation: str = ""
    """Why the run ended early, in the user's words."""
    train_seconds: float = 0.0
