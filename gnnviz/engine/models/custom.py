"""The user's own message, reduce and update functions, run by DGL's `update_all`."""

import linecache
import sys
import traceback
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from typing import Any

import torch
from torch import Tensor, nn

from gnnviz.core.errors import UserError
from gnnviz.core.graph import Graph
from gnnviz.core.specs import ModelSpec
from gnnviz.core.specs.user_code import CodeError
from gnnviz.core.wording import listed
from gnnviz.engine.graphs import first_rows, weighted_degrees, weights_or_ones
from gnnviz.engine.models.base import Layer
from gnnviz.engine.own_columns import OwnColumns
from gnnviz.recording.adapters.dgl.runtime import DGLGraph, dgl, fn

_FILE = "<your functions>"
_MOST_LISTED_KEYS = 24


class Functions:
    """They read `h`, `degree`, `w` and the graph's `own_columns`, and leave their result in `h`."""

    def __init__(self, spec: ModelSpec) -> None:
        if spec.functions is None:
            raise UserError("There are no functions yet. Write them in Step, under Your functions.")
        source = spec.functions.source
        # Tracebacks and the code view find the source here.
        linecache.cache[_FILE] = (len(source), None, source.splitlines(keepends=True), _FILE)
        names: dict[str, Any] = {"torch": torch, "F": nn.functional, "dgl": dgl, "fn": fn}
        with _blamed_on_user():
            exec(compile(source, _FILE, "exec"), names)
        for name in ("message_func", "reduce_func"):
            if name not in names:
                raise CodeError(f"{name} is missing. Define it, or start from a template.")
        self._functions = names["message_func"], names["reduce_func"], names.get("update_func")

    def __call__(self, g: DGLGraph, h: Tensor) -> Tensor:
        with g.local_scope():
            degree = weighted_degrees(g)[0] if g.is_block else g.in_degrees().float()
            # A batch of a collection's graphs comes without them.
            columns = getattr(g, "own_columns", None) or OwnColumns(Graph.empty(), "")
            for name, values in {**columns.nodes, "h": h, "degree": degree[:, None]}.items():
                g.srcdata[name], g.dstdata[name] = values, first_rows(values, g.num_dst_nodes())
            g.edata.update({**columns.edges, "w": weights_or_ones(g)[:, None]})
            with _blamed_on_user(columns):
                g.update_all(*self._functions)
            result = g.dstdata["h"]
            return result.float().reshape(len(result), -1)


class CustomLayer(Layer):
    """To be trained, the functions follow a projection: they are given W h + b as `h`."""

    reads_one_hop = True

    def __init__(self, spec: ModelSpec, in_width: int, out_width: int, last: bool) -> None:
        super().__init__(spec, in_width, out_width, last)
        self.linear, self.functions = nn.Linear(in_width, out_width), Functions(spec)

    @property
    def is_deterministic(self) -> bool:
        return False

    @property
    def is_exact_on_blocks(self) -> bool:
        return False

    def convolve(self, g: DGLGraph, h: Tensor) -> Tensor:
        output = self.functions(g, self.linear(h))
        if output.shape[1] != self.out_width:
            raise CodeError(
                f'To be trained, they must keep the width of "h", which went from '
                f"{self.out_width} to {output.shape[1]}."
            )
        return output


@contextmanager
def _blamed_on_user(columns: OwnColumns | None = None) -> Iterator[None]:
    """Points errors at the user's line, and keeps `print` out of a command's results."""
    try:
        with redirect_stdout(sys.stderr):
            yield
    except (Exception, SystemExit) as error:
        frames = traceback.extract_tb(error.__traceback__)
        lines = [frame.lineno for frame in frames if frame.filename == _FILE]
        cause = f"{type(error).__name__}: {error}"
        if isinstance(error, KeyError) and columns is not None:
            cause += f". {_right_keys(error, columns)}"
        if isinstance(error, SyntaxError) and not lines:
            lines, cause = [error.lineno], f"{type(error).__name__}: {error.msg}"
        elif not lines:
            cause = f"DGL could not use what they return, which must be dicts of tensors. {cause}"
        raise CodeError(cause, lines[-1] if lines else None) from None


def _right_keys(error: KeyError, columns: OwnColumns) -> str:
    """What could have been read where the error was raised."""
    if any(key in columns.withheld for key in error.args):
        return "That column holds the labels or the split, so a layer in training may not read it."
    keys = {"Nodes have": ["h", "degree", *columns.node_names]}
    for frame, _ in traceback.walk_tb(error.__traceback__):
        if frame.f_code.co_filename != _FILE:
            continue
        for batch in frame.f_locals.values():
            if isinstance(batch, dgl.udf.EdgeBatch):
                keys["Edges have"] = ["w", *columns.edge_names]
            elif isinstance(batch, dgl.udf.NodeBatch):
                keys["Nodes have"] += list(batch.data)
                keys["The mailbox has"] = list(batch.mailbox or ())
    quoted = {owner: [f'"{key}"' for key in dict.fromkeys(held)] for owner, held in keys.items()}
    sentences = [
        f"{owner} {listed(held, most=_MOST_LISTED_KEYS)}." for owner, held in quoted.items() if held
    ]
    return " ".join(sentences)
