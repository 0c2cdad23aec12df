"""The files of `dgl.save_graphs`, which hold tensors and no pickles."""

import tempfile
from dataclasses import replace
from pathlib import Path

from gnnviz.core import limits
from gnnviz.core.dataset import Dataset
from gnnviz.core.wording import listed
from gnnviz.engine.conversion.dgl_graphs import from_dgl
from gnnviz.engine.runtime import dgl
from gnnviz.formats.entries import Entry
from gnnviz.formats.reading import Reading, damage_reported


def read(entry: Entry, reading: Reading) -> Dataset:
    # DGL wants a path, and this entry may have come out of an archive.
    with tempfile.TemporaryDirectory() as folder, damage_reported(entry.path, "DGL file"):
        copy = Path(folder, "graphs.bin")
        copy.write_bytes(entry.data)
        graphs, labels = dgl.load_graphs(str(copy))
        limits.NODES.check(sum(graph.num_nodes() for graph in graphs), entry.path)
        fitting = [name for name, values in labels.items() if len(values) == len(graphs) > 1]
        used = min(fitting, key=lambda name: "label" not in name.lower(), default=None)
        dataset = from_dgl(graphs if used is None else list(zip(graphs, labels[used], strict=True)))
    if unread := [repr(name) for name in labels if name != used]:
        reading.warn(entry.path, f"these entries of its labels were not read: {listed(unread)}.")
    return replace(dataset, name=entry.stem)
