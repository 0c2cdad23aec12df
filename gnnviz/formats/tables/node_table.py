"""Joins a table of node data to a graph, by id."""

from dataclasses import replace
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gnnviz.core.arrays import Indices
from gnnviz.core.column import Column
from gnnviz.core.errors import FileError
from gnnviz.core.graph import MASK_COLUMNS, Graph
from gnnviz.core.wording import counted, listed
from gnnviz.formats import roles, vocabulary
from gnnviz.formats.columns import gathered
from gnnviz.formats.options import AmbiguousFile
from gnnviz.formats.reading import Reading, others
from gnnviz.formats.tables import header
from gnnviz.formats.tables.fields import as_columns, read_fields
from gnnviz.formats.tables.header import Row
from gnnviz.formats.tables.labels import conventional_fields, with_gaps_unlabelled
from gnnviz.formats.tables.table import Table, flags, is_number
from gnnviz.formats.tables.values import cleaned, encoded
from gnnviz.formats.vocabulary import plain

_IDS_CONSIDERED = 8


def join_node_table(graph: Graph, table: Table, reading: Reading) -> Graph:
    names = pa.array(graph.names, pa.string())
    if table.header is None:
        table = _with_header(table, names, reading)
    reading.glimpses["nodes"] = table.glimpse()
    header.check_no_overflow(table)
    table = header.without_repeated_header(table, reading)
    key = _id_column(table, names, reading)
    reading.glimpses["nodes"] = table.glimpse(id=key)
    table = header.without_total(table, reading, lambda row: row[key] in graph.names)
    table = _without_repeats(_without_blank_ids(table, key, reading), key, reading)
    ids, nodes = _matched(table, key, names, reading)
    columns = as_columns(conventional_fields(read_fields(table, (key,), reading), table))
    label = roles.sole_label(columns)
    if label is not None:
        columns[label] = with_gaps_unlabelled(columns[label], label, table.path, reading)

    row_of_node = np.full(graph.num_nodes, -1)
    row_of_node[nodes[nodes >= 0]] = np.flatnonzero(nodes >= 0)
    _report_unlisted(graph, np.flatnonzero(row_of_node < 0), table.path, reading)
    new_rows = np.flatnonzero(nodes < 0)
    graph = _with_new_nodes(graph, table, ids, new_rows, reading)
    rows = np.concatenate([row_of_node, new_rows])
    if replaced := [repr(name) for name in columns if name in graph.ndata]:
        reading.warn(table.path, f"its columns replace the graph's own {listed(replaced)}.")
    kept_label = None if graph.label in columns else graph.label
    kept_features = [name for name in graph.features if name not in columns]
    return graph.with_data(
        ndata={**graph.ndata, **_gathered(columns, rows)},
        label=label or kept_label,
        features=(*kept_features, *roles.features_in(columns, label)),
    )


def _gathered(columns: dict[str, Column], rows: Indices) -> dict[str, Column]:
    spread = {name: gathered(column, rows) for name, column in columns.items()}
    return {
        name: Column(column.dense() == 1) if name in MASK_COLUMNS and not column.is_text else column
        for name, column in spread.items()
    }


def _candidates(row: Row) -> list[int]:
    edges = {*range(min(len(row), _IDS_CONSIDERED)), len(row) - 1}
    return sorted(
        edges | {index for index, name in enumerate(row) if plain(name) in vocabulary.ID_WORDS}
    )


def _has_id_heading(row: Row) -> bool:
    return any(cell and vocabulary.is_id(cell) for cell in row)


def _with_header(table: Table, names: pa.Array, reading: Reading) -> Table:
    """The header is the row above the first that names a node."""
    rows = table.rows()
    if table.width > 1:
        start = next(
            (
                i
                for i, row in enumerate(rows[: header.TITLE_ROWS])
                if header.filled(row) > 1 and (_has_id_heading(row) or _names_a_node(row, names))
            ),
            0,
        )
        if not _has_id_heading(rows[start]) or _names_a_node(rows[start], names):
            start = min(start, header.title_rows(rows))
        table = header.without_titles(table, start, reading)
    table = header.realigned(table)
    rows = table.rows()
    first = rows[0]
    commented = header.headed_by_comment(table, _has_id_heading)
    if commented is not None and not _has_id_heading(first):
        return commented
    key = max(_candidates(first), key=lambda index: _matches(table, index, names))
    if reading.options.id_column in first and not str(reading.options.id_column).isdigit():
        return header.headed(table)
    if _names_a_node([first[key]], names):
        is_header = plain(first[key]) in vocabulary.ID_WORDS and header.occurs_below(
            table, [first[key]], [key]
        )
    else:
        # It is either the header or a node without edges.
        over_numbers = header.heads_numbers(rows)
        recurs = any(cell and cell in column for cell, *column in zip(*rows, strict=True))
        worded = not first[key] or _has_id_heading(first) or header.looks_like_headings(first)
        is_header = bool(over_numbers) or (
            not is_number(first[key]) and (worded or (over_numbers is None and not recurs))
        )
    return header.headed(table) if is_header else table


def _names_a_node(row: Row, names: pa.Array) -> bool:
    return bool(pc.any(pc.is_in(names, pa.array(row[:_IDS_CONSIDERED], pa.string()))).as_py())


def _ids(table: Table, index: int) -> pa.Array:
    return cleaned(table.text(index).combine_chunks())


def _without_point_zero(ids: pa.Array) -> pa.Array:
    return pc.replace_substring_regex(ids, r"^(-?\d+)\.0+$", r"\1")


def _matches(table: Table, index: int, names: pa.Array) -> int:
    """How many of the graph's first nodes the column names."""
    ids = _without_point_zero(pc.unique(_ids(table, index)))
    return int(pc.sum(pc.is_in(_without_point_zero(names[:2000]), ids), min_count=0).as_py())


def _id_column(table: Table, names: pa.Array, reading: Reading) -> int:
    if reading.options.id_column:
        return table.column_named(reading.options.id_column)
    headings = table.header or [""] * table.width
    matches = {index: _matches(table, index, names) for index in _candidates(headings)}
    best = max(matches.values())
    if len(names) and len(table) and not best:
        named = next((i for i in matches if headings[i] and vocabulary.is_id(headings[i])), 0)
        theirs = listed(list(map(repr, table.text(named)[:3].to_pylist())))
        raise AmbiguousFile(
            table.path,
            f"none of its ids is a node of the graph. The graph has "
            f"{listed(list(map(repr, names[:3].to_pylist())))}; column {table.heading(named)!r} "
            f"has {theirs}. Name the column of ids with --id-column.",
        )

    def merit(index: int) -> tuple[bool, ...]:
        name = headings[index]
        credible = matches[index] * 2 >= best
        # A nameless index matches numbered nodes by position alone, so any named id comes first.
        return (
            credible and plain(name) in ("id", "nodeid"),
            credible
            and bool(plain(name))
            and not vocabulary.is_row_number(name)
            and plain(name) not in ("index", "idx")
            and vocabulary.is_id(name),
            matches[index] == best and not (table.header and vocabulary.is_row_number(name)),
            matches[index] == best,
        )

    return max(matches, key=merit)


def _without_blank_ids(table: Table, key: int, reading: Reading) -> Table:
    blank = flags(pc.equal(table.text(key), ""))
    if blank.any():
        cause = f"the id is empty, so this row was skipped.{others(int(blank.sum()))}"
        reading.warn(table.path, cause, table.line(int(blank.argmax())))
    return table.without(blank)


def _without_repeats(table: Table, key: int, reading: Reading) -> Table:
    codes, distinct = encoded(pa.chunked_array([_ids(table, key)]))
    if len(distinct) == len(table):
        return table
    first_rows = np.unique(codes, return_index=True)[1][codes]
    repeats = first_rows != np.arange(len(table))
    later, earlier = np.flatnonzero(repeats), first_rows[repeats]
    for index in range(table.width):
        cells = table.text(index)
        differing = flags(pc.not_equal(cells.take(later), cells.take(earlier)))
        if index != key and differing.any():
            row = later[differing.argmax()]
            raise FileError(
                table.path,
                f"id {distinct[int(codes[row])].as_py()!r} is also on line "
                f"{table.line(first_rows[row])}, with another {table.heading(index)!r}. Keep one "
                f"of the two, or use --id-column if the ids are not in {table.heading(key)!r}.",
                table.line(row),
            )
    cause = f"skipped a copy of line {table.line(earlier[0])}.{others(len(later))}"
    reading.warn(table.path, cause, table.line(later[0]))
    return table.without(repeats)


def _matched(table: Table, key: int, names: pa.Array, reading: Reading) -> tuple[pa.Array, Indices]:
    """The ids, and the node that each one names; -1 for a node that only the table has."""
    ids = _ids(table, key)
    nodes = pc.fill_null(pc.index_in(ids, cleaned(names)), -1).to_numpy()
    if (nodes < 0).any():
        # pandas writes 7.0 for 7 once a column has a gap.
        loose = pc.fill_null(pc.index_in(*map(_without_point_zero, (ids, names))), -1).to_numpy()
        loose = np.where(nodes < 0, loose, nodes)
        found = loose[loose >= 0]
        if (loose != nodes).any() and len(np.unique(found)) == len(found):
            row = int(np.argmax(loose != nodes))
            cause = (
                f"id {ids[row].as_py()!r} was joined to node {names[int(loose[row])].as_py()!r}."
            )
            reading.warn(
                table.path, cause + others(int((loose != nodes).sum()), "id"), table.line(row)
            )
            nodes = loose
    return ids, nodes


def _report_unlisted(graph: Graph, unlisted: Indices, table: Path, reading: Reading) -> None:
    if not len(unlisted):
        return
    node = unlisted[0]
    path, line = table, None
    rows = np.flatnonzero((graph.src == node) | (graph.dst == node))
    for edges, lines in reading.row_lines.items():
        if len(rows) and rows[0] < len(lines):
            path, line = edges, int(lines[rows[0]])
    cause = f"node {graph.names[node]!r} is not in the node table, so it has no values there."
    reading.warn(path, cause + others(len(unlisted), "node"), line)


def _with_new_nodes(
    graph: Graph, table: Table, ids: pa.Array, rows: Indices, reading: Reading
) -> Graph:
    if not len(rows):
        return graph
    new = ids.take(rows).to_numpy(zero_copy_only=False)
    shown = listed(list(map(repr, new[:4])), len(new))
    if graph.collection is not None:
        raise FileError(table.path, f"no graph of the collection has {shown}.", table.line(rows[0]))
    cause = f"added {counted(len(new), 'node')} that no edge names: {shown}."
    reading.warn(table.path, cause, table.line(rows[0]))
    padding = np.concatenate([np.arange(graph.num_nodes), np.full(len(new), -1)])
    names = np.concatenate([graph.names, new])
    return replace(graph, names=names, ndata=_gathered(dict(graph.ndata), padding))
