"""The invented files in input-cases, through `gnnviz convert`. Their results are model-labelled."""

import json
from pathlib import Path

import pytest

FOLDER = Path(__file__).parent / "input-cases"
CASES = json.loads((FOLDER / "expected.json").read_bytes())["cases"]


def lowered(record):
    return {key.lower(): value for key, value in record.items()}


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["id"])
def test_case(case, cli, tmp_path):
    files, out = case["files"], tmp_path / "out.json"
    nodes = ["--nodes", FOLDER / files["nodes"]] if "nodes" in files else []
    run = cli("convert", FOLDER / files["graph"], out, *nodes)
    if case["outcome"] == "message":
        assert f"{files['graph']}, line {case['message']['line']}:" in run.err
        assert all(word in run.err for word in case["message"]["must_name"])
        return
    graph = json.loads(out.read_bytes())
    records = {node["id"]: lowered(node) for node in graph["nodes"]}
    assert sorted(records) == sorted(case["nodes"])
    assert [[edge["source"], edge["target"]] for edge in graph["edges"]] == case["edges"]
    assert graph["directed"] == case.get("directed", False)
    for name, values in lowered(case["edge_attrs"]).items():
        assert [lowered(edge).get(name) for edge in graph["edges"]] == values
    for name, values in case["node_attrs"].items():
        assert {node: records[node][name] for node in values} == values
