"""`gnnviz convert`."""

from pathlib import Path

from gnnviz.cli.console import ConsoleProgress, warn
from gnnviz.cli.source import SourceOptions, open_source
from gnnviz.formats.writers import check_writable
from gnnviz.jobs.files import DOCUMENT_SUFFIX, WriteGraph


def convert(source: str, out: Path, /, *, options: SourceOptions | None = None) -> None:
    """Write a graph in another format, and say what that format cannot hold.

    Parameters
    ----------
    source
        A graph file, a dataset's folder or name, or an example's name.
    out
        Ends in .csv, .graphml, .gexf, .json (networkx's node-link), .npz or .gnnviz.
    """
    as_document = out.suffix.lower() == DOCUMENT_SUFFIX
    if not as_document:
        check_writable(out)
    with ConsoleProgress() as progress:
        document = open_source(source, options, progress)
        if as_document:
            from gnnviz.formats.document_file import save_document

            save_document(document, out, progress)
            return
        if document.runs:
            warn("Only a .gnnviz file can hold training runs: just the graph is written.")
        for note in WriteGraph(document.name, document.graph, document.positions, out).run(
            progress
        ):
            warn(note)
