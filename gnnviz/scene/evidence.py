"""What a finding rests on, drawn on the graph: its edges, its nodes or its column."""

from dataclasses import replace

import numpy as np

from gnnviz.core.arrays import Array, Indices
from gnnviz.core.graph import Graph
from gnnviz.core.graph.column import Column
from gnnviz.core.wording import counted, number_text
from gnnviz.diagnostics.finding import Finding, Severity
from gnnviz.scene.graph_scene import ColourBar, GraphScene, Legend, LegendEntry, Links
from gnnviz.scene.theme import hex_colour, rgba

_MOST_DRAWN = 20_000
_MOST_CLASSES = 12


def is_on_graph(finding: Finding) -> bool:
    return bool(len(finding.rows) or len(finding.nodes) or finding.column)


def with_evidence(scene: GraphScene, graph: Graph, finding: Finding) -> GraphScene:
    """In place of the run's colours, which would drown it."""
    theme = scene.theme
    colour = theme.error if finding.severity == Severity.ERROR else theme.warning
    fills = np.tile(rgba(theme.unlabelled), (graph.num_nodes, 1))
    plain = replace(scene, fills=fills, rings=None, badges=None, wrong=None, links=(), notes={})
    if finding.column is not None:
        return _with_column(plain, graph.ndata[finding.column], finding)
    if len(finding.rows):
        rows = finding.rows[:_MOST_DRAWN]
        links = Links(graph.src[rows], graph.dst[rows], rgba(colour), 2.0, graph.directed)
        entry = LegendEntry(f"The finding's {counted(len(finding.rows), 'edge')}", colour, "line")
        return replace(plain, links=(links,), legends=(Legend("", (entry,)),))
    fills[finding.nodes] = rgba(colour)
    text = f"The finding's {counted(len(finding.nodes), 'node')}"
    entry = LegendEntry(text, colour, members=finding.nodes)
    return replace(plain, legends=(Legend("", (entry,)),))


def _with_column(scene: GraphScene, column: Column, finding: Finding) -> GraphScene:
    theme, name, positions = scene.theme, finding.column or "", list(finding.positions)
    if column.is_text:
        codes, names = column.classes()
        return _with_classes(scene, name, codes, names.tolist())
    values = column.dense()[:, None] if not column.is_vector else _part(column, positions)
    if len(positions) > 1:
        codes = np.where(values.any(axis=1), values.argmax(axis=1), -1)
        return _with_classes(scene, "Largest of", codes, [f"{name}[{at}]" for at in positions])
    title, values = f"{name}[{positions[0]}]" if positions else name, values[:, 0].astype(float)
    distinct, codes = np.unique(values, return_inverse=True)
    if len(distinct) <= _MOST_CLASSES:
        return _with_classes(scene, title, codes, list(map(number_text, distinct)))
    low, high = np.nanmin(values), np.nanmax(values)
    bar = ColourBar(theme.sequential, number_text(low), number_text(high))
    fills = theme.ramp_colours((values - low) / (high - low))
    return replace(scene, fills=fills, legends=(Legend(title, bar=bar),))


def _part(column: Column, positions: list[int]) -> Array:
    return Column(column.values[:, positions or [0]]).dense()


def _with_classes(scene: GraphScene, title: str, codes: Indices, names: list[str]) -> GraphScene:
    colours = scene.theme.class_colours(np.arange(len(names)))
    entries = tuple(
        LegendEntry(name, hex_colour(colours[code]), members=np.flatnonzero(codes == code))
        for code, name in enumerate(names[:_MOST_CLASSES])
    )
    return replace(scene, fills=scene.theme.class_colours(codes), legends=(Legend(title, entries),))
