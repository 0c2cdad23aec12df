import numpy as np
import pytest

from gnnviz.core.errors import FileError
from gnnviz.formats.options import AmbiguousFile

PATH = "0,1\n1,2\n2,3\n"
NAMED = "a,b\nb,c\nc,d\n"


@pytest.mark.parametrize(
    "table",
    [
        "id,label,age\n3,y,43\n1,y,41\n0,x,40\n2,x,42\n",
        "age;label;Node ID\n43;y;3\n41;y;1\n40;x;0\n42;x;2\n",
        ",id,label,age\n0,3,y,43\n1,1,y,41\n2,0,x,40\n3,2,x,42\n",
        "Unnamed: 0,member,label,age\n0,3,y,43\n1,1,y,41\n2,0,x,40\n3,2,x,42\n",
        ",label,age\n3,y,43\n1,y,41\n0,x,40\n2,x,42\n",
        "# id label age\n3 y 43\n1 y 41\n0 x 40\n2 x 42\n",
        "Members,,\n,,\nDetails,,Values\nid,label,age\n,,years\n3,y,43\n1,y,41\n0,x,40\n2,x,42\nTotal,,166\n",
        "id,label,age\n3.0,y,43\n1.0,y,41\n0.0,x,40\n2.0,x,42\n",
        "id,label,age\n3,y,43\n1,y,41\nid,label,age\n0,x,40\n2,x,42\n3,y,43\n",
    ],
)  # fmt: skip
def test_rows_are_joined_by_id(read, table):
    found = read(PATH, nodes=table)
    assert found.names == ["0", "1", "2", "3"]
    assert found.ndata == {"label": list("xyxy"), "age": ["40", "41", "42", "43"]}
    assert (found.graph.label, found.graph.features) == ("label", ("age",))


@pytest.mark.parametrize(
    ("edges", "table", "names"),
    [
        (PATH, "3 1\n2 0\n1 1\n0 0\n", "0123"),
        (PATH, "9 0\n3 1\n2 0\n1 1\n0 0\n", "01239"),
        (NAMED, "d,1\nc,0\nb,1\na,0\n", "abcd"),
        (NAMED, "z,0\nd,1\nc,0\nb,1\na,0\n", "abcdz"),
    ],
)
def test_without_a_header_the_last_column_is_the_label(read, edges, table, names):
    found = read(edges, nodes=table)
    assert "".join(found.names) == names
    assert found.ndata == {"label": list("01010"[: len(names)])}
    assert (found.graph.label, found.graph.features) == ("label", ())


def test_nodes_on_one_side_only_are_kept_and_reported(read):
    found = read(
        "from,to\na,b\nb,c\n", nodes="id,class,age,train_mask\nb,1,7,1\nz,0,8,0\na,1,9,1\n"
    )
    assert found.names == ["a", "b", "c", "z"]
    assert found.ndata["class"] == ["1", "1", "", "0"]
    assert found.graph.mask("train_mask").tolist() == [True, True, False, False]
    assert "edges.csv, line 3: node 'c' is not in the node table" in found.warnings
    assert "nodes.csv, line 3: added 1 node that no edge names: 'z'" in found.warnings


def test_a_conflicting_repeat_names_both_lines(read):
    with pytest.raises(FileError, match="line 4: id 'a' is also on line 2, with another 'age'"):
        read(NAMED, nodes="id,age\na,1\nb,2\na,3\n")


def test_a_table_of_other_nodes_is_never_joined_by_position(read):
    with pytest.raises(AmbiguousFile, match="none of its ids"):
        read(NAMED, nodes="id,age\n1,10\n2,20\n3,30\n4,40\n")


def test_an_index_that_stands_in_for_the_ids_is_doubted(read):
    with pytest.raises(AmbiguousFile, match="not in 'id'"):
        read(PATH, nodes=",id,age\n0,p,1\n1,q,2\n2,r,3\n3,s,4\n", ask=True)


def test_a_first_row_that_may_be_a_node_is_reported(read):
    assert "line 1: 'z' is no node" in read("a,b\n", nodes="z,red\na,blue\nb,green\n").warnings


def test_ids_may_be_in_the_name_column_or_chosen(read):
    table = "id,name,age\n1,d,4\n2,c,3\n3,b,2\n4,a,1\n"
    found = read(NAMED, nodes=table)
    assert found.ndata["age"] == list("1234")
    assert found.graph.features == ("age",)
    assert read(PATH, nodes="id,old\n0,3\n1,2\n2,1\n3,0\n", id_column="old").ndata == {
        "id": list("3210")
    }


@pytest.mark.parametrize(
    ("header", "rows", "label", "features"),
    [
        ("Label,club", ["A,x", "B,y", "C,x", "D,y"], "club", ()),
        ("club,town,age", ["x,p,1", "y,p,2", "x,q,3", "y,q,4"], None, ("age",)),
        ("label,town,community", ["1,p,0", "2,p,1", "1,q,0", "2,q,1"], "label", ()),
        ("x,y,paper_id,size", ["0.5,1.5,7,1", "1,2,8,2", "2,3,9,1", "3,1,6,2"], None, ("size",)),
        ("x,y", ["0.5,1", "1.5,0", "2.5,1", "3.5,0"], "y", ("x",)),
        ("y,Train Mask,h", ["1,TRUE,1", "0,FALSE,2", "1,TRUE,3", "0,FALSE,4"], "y", ("h",)),
        ("label,h", ["x,1", ",2", ",3", "y,4"], "label", ("h",)),
    ],
)
def test_roles(read, header, rows, label, features):
    table = f"id,{header}\n" + "".join(f"{node},{row}\n" for node, row in enumerate(rows))
    graph = read(PATH, nodes=table).graph
    assert (graph.label, graph.features) == (label, features)


def test_coordinates_place_the_nodes(read):
    found = read("a,b\n", nodes="id,lat,lon\nb,1.5,2\na,3,4\n")
    assert found.dataset.positions.tolist() == [[4, 3], [2, 1.5]]


def test_missing_labels_mean_unlabelled(read):
    found = read(PATH, nodes="id,label\n0,x\n1,NA\n2,y\n3,\n")
    assert found.graph.ndata["label"].classes()[0].tolist() == [0, -1, 1, -1]
    assert "'NA' in 'label' leaves 1 node unlabelled" in found.warnings
    assert read(PATH, nodes="id,label\n0,EU\n1,NA\n2,EU\n3,NA\n").ndata["label"][1] == "NA"


@pytest.mark.parametrize(
    "table",
    [
        ",club\n3,y\n0,x\n1,x\n2,y\n",
        ",index,club\n0,3,y\n1,0,x\n2,1,x\n3,2,y\n",
        '"id" "club"\n"1" 3 "y"\n"2" 0 "x"\n"3" 1 "x"\n"4" 2 "y"\n',
        "0,1\n3,y\n0,x\n1,x\n2,y\n",
        '"club" "age"\n"3" "y" 50\n"0" "x" 20\n"1" "x" 30\n"2" "y" 40\n',
        "".join(f"{node:.18e} {club}\n" for node, club in zip((3, 0, 1, 2), "yxxy", strict=True)),
    ],
)
def test_ids_as_pandas_r_and_numpy_write_them(read, table):
    found = read(PATH, nodes=table, ask=True)
    assert (found.names, found.ndata[found.graph.label]) == (list("0123"), list("xxyy"))


def test_a_shuffled_index_beside_other_ids_is_ambiguous(read):
    with pytest.raises(AmbiguousFile, match="--id-column"):
        read(PATH, nodes=",rank,club\n3,0,y\n0,1,x\n1,2,x\n2,3,y\n", ask=True)


def test_a_split_column_gives_masks(read):
    graph = read(PATH, nodes="id,set,club\n0,train,x\n1,Validation,y\n2,test,x\n3,train,y\n").graph
    assert [
        graph.mask(f"{part}_mask").nonzero()[0].tolist() for part in ("train", "val", "test")
    ] == [[0, 3], [1], [2]]
    assert (graph.label, graph.features) == ("club", ())


@pytest.mark.parametrize(
    ("heading", "name"), [("w_{}", "w"), ("{}", "features"), ("{}word", "features")]
)
def test_a_wide_block_is_one_matrix_without_the_label(read, heading, name):
    words = np.eye(4, 100, dtype=int)
    table = f"id,{','.join(map(heading.format, range(100)))},label\n"
    table += "".join(
        f"{node},{','.join(map(str, words[node]))},{node % 2}\n" for node in (2, 0, 3, 1)
    )
    graph = read(PATH, nodes=table).graph
    assert (list(graph.ndata), graph.features) == ([name, "label"], (name,))
    assert graph.ndata[name].is_sparse
    assert np.array_equal(graph.ndata[name].dense(), words)


def test_a_list_of_ids_alone_adds_nodes(read):
    assert read("a,b\n", nodes="id\na\nb\nz z\n").names == ["a", "b", "z z"]
