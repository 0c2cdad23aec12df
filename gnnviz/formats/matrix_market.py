"""Matrix Market files, through scipy."""

import io
import re

import numpy as np
from scipy import io as scipy_io
from scipy import sparse

from gnnviz.core import limits
from gnnviz.core.arrays import texts
from gnnviz.core.column import Column
from gnnviz.core.dataset import Dataset
from gnnviz.core.errors import FileError
from gnnviz.core.graph import Graph
from gnnviz.formats.assembly import graph_of_matrix
from gnnviz.formats.entries import Entry
from gnnviz.formats.reading import Reading

_BANNER = re.compile(rb"\A\s*%+ ?MatrixMarket", re.IGNORECASE)


def read(entry: Entry, reading: Reading) -> Dataset:
    data = _BANNER.sub(b"%%MatrixMarket", entry.utf8(reading)).rstrip().replace(b"\0", b"?") + b"\n"
    try:
        height, width, entries, layout, field, symmetry = scipy_io.mminfo(io.BytesIO(data))
        _check_header(entry, height, width, entries, field, len(data))
        if layout == "coordinate":
            # Read as general, the stored triangle is not mirrored, and keeps its order.
            data = (
                b"%%%%MatrixMarket matrix coordinate %b general" % field.encode()
                + data[data.index(b"\n") :]
            )
        elif symmetry != "general" and height != width:
            raise ValueError("a symmetric matrix must be square")
        matrix = sparse.coo_array(scipy_io.mmread(io.BytesIO(data)))
    except (ValueError, OverflowError, RuntimeError) as error:
        place = re.match(r"Line (\d+): (.*)", str(error))
        reason = (place[2] if place else str(error)).rstrip(".")
        cause = f"this is not a valid Matrix Market file ({reason})."
        raise FileError(entry.path, cause, int(place[1]) if place else None) from None
    rows, columns = matrix.row.astype(np.int64), matrix.col.astype(np.int64)
    edata = {} if field == "pattern" else {"weight": Column(matrix.data)}
    if height != width:
        reading.warn(entry.path, "the matrix is not square, so rows are nodes L1… and columns R1….")
        sides = (("L", height), ("R", width))
        names = texts(f"{side}{index + 1}" for side, count in sides for index in range(count))
        graph = Graph(names, rows, columns + height, edata=edata)
    elif layout == "array":
        graph = graph_of_matrix(texts(range(1, height + 1)), rows, columns, matrix.data)
    else:
        graph = Graph(
            texts(range(1, height + 1)), rows, columns, symmetry == "general", edata=edata
        )
    if symmetry == "skew-symmetric":
        reading.warn(entry.path, "it is skew-symmetric, but each edge has one weight, as stored.")
    return Dataset(entry.stem, graph)


def _check_header(
    entry: Entry, height: int, width: int, entries: int, field: str, size: int
) -> None:
    limits.check_claimed_nodes(max(height, width), size // 2, entry.path)
    limits.EDGES.check(entries, entry.path)
    if entries > size:
        raise FileError(entry.path, f"it is cut short: its header promises {entries:,} entries.")
    if field == "complex":
        raise FileError(entry.path, "edge weights cannot be complex. Save the real part.")
