"""Node names: numbering them quickly, and noticing those that may be one node spelled twice."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gnnviz.core.arrays import Array, Indices
from gnnviz.formats.tables.table import Cells, flags
from gnnviz.formats.tables.values import cleaned, encoded, plain_integers

_SAVETXT_INTEGER = r"^\d\.\d{18}e\+(0\d|1[0-4])$"


@dataclass(frozen=True)
class Numbering:
    names: pa.Array
    src: Indices
    dst: Indices
    integers: bool = False


def number_nodes(senders: Cells, receivers: Cells) -> Numbering:
    """Integer names in rising order, and any others in the order of their first appearance."""
    first, second = _each(plain_integers, senders, receivers)
    if first is None or second is None:
        first, second = _savetxt_integers(senders), _savetxt_integers(receivers)
    if first is not None and second is not None:
        return _number_integers(first, second)
    (src, sending), (dst, receiving) = _each(encoded, senders, receivers)
    merged, names = encoded(pa.chunked_array([cleaned(sending), cleaned(receiving)]))
    appearances = np.concatenate([_first_rows(src) * 2, _first_rows(dst) * 2 + 1])
    earliest = np.full(len(names), 2 * len(src))
    np.minimum.at(earliest, merged, appearances)
    order = np.argsort(earliest)
    rank = np.empty_like(order)
    rank[order] = np.arange(len(order))
    nodes = rank[merged]
    return Numbering(names.take(order), nodes[src], nodes[len(sending) :][dst])


def _each(work: Callable[[Cells], object], *columns: Cells) -> list:
    with ThreadPoolExecutor(len(columns)) as threads:
        return list(threads.map(work, columns))


def _first_rows(codes: Indices) -> Indices:
    """Codes were given in order of appearance, so each new one is the highest so far."""
    highest = np.maximum.accumulate(codes)
    return np.searchsorted(highest, np.arange(highest[-1] + 1, dtype=codes.dtype))


def _savetxt_integers(cells: Cells) -> Array | None:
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
            rank = np.cumsum(used) - 1
            senders, receivers = rank[senders], rank[receivers]
    else:
        codes, distinct = encoded(pa.chunked_array([senders, receivers], pa.int64()))
        numbers, rank = np.unique(distinct.to_numpy(zero_copy_only=False), return_inverse=True)
        senders, receivers = rank[codes[: len(senders)]], rank[codes[len(senders) :]]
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
    codes, _ = encoded(pa.chunked_array([keys]))
    originals = _first_rows(codes)[codes]
    return [
        (int(originals[node]), int(node))
        for node in np.flatnonzero(originals != np.arange(len(codes)))
    ]


def starting_with(names: pa.Array, characters: str) -> Indices:
    found = [flags(pc.starts_with(names, character)) for character in characters]
    return np.flatnonzero(np.any(found, axis=0))
