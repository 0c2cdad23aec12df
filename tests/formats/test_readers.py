# A sample file reads best on one line.
# ruff: noqa: E501
"""The formats that are not tables, against what networkx, scipy and NumPy write."""

import io
import json

import networkx as nx
import numpy as np
import pytest
from scipy import io as scipy_io
from scipy import sparse

from gnnviz.core.errors import FileError

WRITERS = {
    "graphml": nx.write_graphml,
    "gexf": nx.write_gexf,
    "gml": nx.write_gml,
    "net": nx.write_pajek,
    "json": lambda graph, stream: stream.write(
        json.dumps(nx.node_link_data(graph, edges="links")).encode()
    ),
    "adjacency.json": lambda graph, stream: stream.write(
        json.dumps(nx.adjacency_data(graph)).encode()
    ),
    "cyjs": lambda graph, stream: stream.write(json.dumps(nx.cytoscape_data(graph)).encode()),
}


def written(write, *arguments, **keywords):
    stream = io.BytesIO()
    write(*(stream if argument is ... else argument for argument in arguments), **keywords)
    return stream.getvalue()


@pytest.mark.parametrize("suffix", WRITERS)
def test_what_networkx_writes(read, suffix):
    graph = nx.DiGraph()
    graph.add_nodes_from(
        [("Zoë & <Al>", {"club": "x"}), ("007", {"club": "y"}), ("lone", {"club": "x"})]
    )
    graph.add_weighted_edges_from([("Zoë & <Al>", "007", 0.5), ("007", "007", 2.0)])
    content = written(WRITERS[suffix], graph, ...)
    resaved = content.decode().replace("\n", "\r\n").encode("utf-16")
    for found in (read(content, f"g.{suffix}"), read(resaved, "no suffix")):
        assert found.names == ["Zoë & <Al>", "007", "lone"]
        assert found.edges == "Zoë & <Al>>007 007>007"
        assert (found.ndata["club"], found.edata["weight"]) == (list("xyx"), ["0.5", "2"])
        assert (found.graph.directed, found.graph.label, found.warnings) == (True, "club", "")


def graphml(body, keys="", head=""):
    return f'{head}<graphml>{keys}<graph edgedefault="undirected">\n{body}</graph></graphml>'


def test_graphml_defaults_repeats_entities_and_undeclared_nodes(read):
    keys = '<key id="w" for="edge" attr.name="weight" attr.type="int"><default>7</default></key>'
    body = (
        '<edge source="&who;" target="a"/><node id="a"/><node id="&who;"/>\n'
        '<edge source="a" target="ghost"><data key="w"> 2 </data></edge><edge source="Bo" target="a"/>'
    )
    found = read(graphml(body, keys, '<!DOCTYPE graphml [<!ENTITY who "Bo">]>'), "g.graphml")
    assert (found.edges, found.edata) == ("Bo>a a>ghost Bo>a", {"weight": ["7", "2", "7"]})
    assert "line 3: an edge names 'ghost'" in found.warnings


@pytest.mark.parametrize("declared", ["ISO-8859-1", "UTF-8"])
def test_xml_saved_in_a_code_page(read, declared):
    head = f'\n<?xml version="1.0" encoding="{declared}"?>\n'
    assert read(
        graphml('<node id="crème brûlée"/>', head=head).encode("cp1252"), "g.graphml"
    ).names == ["crème brûlée"]


def test_yed_captions_and_positions(read):
    node = (
        '<node id="{}"><data key="d"><y:ShapeNode xmlns:y="y"><y:Geometry x="{}" y="0" width="2" height="4"/>'
        "<y:NodeLabel>{}</y:NodeLabel></y:ShapeNode></data></node>"
    )
    found = read(graphml(node.format("n0", 0, "Ann") + node.format("n1", 10, "Bob")), "g.graphml")
    assert found.ndata == {"label": ["Ann", "Bob"]}
    assert found.dataset.positions.tolist() == [[1, -2], [11, -2]]


def test_xml_never_reads_another_file(read, tmp_path):
    (tmp_path / "secret").write_text("secret")
    head = f'<!DOCTYPE graphml [<!ENTITY x SYSTEM "{(tmp_path / "secret").as_uri()}">]>'
    with pytest.raises(FileError, match="not well-formed"):
        read(graphml('<node id="a"><data key="k">&x;</data></node>', head=head), "g.graphml")


def test_gexf_positions_and_the_weight_that_gephi_leaves_out(read):
    nodes = "".join(f'<node id="{i}"><viz:position x="{i}" y="5"/></node>' for i in (1, 2))
    edges = '<edge source="1" target="2"/><edge source="2" target="1" weight="3"/>'
    found = read(
        f'<gexf xmlns:viz="v"><graph><nodes>{nodes}</nodes><edges>{edges}</edges></graph></gexf>',
        "g.gexf",
    )
    assert found.dataset.positions.tolist() == [[1, 5], [2, 5]]
    assert found.edata == {"weight": ["1", "3"]}


def test_gml_keeps_ids_where_labels_repeat(read):
    found = read(
        'graph [ node [ id 1 label "a" x [ y 1 ] ] node [ id 2 label "a" ] edge [ source 2 target 1 ] ]',
        "g.gml",
    )
    assert (found.edges, found.ndata["label"]) == ("2>1", ["a", "a"])
    assert not found.dataset.direction_declared


@pytest.mark.parametrize(
    ("sections", "edges", "directed"),
    [
        ("*Arcs\n*Edges\n1 2\n", "a>b c", False),
        ('*Edges\na "b c"\n', "a>b c", False),
        ("*Edgeslist\n1 2 3\n", "a>b c a>d", False),
        ("*Matrix\n0 1 0\n0 0 1\n0 0 0\n", "a>b c b c>d", True),
        ("*Arcs\n1 2\n*Edges\n2 3\n", "a>b c b c>d d>b c", True),
    ],
)
def test_pajek_sections(read, sections, edges, directed):
    found = read(f'*Network x\n*Vertices 3\n1 a 0 0\n2 "b c" 1 1\n3 d 2 0\n{sections}', "g.net")
    assert (found.edges, found.graph.directed) == (edges, directed)
    assert found.dataset.positions.tolist() == [[0, 0], [1, -1], [2, 0]]


@pytest.mark.parametrize(
    ("matrix", "edges", "directed"),
    [
        (sparse.coo_array([[0, 2, 0], [2, 0, 0], [0, 0, 0]]), "2>1", False),
        (sparse.coo_array([[0, 2, 0], [0, 0, 0], [0, 0, 0]]), "1>2", True),
        (np.array([[0, 2, 0], [2, 0, 0], [0, 0, 0]]), "1>2", False),
        (sparse.coo_array([[0, 2]]), "L1>R2", False),
    ],
)
def test_matrix_market(read, matrix, edges, directed):
    found = read(written(scipy_io.mmwrite, ..., matrix), "g.mtx")
    assert (found.edges, found.graph.directed, found.graph.num_nodes) == (edges, directed, 3)
    assert found.edata == {"weight": ["2"]}


@pytest.mark.parametrize(
    ("content", "edges"),
    [
        ({"nodes": [{"name": "a"}, {"name": "b"}], "links": [{"source": 1, "target": 0}]}, "b>a"),
        ({"nodes": [{"id": 1}, {"id": 0}], "edges": [{"source": 1, "target": 0}]}, "1>0"),
        (
            {"nodes": [{"id": [0, 1]}], "edges": [{"source": [0, 1], "target": [0, 1]}]},
            "[0, 1]>[0, 1]",
        ),
        ({"nodes": ["a", "b"], "edges": [{"from": "a", "to": "b"}]}, "a>b"),
        ({"edges": [[0, 1], [1, 2**70]]}, f"0>1 1>{2**70}"),
        ([{"source": "a", "target": "b"}], "a>b"),
    ],
)
def test_json_dialects(read, content, edges):
    found = read(json.dumps(content), "g.json")
    assert (found.edges, found.warnings) == (edges, "")


@pytest.mark.parametrize("field", ["pattern", "integer"])
def test_matrix_market_values_outrank_the_banner(read, field):
    found = read(f"%%MatrixMarket matrix coordinate {field} general\n2 2 1\n1 2 2.5\n", "g.mtx")
    assert found.edata == {"weight": ["2.5"]}


def test_an_absurd_coordinate_gives_no_positions(read):
    assert read(f"*Vertices 2\n1 a 0 0\n2 b 1 {'9' * 400}\n", "g.net").dataset.positions is None


def test_pajek_vertices_that_count_from_0(read):
    assert read("*Vertices 2\n0 a\n1 b\n*Edges\n0 1\n", "g.net").names == ["a", "b"]


def test_an_undirected_adjacency_json_lists_both_ways(read):
    assert (
        read(written(WRITERS["adjacency.json"], nx.path_graph(2), ...), "g.json").edges == "0>1 1>0"
    )


def test_pyg_arrays(read):
    arrays = {
        "edge_index": [[0, 1], [1, 2]],
        "x": np.eye(4),
        "y": [[0], [1], [0], [1]],
        "edge_weight": [0.5, 2],
    }
    content = written(
        np.savez_compressed, ..., **arrays, train_mask=[True, False] * 2, notes=np.array({})
    )
    found = read(content, "g.npz")
    assert (found.edges, found.graph.num_nodes, found.edata) == (
        "0>1 1>2",
        4,
        {"weight": ["0.5", "2"]},
    )
    assert (found.graph.label, found.graph.features, found.ndata["y"]) == (
        "y",
        ("x",),
        list("0101"),
    )
    assert found.graph.mask("train_mask").sum() == 2
    assert "notes would need unpickling" in found.warnings


@pytest.mark.parametrize(
    "content",
    [
        written(np.save, ..., np.array([[0, 1, 2], [1, 2, 0]], ">i4")),
        written(np.save, ..., np.asfortranarray([[0.0, 1], [1, 2], [2, 0]])),
        written(np.save, ..., np.roll(np.eye(3), 1, axis=1)),
        *(
            written(sparse.save_npz, ..., kind(np.roll(np.eye(3), 1, axis=1)))
            for kind in (sparse.csr_array, sparse.csc_matrix, sparse.coo_matrix, sparse.coo_array)
        ),
    ],
    ids=range(7),
)
def test_single_arrays(read, content):
    assert read(content, "g.npz" if content[:2] == b"PK" else "g.npy").edges == "0>1 1>2 2>0"


@pytest.mark.parametrize(
    ("name", "content", "error"),
    [
        ("g.graphml", graphml('<node id="a">\n</graph>'), "line 3: this is not well-formed XML"),
        ("g.graphml", graphml('\n<edge source="a"/>'), "line 3: edge 1 has no target"),
        ("g.graphml", graphml('<node id="a"/>\n<node id="a"><data key="k">1</data></node>'), "line 3: a second node"),
        ("g.graphml", graphml('<node id="a"><data key="k">x</data></node>', '<key id="k" attr.type="int"/>'), "line 2: 'k' should be"),
        ("g.gml", "graph [\n node [ id ]\n]", "line 2: expected a value for 'id'"),
        ("g.gml", "graph [\n node [ id 1 ]\n", "ends before its last"),
        ("g.net", "*Vertices 2\n*Arcs\n1 3\n", "line 3: the target should be a number from 1 to 2"),
        ("g.mtx", "%%MatrixMarket matrix coordinate pattern general\n2 2 1\n1 3\n", "line 3: "),
        ("g.json", '{"nodes": [\n1,]}', "line 2: this is not valid JSON"),
        ("g.mtx", "%%MatrixMarket matrix coordinate real general\n2 2 1\n1 2 0,5\n", "line 3: entries"),
        ("g.mtx", "%%MatrixMarket matrix array real general\n0 2\n1\n", "the matrix is empty"),
        ("g.json", '{"a": 1}', 'needs "nodes" and "edges"'),
        ("g.npz", written(np.savez, ..., x=[1], z=[2]), "needs an array named edge_index"),
        ("g.npz", written(np.savez, ..., edge_index=[[0], [5]], x=[[1]]), "features for 1"),
        ("g.npy", written(np.save, ..., [[0, -1, 1], [1, 2, 2]]), "node numbers from 0"),
        ("g.pkl", b"\x80\x04K\x01.", "a pickle could run any code"),
        ("g.txt", "digraph G {\na -> b\n}", "DOT"),
        ("g.csv", "<!DOCTYPE html><html>Not found</html>", "a web page"),
    ],
    ids=range(18),
)  # fmt: skip
def test_errors_name_the_line_and_cause(read, name, content, error):
    with pytest.raises(FileError, match=error):
        read(content, name)


@pytest.mark.parametrize(
    ("declared", "saved"), [("ISO-8859-2", "iso8859-2"), ("ISO-8859-1", "utf-8")]
)
def test_a_declared_encoding_holds_unless_an_editor_changed_it(read, declared, saved):
    head = f'<?xml version="1.0" encoding="{declared}"?>'
    found = read(graphml('<node id="Šťastný"/>', head=head).encode(saved), "g.graphml")
    assert (found.names, found.warnings) == (["Šťastný"], "")


@pytest.mark.parametrize(
    "content",
    [
        'Creator "igraph"\ngraph [ node [ id 0 name "a" ] node [ id 1 name "b" ] edge [ source 1 target 0 ] ]',
        '<graphml><key id="v_name" for="node" attr.name="name" attr.type="string"/><graph>'
        '<node id="n0"><data key="v_name">a</data></node><node id="n1"><data key="v_name">b</data></node>'
        '<edge source="n1" target="n0"/></graph></graphml>',
    ],
)
def test_igraphs_vertex_names_name_the_nodes(read, content):
    assert read(content, "graph").edges == "b>a"
