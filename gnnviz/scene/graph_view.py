"""The plain picture of a graph under its view settings."""

from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from gnnviz.core.arrays import Floats, Indices, Mask, Texts, texts
from gnnviz.core.graph import Graph
from gnnviz.core.graph.column import Column
from gnnviz.core.graph.molecules import is_molecular
from gnnviz.core.specs.view_settings import AUTOMATIC, IN_DEGREE, NAME, OUT_DEGREE, ViewSettings
from gnnviz.core.wording import number_text
from gnnviz.scene.graph_scene import ColourBar, GraphScene, Labels, Legend, LegendEntry
from gnnviz.scene.molecules import as_molecule
from gnnviz.scene.theme import Colours, Theme, hex_colour, rgba
from gnnviz.scene.type_styles import TypeStyles
from gnnviz.tasks.labels import label_kind

MOST_CLASSES = 50
"""As many as the palette tells apart."""
_FEW_NUMBERS = 10
"""A column with no more distinct whole numbers than this is coloured as classes."""
_SIZE_RANGE, _WIDTH_RANGE = (0.6, 1.8), (0.6, 5.0)


@dataclass(frozen=True)
class _Field:
    title: str
    column: Column

    @property
    def numeric_title(self) -> str:
        return f"‖{self.title}‖" if self.column.width > 1 else self.title

    def numbers(self) -> Floats:
        """A number for each row: a vector's length, a class's rank, NaN where it is missing."""
        column = self.column
        if column.width > 1:
            return np.asarray(
                np.sqrt((column.values.astype(np.float32, copy=False) ** 2).sum(axis=1))
            )
        numbers = column.dense().reshape(-1).astype(float)
        return np.where(column.missing(), np.nan, numbers) if column.is_text else numbers


@dataclass(frozen=True)
class _CellLabels:
    """Formats only the cells that get drawn."""

    column: Column

    def __getitem__(self, node: int) -> str:
        if not self.column.is_vector and self.column.values.dtype.kind != "f":
            return self.column.text_at(node)
        cell = self.column.dense(slice(node, node + 1)).reshape(-1)
        if not self.column.is_vector and np.isnan(cell[0]):
            return ""
        shown = ", ".join(number_text(value) for value in cell[:3].tolist())
        return f"{shown}, …" if len(cell) > 3 else shown


def graph_scene(graph: Graph, positions: Floats, view: ViewSettings, theme: Theme) -> GraphScene:
    """A setting that names a column which the graph lacks is ignored."""
    colour_by = _automatic_colour(graph) if view.colour_by == AUTOMATIC else view.colour_by
    coloured, sized = _node_field(graph, colour_by), _node_field(graph, view.size_by)
    sizes = widths = None
    legends = []
    styles = TypeStyles(graph, theme)
    type_legends = []
    has_types = graph.type_column is not None and graph.num_nodes > 0
    if has_types and colour_by == graph.type_column:
        fills = styles.type_colours[graph.schema.type_of]
        legends.append(styles.type_legend(styles.type_colours))
    elif coloured is not None and graph.num_nodes:
        fills, legend = _colouring(coloured, colour_by == graph.label, theme)
        legends.append(legend)
    else:
        fills = np.tile(rgba(theme.node), (graph.num_nodes, 1))
    if has_types and colour_by != graph.type_column:
        lacking = np.zeros(len(graph.schema.types), dtype=bool)
        if colour_by is not None and colour_by in graph.ndata:
            lacking = ~graph.schema.types_with(graph.ndata[colour_by])
        greys = styles.greys(lacking)
        if lacking.any():
            is_apart = lacking[graph.schema.type_of]
            fills = np.where(is_apart[:, None], greys[graph.schema.type_of], fills)
            legends[0] = _without_nodes(legends[0], is_apart)
        type_legends.append(styles.type_legend(np.where(lacking[:, None], greys, rgba(theme.text))))
    if graph.relation_column is not None and graph.num_rows:
        type_legends.append(styles.relation_legend())
    if sized is not None and graph.num_nodes:
        sizes, legend = _scaling(sized, "Size", _SIZE_RANGE)
        legends.append(legend)
    if view.width_by in graph.edata and graph.num_rows:
        widened = _Field(view.width_by, graph.edata[view.width_by])
        widths, legend = _scaling(widened, "Width", _WIDTH_RANGE)
        legends.append(legend)
    scene = GraphScene(
        theme,
        positions,
        fills,
        graph.src,
        graph.dst,
        graph.directed,
        labels=_labels(graph, view.label_by),
        sizes=sizes,
        edge_widths=widths,
        legends=tuple(legends),
        shapes=styles.shapes[graph.schema.type_of] if has_types else None,
        edge_styles=styles.edge_styles(),
        type_legends=tuple(type_legends),
    )
    return as_molecule(scene, graph, view) if is_molecular(graph) else scene


def class_legend(title: str, classes: Indices, names: Texts, theme: Theme) -> Legend:
    """An entry for each class, which selects its nodes; a negative class is missing."""
    shown = min(len(names), MOST_CLASSES)
    colours = theme.class_colours(np.arange(shown))

    def members_of(code: int) -> Indices:
        return np.flatnonzero(classes == code)

    entries = [
        LegendEntry(
            names[code], hex_colour(colours[code]), members=cache(partial(members_of, code))
        )
        for code in range(shown)
    ]
    if shown < len(names):
        title = f"{title} ({len(names):,} classes: colours repeat)"
    return Legend(title, (*entries, *_missing_entry(np.flatnonzero(classes < 0), theme)))


def _missing_entry(nodes: Indices, theme: Theme) -> list[LegendEntry]:
    return [LegendEntry("no value", theme.unlabelled, members=nodes)] if len(nodes) else []


def _without_nodes(legend: Legend, dropped: Mask) -> Legend:
    """A type that does not have a column is not missing a value."""
    entries = []
    for entry in legend.entries:
        nodes = None if entry.nodes is None else entry.nodes[~dropped[entry.nodes]]
        if nodes is None or len(nodes):
            entries.append(replace(entry, members=nodes))
    return replace(legend, entries=tuple(entries))


def _node_field(graph: Graph, choice: str | None) -> _Field | None:
    if choice in (IN_DEGREE, OUT_DEGREE):
        edges = graph.messages
        degrees = edges.in_degrees if choice == IN_DEGREE else edges.out_degrees
        return _Field(choice[1:], Column(degrees.astype(float)))
    if choice is None or choice not in graph.ndata:
        return None
    return _Field(choice, _one_hot_classes(graph.ndata[choice]) or graph.ndata[choice])


def _automatic_colour(graph: Graph) -> str | None:
    """The label, the types or, failing those, a one-hot feature, such as a kind of node."""
    if is_molecular(graph):
        return None
    one_hot = (name for name in graph.features if _one_hot_classes(graph.ndata[name]))
    return graph.label or graph.type_column or next(one_hot, None)


def _one_hot_classes(column: Column) -> Column | None:
    if not 1 < column.width <= MOST_CLASSES or not np.isin(column.dense(slice(8)), (0, 1)).all():
        return None
    values = column.dense()
    if not ((values == 1).any(axis=1).all() and np.count_nonzero(values) == len(values)):
        return None
    return Column(values.argmax(axis=1), texts(range(column.width)))


def _labels(graph: Graph, choice: str) -> Labels | None:
    if choice == NAME:
        return graph.names
    field = _node_field(graph, choice)
    return None if field is None else _CellLabels(field.column)


def _holds_classes(column: Column, is_label: bool) -> bool:
    if column.is_text or column.is_vector:
        return column.is_text
    values, most = column.dense(), MOST_CLASSES if is_label else _FEW_NUMBERS
    is_measured = label_kind([column]) == "regression" if is_label else values.dtype.kind == "f"
    if is_measured:
        return False
    is_narrow = values.dtype.kind != "f" and int(values.max()) - int(values.min()) < most
    return is_narrow or len(np.unique(values)) <= most


def _colouring(field: _Field, is_label: bool, theme: Theme) -> tuple[Colours, Legend]:
    if _holds_classes(field.column, is_label):
        classes, names = field.column.kept_classes
        return theme.class_colours(classes), class_legend(field.title, classes, names, theme)
    fractions, low, high = _fractions(field.numbers())
    missing = _missing_entry(np.flatnonzero(np.isnan(fractions)), theme)
    bar = ColourBar(theme.sequential, number_text(low), number_text(high))
    return theme.ramp_colours(fractions), Legend(field.numeric_title, tuple(missing), bar)


def _scaling(field: _Field, aspect: str, factors: tuple[float, float]) -> tuple[Floats, Legend]:
    fractions, low, high = _fractions(field.numbers())
    title = f"{aspect}: {field.numeric_title}"
    if not field.column.is_text:
        title += f", {number_text(low)} to {number_text(high)}"
    if low == high:
        return np.ones(len(fractions)), Legend(title)
    return np.interp(np.sqrt(np.nan_to_num(fractions)), (0, 1), factors), Legend(title)


def _fractions(numbers: Floats) -> tuple[Floats, float, float]:
    """Where each number lies between the least and the greatest finite ones, and those two."""
    finite = numbers[np.isfinite(numbers)]
    low, high = (float(finite.min()), float(finite.max())) if len(finite) else (0.0, 0.0)
    return np.clip((numbers - low) / (high - low or 1.0), 0, 1), low, high
