"""Opening graph files, attaching node tables and writing graphs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from gnnviz.core.arrays import Floats
from gnnviz.core.document import Document
from gnnviz.core.errors import UserError
from gnnviz.core.graph import Graph
from gnnviz.core.graph.dataset import Dataset
from gnnviz.core.graph.edits.types import kind_columns
from gnnviz.core.progress import Progress
from gnnviz.core.stand_in_positions import spiral
from gnnviz.core.wording import counted, listed
from gnnviz.formats.inputs import Stamp, note_input, noting_inputs, stamp_of
from gnnviz.formats.options import ReadOptions
from gnnviz.formats.outputs import DOCUMENT_SUFFIX as DOCUMENT_SUFFIX
from gnnviz.formats.outputs import is_document
from gnnviz.formats.reading import GLIMPSE_SIZE, Glimpse, Reading
from gnnviz.jobs.request import Lane, Request

if TYPE_CHECKING:
    from gnnviz.formats.entries import Entry


@dataclass(frozen=True)
class Opened:
    document: Document
    warnings: tuple[str, ...] = ()
    inputs: frozenset[Path] = frozenset()
    """Every file that was read."""
    stamp: Stamp | None = None
    """Of the source, from just before it was read."""
    node_table: Path | None = None
    """A file beside the source that looks like its node table, and was not read."""
    stand_in: Floats | None = None
    """Where the window shows a graph that has no positions yet."""


@dataclass(frozen=True)
class OpenSource(Request[Opened]):
    """A graph file, a dataset's folder or name, an example's name or a `.gnnviz` file."""

    source: str | Path
    options: ReadOptions = field(default_factory=ReadOptions)
    lane = Lane.FILES

    def run(self, progress: Progress) -> Opened:
        path = Path(self.source).expanduser()
        stamp = stamp_of(path)
        with noting_inputs() as inputs:
            opened = self._read(path, progress)
        return replace(opened, inputs=frozenset(inputs), stamp=stamp)

    def _read(self, path: Path, progress: Progress) -> Opened:
        from gnnviz.formats.recognition import sibling_node_table
        from gnnviz.formats.registry import finished, read_with

        if not is_document(path):
            dataset = read_with(self.source, Reading(self.options, progress), _read_dgl)
            is_bare = path.is_file() and not (dataset.graph.ndata or self.options.nodes)
            offer = sibling_node_table(path) if is_bare else None
            return Opened(Document.of(dataset), dataset.warnings, node_table=offer)
        from gnnviz.formats.document_file import load_document

        note_input(path)
        saved = load_document(path, progress)
        dataset = Dataset(saved.name, saved.graph, saved.positions, saved.direction_declared)
        dataset = finished(dataset, Reading(self.options, progress))
        changed = replace(
            saved,
            graph=dataset.graph,
            positions=dataset.positions,
            direction_declared=dataset.direction_declared,
        )
        return Opened(changed, dataset.warnings)


def _read_dgl(entry: Entry, reading: Reading) -> Dataset:
    from gnnviz.engine.dgl_file import read

    return read(entry, reading)


@dataclass(frozen=True)
class OpenForWindow(OpenSource):
    """Also works out what every view reads, which would otherwise hold the window up."""

    def run(self, progress: Progress) -> Opened:
        opened = super().run(progress)
        graph = opened.document.graph.warmed()
        if graph.collection is not None or opened.document.positions is not None:
            return opened
        return replace(opened, stand_in=spiral(graph.num_nodes))


@dataclass(frozen=True)
class AttachNodes(Request[Dataset]):
    """Join `options.nodes` to a graph. The result has positions only if the table gives them."""

    graph: Graph
    options: ReadOptions
    lane = Lane.FILES

    def run(self, progress: Progress) -> Dataset:
        from gnnviz.formats.registry import finished

        attached = finished(Dataset("", self.graph), Reading(self.options, progress))
        attached.graph.warmed()
        return attached


@dataclass(frozen=True)
class Preview:
    glimpses: Mapping[str, Glimpse]
    sheets: tuple[str, ...]
    warnings: tuple[str, ...]
    summary: str = ""
    problem: str = ""
    """Why the source cannot be read with these options."""
    node_columns: tuple[str, ...] = ()
    edge_columns: tuple[str, ...] = ()
    """Those that could be the node types, and the relations."""


@dataclass(frozen=True)
class PreviewImport(Request[Preview]):
    """Reads the whole source, so that the counts are exact. A graph stands for itself."""

    source: str | Path | Graph
    options: ReadOptions
    lane = Lane.FILES

    def run(self, progress: Progress) -> Preview:
        from gnnviz.formats.registry import finished, read_with

        reading = Reading(self.options, progress)
        try:
            if isinstance(self.source, Graph):
                graph = finished(Dataset("", self.source), reading).graph
            else:
                graph = read_with(self.source, reading, _read_dgl).graph
        except UserError as error:
            warnings = tuple(reading.warnings)
            return Preview(reading.glimpses, tuple(reading.sheets), warnings, problem=str(error))
        glimpses = reading.glimpses
        if not isinstance(self.source, Graph) and "edges" not in glimpses:
            glimpses = {"graph": _first_edges(graph), **glimpses}
        return Preview(
            glimpses,
            tuple(reading.sheets),
            tuple(reading.warnings),
            _summary(graph),
            node_columns=kind_columns(graph.ndata),
            edge_columns=kind_columns(graph.edata),
        )


def _first_edges(graph: Graph) -> Glimpse:
    """For a format that has no table to show."""
    senders, receivers = (graph.names[ends[:GLIMPSE_SIZE]] for ends in (graph.src, graph.dst))
    rows = tuple(zip(senders, receivers, strict=True))
    return Glimpse(("source", "target"), rows, tuple(range(1, len(rows) + 1)), {})


def _summary(graph: Graph) -> str:
    parts = [counted(graph.num_nodes, "node"), counted(graph.num_edges, "edge")]
    if graph.num_edges < graph.num_rows:
        parts[-1] += f" in {graph.num_rows:,} rows"
    parts.append("directed" if graph.directed else "undirected")
    if graph.is_typed:
        parts.append(counted(len(graph.schema.types), "node type"))
        relations = {relation.name for relation in graph.schema.relations if not relation.is_added}
        parts.append(counted(len(relations), "relation"))
    roles = {
        "edge data": graph.edata,
        "label": [graph.label] if graph.label else [],
        "features": graph.features,
    }
    parts += [f"{role}: {listed(list(names))}" for role, names in roles.items() if names]
    return " · ".join(parts)


@dataclass(frozen=True)
class WriteGraph(Request[list[str]]):
    """Gives a sentence for each thing that the format could not hold."""

    name: str
    graph: Graph
    positions: Floats | None
    path: Path
    lane = Lane.FILES

    def run(self, progress: Progress) -> list[str]:
        from gnnviz.formats.writers import write_graph

        return write_graph(Dataset(self.name, self.graph, self.positions), self.path, progress)
