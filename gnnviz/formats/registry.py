"""Chooses the reader for a source. Each reader's module loads only when it is needed."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from importlib import import_module
from pathlib import Path

from gnnviz.core.dataset import Dataset
from gnnviz.core.errors import Cancelled, FileError, UserError
from gnnviz.core.progress import SILENT, Progress
from gnnviz.core.wording import listed
from gnnviz.formats.entries import Entry, archive_entries, folder_entries
from gnnviz.formats.options import ReadOptions
from gnnviz.formats.reading import Reading

_DATASET_PARTS = {
    "planetoid": re.compile(r"ind\.(?P<name>.+?)\.(?P<part>(?:all|t)?[xy]|graph|test\.index)"),
    "tu": re.compile(
        r"(?P<name>.+)_(?P<part>A|graph_indicator|(?:graph|node|edge)_(?:labels|attributes))\.txt"
    ),
}


def read_source(
    source: str | Path, options: ReadOptions | None = None, progress: Progress = SILENT
) -> Dataset:
    """Read a file, a folder, an archive, an example or a named dataset."""
    reading = Reading(options or ReadOptions(), progress)
    path = Path(source).expanduser()
    with _worded_errors(path):
        dataset = _read_path(path, reading) if path.exists() else _read_named(str(source), reading)
    if reading.options.directed is not None:
        graph = replace(dataset.graph, directed=reading.options.directed)
        dataset = replace(dataset, graph=graph, direction_declared=True)
    return replace(dataset, warnings=(*dataset.warnings, *reading.warnings))


@contextmanager
def _worded_errors(path: Path) -> Iterator[None]:
    try:
        yield
    except (UserError, Cancelled):
        raise


def _read_named(name: str, reading: Reading) -> Dataset:
    from gnnviz.formats.examples import EXAMPLES

    if name.lower() in EXAMPLES:
        return EXAMPLES[name.lower()]()
    raise UserError(f"There is no file or example named {name}.")


def _read_path(path: Path, reading: Reading) -> Dataset:
    if path.is_dir():
        return _read_group(path, folder_entries(path), reading)
    entry = Entry.on_disk(path)
    if (members := archive_entries(entry)) is not None:
        return _read_group(path, members, reading)
    import numpy as np

    from gnnviz.core.graph import Graph

    rows = [
        re.split(r"[,\s]+", line.strip())[:2]
        for line in entry.text().splitlines()
        if line[:1].isdigit()
    ]
    names, codes = np.unique(np.array(rows, dtype=np.int64), return_inverse=True)
    graph = Graph(names.astype(str).astype(object), codes[:, 0], codes[:, 1])
    return Dataset(entry.stem, graph, direction_declared=False)


def _read_group(path: Path, entries: list[Entry], reading: Reading) -> Dataset:
    for kind, pattern in _DATASET_PARTS.items():
        found: dict[str, dict[str, Entry]] = {}
        for entry in entries:
            if match := pattern.fullmatch(entry.name):
                found.setdefault(match["name"], {})[match["part"]] = entry
        for name, parts in found.items():
            module = import_module(f"gnnviz.formats.{kind}")
            if absent := [part for part in module.PARTS if part not in parts]:
                raise FileError(path, f"{name} lacks its {listed(absent)} file.")
            return module.read(name, parts, reading)
    raise FileError(path, "it holds no graph that gnnviz reads.")
