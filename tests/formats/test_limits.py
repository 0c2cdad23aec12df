import gzip
import io
import tracemalloc
import zipfile

import numpy as np
import pytest

from gnnviz.core import limits
from gnnviz.core.errors import FileError, UserError
from gnnviz.formats import entries

BILLIONS = 4_000_000_000
BANNER = "%%MatrixMarket matrix coordinate pattern general\n"


def npy(shape):
    stream = io.BytesIO()
    np.lib.format.write_array_header_1_0(
        stream, {"descr": "<i8", "fortran_order": False, "shape": shape}
    )
    return stream.getvalue()


CLAIMS = {
    "nodes.net": f"*Vertices {BILLIONS}\n*Edges\n1 2\n",
    "unmentioned.net": "*Vertices 40000000\n",
    "nodes.mtx": f"{BANNER}{BILLIONS} {BILLIONS} 1\n1 2\n",
    "edges.mtx": f"{BANNER}9 9 {BILLIONS}\n1 2\n",
    "cells.npy": npy((2, BILLIONS)),
    "nodes.npy": npy((2, 1)) + np.array([0, BILLIONS]).tobytes(),
    "deep.json": "[" * 100_000,
    "deep.gml": "graph [" + " a [" * 100_000,
    "deep.graphml": "<graphml>" + "<a>" * 100_000,
    "wide.csv": "," * 300_000 + "a\n",
}


@pytest.mark.parametrize("name", CLAIMS)
def test_a_claim_past_a_limit_is_refused_before_allocating(read, name):
    tracemalloc.start()
    try:
        with pytest.raises(FileError, match="the limit is"):
            read(CLAIMS[name], name)
        assert tracemalloc.get_traced_memory()[1] < 100e6
    finally:
        tracemalloc.stop()


def test_entity_expansion_is_refused(read):
    entities = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(10))
    head = f'<!DOCTYPE graphml [<!ENTITY e0 "ha">{entities}]>'
    with pytest.raises(FileError, match="not well-formed"):
        read(f'{head}<graphml><graph><node id="&e10;"/></graph></graphml>', "g.graphml")


def test_compressed_bombs(read, monkeypatch):
    monkeypatch.setattr(limits, "UNPACKED_BYTES", limits.Limit(100_000, "bytes once unpacked"))
    monkeypatch.setattr(entries, "_KEPT_BYTES", 1000)
    rows, stream = b"1,2\n" * 100_000, io.BytesIO()
    with zipfile.ZipFile(stream, "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("edges.csv", rows)
    for name, content in (("g.zip", stream.getvalue()), ("g.csv.gz", gzip.compress(rows))):
        with pytest.raises(FileError, match="400,000 bytes once unpacked"):
            read(content, name)
    assert read(gzip.compress(rows[:8000]), "g.csv.gz").graph.num_rows == 2000


def test_the_limits_are_above_what_users_bring():
    limits.EDGES.check(50_000_000, "Edges")
    limits.FEATURE_CELLS.check(1_700_000 * 128, "Features")
    with pytest.raises(
        UserError, match=r"One-hot features would need 1,000,000,000,000 cells.* Use degree\."
    ):
        limits.FEATURE_CELLS.check(10**12, "One-hot features", "Use degree.")
