import io
import zipfile
from datetime import date

import openpyxl
import pyarrow as pa
import pytest
from pyarrow import parquet

from gnnviz.core.errors import FileError, UserError
from gnnviz.formats.options import AmbiguousFile

EDGES = [["Source", "Target", "Weight"], [1, "007", 0.5], ["007", 2.0, 3]]


def workbook(**sheets):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    book.remove(book.active)
    for name, rows in sheets.items():
        sheet = book.create_sheet(name)
        for row in rows:
            sheet.append(row)
    book.save(stream)
    return stream.getvalue()


def test_the_edge_and_node_sheets_are_found(read):
    nodes = [["Id", "joined"], [2, date(2024, 1, 2)], [1, None], ["007", None]]
    found = read(workbook(Notes=[["Made in May"]], People=nodes, Ties=EDGES), "book.xlsx", ask=True)
    assert (found.edges, found.edata) == ("1>007 007>2", {"weight": ["0.5", "3"]})
    assert (found.ndata, found.warnings) == ({"joined": ["", "", "2024-01-02"]}, "")


def test_lines_are_the_sheets_own_rows(read):
    rows = [[], [None, "Survey"], [], *([None, *row] for row in EDGES), [None, "x"]]
    found = read(workbook(Sheet=rows), "book.xlsx")
    assert "line 2: skipped 'Survey'" in found.warnings
    assert "line 7: the target is empty" in found.warnings


def test_several_edge_sheets_are_ambiguous(read):
    book = workbook(May=EDGES, June=[EDGES[0], ["p", "q", 1]])
    with pytest.raises(AmbiguousFile, match="--sheet"):
        read(book, "book.xlsx", ask=True)
    assert read(book, "book.xlsx", sheet="june", ask=True).edges == "p>q"
    with pytest.raises(UserError, match="It has May and June"):
        read(book, "book.xlsx", sheet="July")


def test_a_cell_in_the_far_corner_is_refused_before_the_sheet_is_allocated(read):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    book.active["A1"] = book.active["XFD1048576"] = "a"
    book.save(stream)
    with pytest.raises(FileError, match="limit"):
        read(stream.getvalue(), "book.xlsx")


def test_a_cell_merged_down_names_the_source_of_each_row(read):
    book, stream = openpyxl.Workbook(), io.BytesIO()
    for row in [["source", "target"], ["a", "b"], [None, "c"], [None, "d"], ["b", "c"]]:
        book.active.append(row)
    book.active.merge_cells("A2:A4")
    book.save(stream)
    found = read(stream.getvalue(), "book.xlsx")
    assert (found.edges, found.warnings) == ("a>b a>c a>d b>c", "")


def test_an_opendocument_sheet(read):
    cell = '<table:table-cell office:value-type="string"><text:p>{}</text:p></table:table-cell>'
    rows = "".join(
        f"<table:table-row>{''.join(map(cell.format, row))}</table:table-row>" for row in EDGES[:2]
    )
    stream = io.BytesIO()
    with zipfile.ZipFile(stream, "w") as archive:
        archive.writestr("mimetype", "application/vnd.oasis.opendocument.spreadsheet")
        archive.writestr("META-INF/manifest.xml", "<manifest:manifest/>")
        archive.writestr("content.xml", f'<table:table table:name="Ties">{rows}</table:table>')
    found = read(stream.getvalue(), "book.ods")
    assert (found.edges, found.edata) == ("1>007", {"weight": ["0.5"]})


def as_parquet(**columns):
    stream = io.BytesIO()
    parquet.write_table(pa.table(columns), stream)
    return stream.getvalue()


def test_parquet_keeps_its_types(read):
    kind = pa.array(["12", None]).dictionary_encode()
    edges = as_parquet(
        dst=[2**60, 5], src=[5, 7], kind=kind, weight=[0.5, None], __index_level_0__=[4, 9]
    )
    nodes = as_parquet(id=[7, 5, 2**60], x=[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0]])
    found = read(edges, "edges.parquet", nodes=nodes)
    assert found.edges == f"5>{2**60} 7>5"
    assert found.edata == {"kind": ["12", ""], "weight": ["0.5", ""]}
    assert (found.ndata, found.graph.features) == ({"x": [[3, 4], [1, 2], [5, 6]]}, ("x",))


def test_an_adjacency_matrix_in_parquet(read):
    matrix = as_parquet(a=[0.0, 2.0], b=[2.0, 0.0], __index_level_0__=["a", "b"])
    found = read(matrix, "matrix.parquet")
    assert (found.edges, found.edata) == ("a>b", {"weight": ["2"]})


@pytest.mark.parametrize("name", ["book.xlsx", "edges.parquet"])
def test_a_file_that_was_cut_short(read, name):
    whole = workbook(Sheet=EDGES) if name.endswith("xlsx") else as_parquet(src=[1], dst=[2])
    with pytest.raises(FileError, match="damaged"):
        read(whole[: len(whole) // 2], name)


def test_parquet_text_that_is_not_utf8(read):
    names = pa.array([b"\xff"]).view(pa.string())
    with pytest.raises(FileError, match="damaged"):
        read(as_parquet(src=names, dst=["a"]), "edges.parquet")
