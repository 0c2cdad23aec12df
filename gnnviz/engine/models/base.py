"""What every model and layer has in common."""

from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from types import MappingProxyType
from typing import Any, ClassVar, Self, cast

from torch import Tensor, nn

from gnnviz.core.graph import Graph
from gnnviz.core.specs import ModelSpec
from gnnviz.engine.adjacency import Adjacency
from gnnviz.engine.graphs import first_rows
from gnnviz.engine.kernels import dense_linear, elu
from gnnviz.engine.linear_rounds import Coefficients
from gnnviz.engine.rng import dropout
from gnnviz.engine.sparse import Rows, dense, project
from gnnviz.recording.adapters.dgl.runtime import DGLGraph

_WIDE_INPUT = 256
_ACTIVATIONS: dict[str, Callable[[], nn.Module]] = {
    "relu": nn.ReLU,
    "elu": nn.ELU,
    "tanh": nn.Tanh,
    "none": nn.Identity,
}


def activation(name: str) -> nn.Module:
    return _ACTIVATIONS[name]()


def linear(layer: nn.Linear, h: Rows) -> Tensor:
    """`layer(h)`, for sparse rows too."""
    if isinstance(h, Tensor):
        return dense_linear(h, layer.weight, layer.bias)
    return project(h, layer.weight.T, layer.bias)


def apply_fast(module: nn.Module, h: Tensor) -> Tensor:
    """`module(h)`, by a faster kernel where there is one. It may overwrite `h`."""
    if isinstance(module, nn.Linear):
        return linear(module, h)
    if isinstance(module, nn.ReLU):
        return h.relu_()
    if isinstance(module, nn.Identity):
        return h
    return elu(h) if isinstance(module, nn.ELU) else module(h)


class Layer(nn.Module):
    """Dropout, a convolution, the activation, then the residual connection.

    Called with a DGL graph or block, it takes the plain route, through DGL's own message passing.
    Called with an `Adjacency`, it takes the fast route to the same result from the same weights.
    """

    reads_one_hop: ClassVar[bool] = False
    """Whether it sends one round of messages and can run on a DGL block or on one relation."""
    self_loops: ClassVar[bool] = False
    """Whether its graph has a loop at every node."""
    sums_messages: ClassVar[bool] = False
    """Whether a sample of the messages must be scaled up to stand for them all."""
    normalisation: Coefficients | None = None
    """Its weight for each edge, where it divides by the degrees at both ends."""

    def __init__(self, spec: ModelSpec, in_width: int, out_width: int, last: bool) -> None:
        super().__init__()
        self.in_width, self.out_width, self.last = in_width, out_width, last
        self.dropout = spec.dropout
        self.activation = activation("none" if last else spec.activation)
        self._wants_residual = spec.residual and not last
        self.projection: nn.Linear | None = None
        """Brings the input to the hidden width, before the residual connection branches off."""

    @property
    def residual(self) -> bool:
        fits = self.projection is not None or self.in_width == self.out_width
        return self._wants_residual and fits

    @property
    def is_deterministic(self) -> bool:
        """Whether it gives the same output in training as in evaluation."""
        drops = any(isinstance(part, nn.Dropout) and part.p for part in self.modules())
        return not (self.dropout or drops or self._normalises_batches)

    @property
    def is_exact_on_blocks(self) -> bool:
        """Whether a block with all of its receivers' edges gives what the whole graph does."""
        return self.reads_one_hop and not self._normalises_batches

    @property
    def _normalises_batches(self) -> bool:
        return any(isinstance(part, nn.BatchNorm1d) for part in self.modules())

    def convolve(self, g: DGLGraph, h: Any) -> Tensor:
        """`h` is a tensor or, where `reads_one_hop` is set, perhaps a pair: see `Features`."""
        raise NotImplementedError

    def convolve_fast(self, adjacency: Adjacency, h: Rows) -> Tensor:
        """Gives a tensor of its own, which the activation may overwrite."""
        return self.convolve(adjacency.g, dense(h)).clone()

    def forward(self, g: DGLGraph | Adjacency, h: Rows) -> Tensor:
        kept = dropout(h, self.dropout) if self.training and self.dropout else h
        if (projection := self.projection) is not None:
            is_fast = isinstance(g, Adjacency)
            h = kept = linear(projection, kept) if is_fast else projection(dense(kept))
        if isinstance(g, Adjacency):
            output = apply_fast(self.activation, self.convolve_fast(g, kept))
        else:
            output = self.activation(self.convolve(g, dense(kept)))
        return output + dense(first_rows(h, len(output))) if self.residual else output


class Model(nn.Module):
    """Called as `model(g, x)`."""

    self_loops = False
    sums_messages = False
    has_virtual_nodes = False
    """Whether its graph has, after the real nodes, one more for each of a collection's graphs."""
    layer_names: tuple[str, ...]
    saved_beside: Mapping[str, Tensor] = MappingProxyType({})
    """What came in a file with its weights, such as learnable features."""

    def mark(self, g: DGLGraph, graph: Graph) -> None:
        """Put into `g` what else the model reads of the graph, such as its relations."""

    def layer_outputs(self, g: DGLGraph, x: Tensor) -> list[Tensor]:
        """One tensor for each of `layer_names`; the last is the model's output."""
        raise NotImplementedError

    def end_with(self, step: nn.Module) -> None:
        """Apply one more step to the output."""
        raise NotImplementedError

    def forward(self, g: DGLGraph, x: Tensor) -> Tensor:
        return self.layer_outputs(g, x)[-1]


class Stack(Model):
    """`spec.layers` layers of one type. Without `out_width`, the last is a hidden layer too."""

    def __init__(
        self,
        layer_type: type[Layer],
        spec: ModelSpec,
        in_width: int,
        out_width: int | None,
        make_layer: Callable[[ModelSpec, int, int, bool], Layer] | None = None,
    ) -> None:
        super().__init__()
        self.layer_type = layer_type
        self.self_loops, self.sums_messages = layer_type.self_loops, layer_type.sums_messages
        make_layer = make_layer or layer_type
        layers: list[Layer] = []
        for number in range(1, spec.layers + 1):
            if number == spec.layers and out_width is not None:
                layers.append(make_layer(spec, in_width, out_width, True))
            else:
                layers.append(make_layer(spec, in_width, spec.hidden, False))
            in_width = layers[-1].out_width
        if not spec.input_dropout:
            layers[0].dropout = 0.0
        _store_by_input(layers[0])
        self.layers = nn.ModuleList(layers)
        self.out_width = in_width
        self.layer_names = tuple(f"Layer {number}" for number in range(1, spec.layers + 1))

    def train(self, mode: bool = True) -> Self:
        # torch's own walk through the modules would take a tenth of a small graph's epoch.
        for part in self._parts:
            vars(part)["training"] = mode
        return self

    @cached_property
    def _parts(self) -> list[nn.Module]:
        return list(self.modules())

    def end_with(self, step: nn.Module) -> None:
        self.each_layer()[-1].activation = step

    def each_layer(self) -> list[Layer]:
        return cast(list[Layer], list(self.layers))

    def layer_outputs(
        self, g: DGLGraph | Adjacency | Sequence[DGLGraph | Adjacency], x: Rows
    ) -> list[Tensor]:
        """`g` serves every layer, or is a list with a block for each."""
        graphs = g if isinstance(g, list | tuple) else [g] * len(self.layers)
        outputs: list[Tensor] = []
        for layer, graph in zip(self.layers, graphs, strict=True):
            outputs.append(layer(graph, outputs[-1] if outputs else x))
        return outputs


def _store_by_input(layer: Layer) -> None:
    """A sparse product reads a row of weights for each feature, so those lie together in memory."""
    for part in layer.modules():
        if isinstance(part, nn.Linear) and part.in_features >= _WIDE_INPUT:
            part.weight.data = part.weight.data.T.contiguous().T
