"""Between `Graph` and the graphs of DGL and PyG. Each library loads only when it is the one met."""

import copy
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import Any

from gnnviz.core.errors import UserError
from gnnviz.core.graph import Graph
from gnnviz.core.graph.dataset import Dataset


def library_of(value: object) -> str | None:
    """`dgl`, `torch_geometric` or `networkx`, where the value's class descends from theirs."""
    packages = (kind.__module__.partition(".")[0] for kind in type(value).__mro__)
    return next((name for name in packages if name in ("dgl", "torch_geometric", "networkx")), None)


def is_graph(value: object) -> bool:
    """A graph or batch of DGL's or PyG's."""
    kind: Any = type(value)
    return _is_graph_class(kind)


@cache
def _is_graph_class(kind: type) -> bool:
    names = {(base.__module__.partition(".")[0], base.__name__) for base in kind.__mro__}
    return not names.isdisjoint({("dgl", "DGLGraph"), ("torch_geometric", "BaseData")})


def shallow_copy(graph: Any) -> Any:
    """Setting its fields leaves the library's own graph as it is."""
    return graph.local_var() if library_of(graph) == "dgl" else copy.copy(graph)


def dataset_of(source: Any) -> Dataset:
    """A graph, a batch, a dataset or a list of graphs, from DGL or PyG; or a networkx graph."""
    if _is_processed_file(source):
        from gnnviz.recording.adapters.pyg.graphs import from_processed_file

        return from_processed_file(*source)
    if isinstance(source, list | tuple) and len(set(map(library_of, source)) - {None}) > 1:
        raise UserError("These graphs come from different libraries. Convert them to one.")
    match library_of(_first_graph(source)):
        case "dgl":
            from gnnviz.recording.adapters.dgl.graphs import from_dgl

            return from_dgl(source)
        case "torch_geometric":
            from gnnviz.recording.adapters.pyg.graphs import from_pyg

            return from_pyg(source)
        case "networkx" if library_of(source):
            from gnnviz.formats.networkx_graph import from_networkx

            return from_networkx(source)
    raise UserError(
        f"gnnviz cannot make a graph of this {type(source).__name__}. Give it a DGL graph, "
        "batch or dataset, a PyG Data or dataset, a networkx graph, or a path."
    )


def _is_processed_file(source: Any) -> bool:
    """Whether this is what a PyG dataset keeps in `processed/data.pt`: graphs, and their slices."""
    if not (isinstance(source, tuple) and len(source) > 1 and isinstance(source[1], dict | None)):
        return False
    kind = source[-1] if isinstance(source[-1], type) else type(source[0])
    return kind.__module__.startswith("torch_geometric.")


def native_graph(source: Any, graph: Graph, library: str | None, *, flat: bool = False) -> Any:
    """The graph in DGL or PyG: `source` itself where it is that library's already.

    A typed graph becomes a heterograph, or with `flat` one graph whose types are numbers.
    """
    own = library_of(_first_graph(source))
    if (library or own) != "torch_geometric":
        from gnnviz.recording.adapters.dgl import graphs as dgl_graphs

        return dgl_graphs.joined(source)[0] if own == "dgl" else dgl_graphs.to_dgl(graph, flat=flat)
    if find_spec("torch_geometric") is None:
        raise UserError("This needs PyG. Install it with: pip install 'gnnviz[pyg]'")
    from gnnviz.recording.adapters.pyg import graphs as pyg_graphs

    return (
        pyg_graphs.joined(source)
        if own == "torch_geometric"
        else pyg_graphs.to_pyg(graph, flat=flat)
    )


def members_of(source: Any, graph: Graph, library: str | None) -> list[Any]:
    """A collection's graphs, as the user's dataset gives them where there is one."""
    source = getattr(source, "dataset", source) if hasattr(source, "collate_fn") else source
    if is_graph(source) or not hasattr(source, "__getitem__") or isinstance(source, str):
        return _adapter(batch := native_graph(source, graph, library)).unbatched(batch)
    if is_graph(source[0]) and len(source) == 2 and not is_graph(source[1]):
        # What a GraphDataLoader yields.
        return list(zip(_adapter(source[0]).unbatched(source[0]), source[1], strict=True))
    return [source[index] for index in range(len(source))]


def collated(items: list[Any]) -> Any:
    """One batch, as the library's own loader would make it."""
    return _adapter(_first_graph(items)).collated(items)


def _adapter(graph: Any) -> Any:
    return import_module(f"{__name__}.{'dgl' if library_of(graph) == 'dgl' else 'pyg'}.graphs")


def _first_graph(source: Any) -> Any:
    while isinstance(source, list | tuple) and source:
        source = source[0]
    return source
