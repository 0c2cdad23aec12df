"""Node names: numbering them quickly, and noticing those that may be one node spelled twice."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gnnviz.core.arrays import Array, Indices
from gnnviz.formats.tables.interning import LONGEST_NAME, NameTable
from gnnviz.formats.tables.table import Cells, flags
from gnnviz.formats.tables.values import cleaned, encoded, plain_integers

_PART = 1 << 16
_SAVETXT_INTEGER = r"^\d\.\d{18}e\+(0\d|1[0-4])$"


@dataclass(frozen=True)
class Numbering:
    names: pa.Array
    src: Indices
    dst: Indices
    integers: bool = False


def number_nodes(senders: Cells, receivers: Cells) -> Numbering:
    """Integer names in rising order, and any others in the order of their first appearance."""
    for as_integers in (plain_integers, savetxt_integers):
        first = as_integers(senders)
        if first is not None and (second := as_integers(receivers)) is not None:
            return _number_integers(first, second)
    codes, written = _interned(pa.chunked_array([*senders.chunks, *receivers.chunks]))
    if (names := cleaned(written)) is not written:
        merged, names = encoded(pa.chunked_array([names]))
        codes = merged[codes]
    src, dst = codes[: len(senders)], codes[len(senders) :]
    appearances = np.minimum(_first_rows(src, len(names)) * 2, _first_rows(dst, len(names)) * 2 + 1)
    order = np.sort(appearances.astype(np.int64) << 32 | np.arange(len(names))) & 0xFFFFFFFF
    rank = np.empty(len(names), np.int32)
    rank[order] = np.arange(len(names))
    return Numbering(names.take(order), _renumbered(src, rank), _renumbered(dst, rank))


def _renumbered(codes: Indices, rank: Indices) -> Indices:
    """`rank[codes]` as int64, a part at a time so that NumPy's temporaries stay in the cache."""
    nodes = np.empty(len(codes), np.int64)
    for start in range(0, len(codes), _PART):
        nodes[start : start + _PART] = rank.take(codes[start : start + _PART])
    return nodes


def _interned(cells: Cells) -> tuple[Indices, pa.Array]:
    longest = pc.max(pc.binary_length(cells)).as_py()
    if longest > LONGEST_NAME:
        return encoded(cells)
    table = NameTable(longest)
    return table.codes(cells), table.names()


def _first_rows(codes: Indices, count: int) -> Indices:
    """Where each code first appears; past the end if it does not."""
    rows = np.full(count, len(codes), np.int32)
    np.minimum.at(rows, codes, np.arange(len(codes), dtype=np.int32))
    return rows


def savetxt_integers(cells: Cells) -> Array | None:
    """`numpy.savetxt` writes node 7 as 7.000000000000000000e+00 unless told otherwise."""
    for part in (cells[:1], cells):
        if not pc.all(pc.match_substring_regex(part, _SAVETXT_INTEGER)).as_py():
            return None
    numbers = pc.cast(cells, pa.float64()).to_numpy()
    return None if (numbers % 1).any() else numbers.astype(np.int64)


def _number_integers(senders: Array, receivers: Array) -> Numbering:
    lowest = min(senders.min(initial=0), receivers.min(initial=0))
    highest = max(senders.max(initial=-1), receivers.max(initial=-1))
    if lowest >= 0 and highest < 4 * len(senders):
        used = np.zeros(highest + 1, dtype=bool)
        used[senders] = used[receivers] = True
        numbers = np.flatnonzero(used)
        if len(numbers) < len(used):
            rank = np.cumsum(used, dtype=np.int32) - 1
            senders, receivers = _renumbered(senders, rank), _renumbered(receivers, rank)
    else:
        codes, distinct = encoded(pa.chunked_array([senders, receivers], pa.int64()))
        numbers, order = np.unique(distinct.to_numpy(zero_copy_only=False), return_inverse=True)
        senders, receivers = order[codes[: len(senders)]], order[codes[len(senders) :]]
    return Numbering(pc.cast(pa.array(numbers), pa.string()), senders, receivers, integers=True)


def loosely(names: pa.Array) -> pa.Array:
    """Equal for names that differ in case, spacing, width, a full stop, or as 7, 07 and 7.0."""
    if not pc.all(pc.string_is_ascii(names)).as_py():
        names = pc.utf8_normalize(names, "NFKC")
    names = pc.utf8_lower(pc.ascii_trim(names, " ."))
    odd = pc.or_(pc.starts_with(names, "0"), pc.ends_with(names, ".0"))
    numbers = pc.replace_substring_regex(names.filter(odd), r"^0*(\d+?)(\.0)?$", r"\1")
    return pc.replace_with_mask(names, odd, numbers)


def look_alikes(names: pa.Array) -> list[tuple[int, int]]:
    """Pairs of an earlier and a later node whose names are loosely equal."""
    keys = loosely(names)
    if keys.equals(names):
        return []
    codes, distinct = _interned(pa.chunked_array([keys]))
    originals = _first_rows(codes, len(distinct))[codes]
    return [
        (int(originals[node]), int(node))
        for node in np.flatnonzero(originals != np.arange(len(codes)))
    ]


def starting_with(names: pa.Array, characters: str) -> Indices:
    found = [flags(pc.starts_with(names, character)) for character in characters]
    return np.flatnonzero(np.any(found, axis=0))
