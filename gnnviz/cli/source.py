"""The SOURCE argument and its options, which every command shares."""

from dataclasses import dataclass, fields
from pathlib import Path
from typing import Annotated, Literal

from cyclopts import Parameter

from gnnviz.cli.console import warn
from gnnviz.core.document import Document
from gnnviz.core.progress import Progress
from gnnviz.formats.options import ReadOptions, Shape
from gnnviz.jobs.files import OpenSource


@Parameter(name="*", group="Reading the source")
@dataclass(frozen=True, kw_only=True)
class SourceOptions:
    nodes: Path | None = None
    """A table of node data, joined by id."""
    directed: Annotated[bool | None, Parameter(negative="--undirected")] = None
    """Whether edges run one way. By default they do only if the file says so."""
    header: bool | None = None
    """Whether the edge table's first row names its columns."""
    source_column: str | None = None
    """The column of senders, by name or by number from 1."""
    target_column: str | None = None
    """The column of receivers."""
    id_column: str | None = None
    """The node table's column of ids."""
    separator: str | None = None
    """What separates the edge table's values: a character, `tab` or `space`."""
    decimal: Literal["point", "comma"] | None = None
    """The decimal mark, for numbers such as 1,234."""
    encoding: str | None = None
    """The encoding of text files, such as cp1250."""
    sheet: str | None = None
    """The workbook's sheet of edges."""
    shape: Shape | None = None
    """How the table lists its edges."""

    def read_options(self) -> ReadOptions:
        return ReadOptions(**{field.name: getattr(self, field.name) for field in fields(self)})


def open_source(source: str, options: SourceOptions | None, progress: Progress) -> Document:
    opened = OpenSource(source, (options or SourceOptions()).read_options()).run(progress)
    for warning in opened.warnings:
        warn(warning)
    return opened.document
