# A sample file reads best on one line.
# ruff: noqa: E501
"""Damaged files give a graph or a plain error, never an exception of another kind.

`GNNVIZ_FUZZ_ROUNDS=20000 pytest tests/formats/test_fuzzing.py` searches for longer.
"""

import os
import random
from pathlib import Path

import pytest

from gnnviz.core.errors import UserError
from gnnviz.formats.writers import write_graph

ROUNDS = int(os.environ.get("GNNVIZ_FUZZ_ROUNDS", "40"))
CASES = Path(__file__).parent / "input-cases"
TOKENS = [
    *(bytes([code]) for code in b",;\t \n\r\"'#%[]{}<>*=-.0129eE\0\xff"),
    *(b"nan", b"inf", b"1e999", b"9" * 25, b"null", b"true", b"[]", b"{}", b'""', b"\n\n", b",,"),
    *(b"source", b"target", b"id", b"label", b"weight", b"Total", b"x", b"y", "é²٣".encode()),
]
NODES = (
    b"id,label,x,y,train_mask,v\na,p,1,2.5,true,[1 2]\nb,q,2,3,false,[3 4]\nc,p,0,1,true,[5 6]\n"
)
SEEDS = {
    "csv": [path.read_bytes() for path in sorted(CASES.glob("*.[ctek][sxdo]*"))],
    "nodes": [NODES, b"a 1\nb 0\nc 1\n", b",id,split\n0,a,train\n1,b,test\n"],
    "gml": [b'graph [ directed 1 node [ id 1 label "a" v 1 v 2 graphics [ x 1 y 2 ] ] node [ id 2 label "b" y 1 ] edge [ source 1 target 2 w 0.5 ] ]'],
    "net": [b'*Vertices 3 1\n1 "a b" 0.1 0.2 box ic Red\n2 c 1 1\n*Arcs :1 "r"\n1 2 0.5\n*Edgeslist\n1 2 3\n*Matrix\n0 1\n'],
    "mtx": [b"%%MatrixMarket matrix coordinate real symmetric\n% c\n3 3 2\n2 1 0.5\n3 1 2\n", b"%%MatrixMarket matrix array real general\n2 2\n0\n1\n1\n0\n"],
    "json": [b'{"directed": true, "nodes": [{"id": 1, "x": 1, "y": [1, 2]}, {"id": "b", "x": 2.5, "y": [3, 4]}], "links": [{"source": 1, "target": "b", "w": 1}, [1, 1, 2]]}'],
    "gexf": [(CASES / "gexf_13.gexf").read_bytes()],
    "graphml": [b'<graphml><key id="x" for="node" attr.name="x" attr.type="int"><default>1</default></key><graph edgedefault="directed"><node id="a"><data key="x">2</data><data key="y">[1,2]</data></node><edge source="a" target="b" directed="false"/></graph></graphml>'],
}  # fmt: skip


def mutated(content, chance):
    for _ in range(chance.randint(1, 4)):
        start = chance.randint(0, len(content))
        stop = min(start + chance.choice([0, 0, 1, 1, 2, 8, 30]), len(content))
        copied = content[chance.randint(0, len(content)) :][: chance.randint(0, 12)]
        content = (
            content[:start]
            + chance.choice([b"", copied, *chance.sample(TOKENS, 3)])
            + content[stop:]
        )
    return content


def survives(read, kind, content, out, **options):
    try:
        found = (
            read("a,b\nb,c\n", nodes=content)
            if kind == "nodes"
            else read(content, f"g.{kind}", **options)
        )
    except UserError as error:
        assert str(error).endswith((".", "?"))
        return
    graph = found.graph
    assert len(set(found.names)) == graph.num_nodes
    assert "" not in found.names
    assert graph.label not in graph.features
    write_graph(found.dataset, out)


@pytest.mark.parametrize("kind", SEEDS)
def test_mutations(read, tmp_path, kind):
    chance = random.Random(kind)
    for _ in range(ROUNDS * len(SEEDS[kind]) // 3):
        content = mutated(chance.choice(SEEDS[kind]), chance)
        shape = chance.choice([None] * 6 + ["edges", "matrix", "edge-index", "adjacency-list"])
        options = {"shape": shape, "header": chance.choice([None, None, None, True, False])}
        try:
            survives(read, kind, content, tmp_path / "out.json", **options)
        except Exception as error:
            error.add_note(f"{content!r} with {options}")
            raise
