import ast
from pathlib import Path
from pkgutil import resolve_name

import grimp
import networkx as nx


def test_no_modules_import_each_other_in_a_circle():
    """Imports inside functions and for type checking count too."""
    graph = grimp.build_graph("gnnviz", cache_dir=None)
    imports = nx.DiGraph(
        (module, imported)
        for module in graph.modules
        for imported in graph.find_modules_directly_imported_by(module)
    )
    assert [group for group in nx.strongly_connected_components(imports) if len(group) > 1] == []


def test_the_benchmarks_import_only_what_exists():
    """They need libraries that the tests do not, so nothing else would notice a renamed class."""
    sources = (Path(__file__).parents[1] / "benchmarks").glob("*.py")
    trees = [ast.parse(source.read_text(encoding="utf-8")) for source in sources]
    names = {
        f"{node.module}.{alias.name}"
        for tree in trees
        for node in ast.walk(tree)
        if isinstance(node, ast.ImportFrom) and node.module.startswith("gnnviz")
        for alias in node.names
    }
    assert names and all(resolve_name(name) is not None for name in names)
