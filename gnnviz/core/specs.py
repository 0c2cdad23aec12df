"""Settings that the window, the command line and the Python API share."""

from typing import Literal

from pydantic import BaseModel, ConfigDict, Field

Activation = Literal["relu", "elu", "tanh", "none"]
WEIGHTLESS_MODELS = ("sum", "mean", "max")


class Spec(BaseModel):
    """Frozen, hashable settings. Field titles and descriptions label the window's forms."""

    model_config = ConfigDict(frozen=True, extra="forbid", defer_build=True)


class UserFunctions(Spec):
    """The source of the user's own `message_func`, `reduce_func` and `update_func`."""

    source: str


class ModelSpec(Spec):
    kind: str = "graphconv"
    """A built-in model's name, `custom` (see `functions`) or `file.py:factory`."""
    features: tuple[str, ...] = ()
    """ndata columns, `one-hot`, `degree` or `learnable`; empty means the graph's own."""
    layers: int = Field(2, ge=1, le=64, title="Layers")
    hidden: int = Field(15, ge=1, le=4096, title="Width")
    dropout: float = Field(0.0, ge=0, lt=1, title="Dropout")
    activation: Activation = Field("relu", title="Activation")
    residual: bool = Field(False, title="Residual connections")
    edge_weight: str | None = None
    """The edata column that scales messages."""
    functions: UserFunctions | None = None
    weights_file: str | None = None
    """Saved weights for a `file.py:factory` model."""


class SplitSpec(Spec):
    method: Literal["auto", "dataset", "fraction", "per-class", "column", "labelled"] = "auto"
    train_fraction: float = Field(0.6, gt=0, le=1, title="Training share")
    val_fraction: float = Field(0.2, ge=0, lt=1, title="Validation share")
    per_class: int = Field(20, ge=1, title="Labels a class")
    column: str | None = None
    labelled: tuple[str, ...] = ()


class TrainSpec(Spec):
    model: ModelSpec = Field(default_factory=ModelSpec)
    split: SplitSpec = Field(default_factory=SplitSpec)
    label: str | None = None
    """The column of classes; the graph's own by default."""
    epochs: int = Field(50, ge=1, le=1_000_000, title="Epochs")
    learning_rate: float = Field(0.01, gt=0, title="Learning rate")
    weight_decay: float = Field(0.0, ge=0, title="Weight decay")
    seed: int = Field(0, ge=0, le=2**31 - 1, title="Seed")
