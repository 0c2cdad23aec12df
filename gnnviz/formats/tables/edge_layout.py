"""Decides where an edge list's header is, and which two columns name nodes."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

from gnnviz.core.errors import UserError
from gnnviz.formats import vocabulary
from gnnviz.formats.options import AmbiguousFile
from gnnviz.formats.reading import Reading
from gnnviz.formats.tables import header
from gnnviz.formats.tables.fields import counts_rows
from gnnviz.formats.tables.header import Row
from gnnviz.formats.tables.table import Table, is_number
from gnnviz.formats.tables.values import read_column
from gnnviz.formats.vocabulary import named_ends, numbered_ends, plain

_ENDS_CONSIDERED = 12


@dataclass(frozen=True)
class EdgeLayout:
    table: Table
    """The edge rows alone."""
    source: int
    target: int


def edge_layout(table: Table, reading: Reading) -> EdgeLayout:
    if table.width < 2:
        cause = "each row needs a source and a target, and only one column was found."
        line = table.line(0) if len(table) else None
        raise AmbiguousFile(table.path, f"{cause} Name the separator with --separator.", line)
    if table.header is None:
        table = _with_header(table, reading)
    reading.glimpses["edges"] = table.glimpse()
    header.check_no_overflow(table)
    table = header.without_repeated_header(table, reading)
    source, target = _ends(table, reading)
    reading.glimpses["edges"] = table.glimpse(source=source, target=target)

    def is_edge(row: Row) -> bool:
        return bool(row[source] and row[target]) and not _sums_its_column(table, row)

    return EdgeLayout(header.without_total(table, reading, is_edge), source, target)


def table_start(table: Table, reading: Reading) -> int:
    """The index of the header, or of the first edge where there is none."""
    rows = table.rows()
    for index, row in enumerate(rows[: header.TITLE_ROWS]):
        if named_ends(row) or _names_chosen_columns(row, reading):
            names = {cell for below in rows[index:] for cell in below[:2]} - {""}
            if all(
                header.filled(above) == 1 or names.isdisjoint(above[:2]) for above in rows[:index]
            ):
                return index
            break
    names = {cell for row in rows[1:] for cell in row[:2]} - {""}
    if not rows or not names.isdisjoint(rows[0]):
        return 0
    numeric = [header.filled(row) > 1 and all(map(is_number, row[:2])) for row in rows]
    first = numeric.index(True) if True in numeric[: header.TITLE_ROWS] else 0
    wordy = not any(is_number(row[0]) or is_number(row[1]) for row in rows[:first])
    if 0 < first < len(rows) / 2 and wordy and all(numeric[first:]):
        # Words above rows of numbers are titles, though the nearest line may be the header.
        return first - (header.filled(rows[first - 1]) == header.filled(rows[first]))
    return header.title_rows(rows)


def _names_chosen_columns(row: Row, reading: Reading) -> bool:
    wanted = {
        name.casefold() for name in _chosen(reading) if name and not name.lstrip("#").isdigit()
    }
    return bool(wanted) and wanted <= {cell.casefold() for cell in row}


def _chosen(reading: Reading) -> tuple[str | None, str | None]:
    return reading.options.source_column, reading.options.target_column


def _with_header(table: Table, reading: Reading) -> Table:
    stated = reading.options.header
    commented = header.headed_by_comment(table, _names_ends)
    if commented is not None and not stated and not named_ends(table.rows(0, 1)[0]):
        return commented
    has_header = _has_header(table, reading) if stated is None else stated
    return header.headed(table) if has_header else table


def _names_ends(row: Row) -> tuple[int, int] | None:
    return named_ends(row) or numbered_ends(row)


def _has_header(table: Table, reading: Reading) -> bool:
    rows = table.rows()
    first, named = rows[0], named_ends(rows[0])
    if _names_chosen_columns(first, reading):
        return True
    if list(first) == ["", *map(str, range(len(first) - 1))]:
        return True
    over_numbers = header.heads_numbers(rows)
    if named and len(first[named[0]]) > 1 and over_numbers is not False:
        return True
    if over_numbers is False or any(cell.startswith("{") for cell in first):
        return False
    ends = _names_ends(first) or (0, 1)
    names = [first[end] for end in ends]
    if over_numbers and not any(map(is_number, names)) and header.looks_like_headings(first):
        return True
    if header.occurs_below(table, names, ends) or any(map(is_number, names)):
        return False
    if over_numbers and header.heads_numbers([row[2:] for row in rows]):
        return True
    return _guess_header(table, names, [row[end] for row in rows[1:] for end in ends], reading)


def _guess_header(table: Table, names: Row, below: Row, reading: Reading) -> bool:
    """Neither numbers nor a recurring name settle it."""
    patterns = {_pattern(name) for name in below}
    stems = {re.sub(r"\d+|\b\w$", "", name) for name in below}
    in_series = any(re.sub(r"\d+|\b\w$", "", name) in stems for name in names)
    unlike = len(below) > 3 and patterns.isdisjoint(map(_pattern, names))
    worded = not in_series and bool(_names_ends(names) or all(map(vocabulary.is_heading, names)))
    over_ids = patterns == {"9"}
    if worded or (over_ids and header.looks_like_headings(names)):
        return True
    is_header = over_ids or unlike or (not in_series and header.looks_like_headings(names))
    if below and (is_header or not in_series):
        taken, option = ("the header", "--no-header") if is_header else ("an edge", "--header")
        cause = f"{names[0]!r} and {names[1]!r} were read as {taken}. If not so, use {option}."
        report = reading.warn if over_ids else reading.doubt
        report(table.path, cause, table.line(0))
    return is_header


def _pattern(name: str) -> str:
    """`9` for a number; otherwise whether it has digits, and whether it has lower case."""
    if is_number(name):
        return "9"
    return "a" * any(map(str.islower, name)) + "1" * any(map(str.isdigit, name))


def _ends(table: Table, reading: Reading) -> tuple[int, int]:
    source, target = (name and table.column_named(name) for name in _chosen(reading))
    if isinstance(source, int) and isinstance(target, int):
        if source == target:
            raise UserError("The source and the target must be different columns.")
        return source, target
    guess = _guess_ends(table, reading)
    if isinstance(source, int):
        return source, guess[guess[1] != source]
    if isinstance(target, int):
        return guess[guess[0] == target], target
    return guess


def _guess_ends(table: Table, reading: Reading) -> tuple[int, int]:
    headings = table.header or ()
    if ends := named_ends(headings) or numbered_ends(headings[:_ENDS_CONSIDERED]):
        return ends
    columns = list(zip(*table.rows(), strict=True))[:_ENDS_CONSIDERED] or [()] * table.width
    indexed = [index for index in range(len(columns)) if not counts_rows(table, index)]
    usable = [index for index in indexed if _could_name_nodes(table, index, columns[index])]
    if len(usable) > 2 and plain(table.heading(usable[0])) == "edgeid":
        usable = usable[1:]
    if len(usable) < 2:
        _check_ends_present(table, indexed)
        usable = indexed
    ends, sure = _best_pair(columns, usable)
    keyed = len(usable) > 2 and plain(table.heading(usable[0])) == "id"
    if keyed and len(set(columns[usable[0]])) == len(columns[usable[0]]):
        ends, sure = _best_pair(columns, usable[1:])[0], False
    if not sure or (not headings and ends != (0, 1)):
        source, target = (repr(table.heading(end)) for end in ends)
        reading.doubt(
            table.path,
            f"edges were read from {source} to {target}. "
            "Choose other columns with --source-column and --target-column.",
        )
    return ends


def _check_ends_present(table: Table, columns: list[int]) -> None:
    words = {plain(name) for name in table.header or ()}
    if len(columns) < 2 or (words & {"source", "target", "src", "dst"} and "weight" in words):
        raise AmbiguousFile(table.path, "it needs both a source column and a target column.")


def _could_name_nodes(table: Table, index: int, cells: Sequence[str]) -> bool:
    if table.header and plain(table.header[index]) in vocabulary.MEASURE_WORDS:
        return False
    fractions = [cell for cell in cells if re.fullmatch(r"-?\d*\.\d*[1-9]\d*", cell)]
    return not (fractions and all(map(is_number, cells)) and "e+" not in cells[0])


def _best_pair(columns: list[tuple[str, ...]], usable: list[int]) -> tuple[tuple[int, int], bool]:
    """The first two, unless they share no name and another pair does. Numbers meet by chance."""
    first = (usable[0], usable[1])
    names = {index: set(columns[index]) - {""} for index in usable}
    if len(usable) == 2 or names[first[0]] & names[first[1]]:
        return first, True
    worded = [index for index in usable if not all(map(is_number, names[index]))]
    pairs = list(combinations(worded, 2))
    best = max(pairs, key=lambda pair: len(names[pair[0]] & names[pair[1]]), default=None)
    if best and (names[best[0]] & names[best[1]] or len(worded) == 2):
        return best, best == first
    return first, not worded or set(worded).isdisjoint(usable[2:])


def _sums_its_column(table: Table, last: Row) -> bool:
    for index in range(table.width):
        if is_number(last[index]) and len(table) > 2:
            column = read_column(table, index, Reading())
            values = column.dense()
            if not column.is_text and abs(values[:-1].sum() - values[-1]) < 1e-6 * abs(values[-1]):
                return True
    return False
