"""What the user can say about a source, where the file itself leaves room for doubt."""

from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from gnnviz.core.errors import FileError

Shape = Literal["edges", "matrix", "edge-index", "adjacency-list"]


@dataclass(frozen=True)
class ReadOptions:
    """`None` leaves a choice to the reader. Columns are given by name or by 1-based number."""

    nodes: Path | None = None
    directed: bool | None = None
    header: bool | None = None
    source_column: str | None = None
    target_column: str | None = None
    id_column: str | None = None
    separator: str | None = None
    decimal: Literal["point", "comma"] | None = None
    encoding: str | None = None
    sheet: str | None = None
    shape: Shape | None = None
    ask: bool = False
    """Raise `AmbiguousFile` in place of taking the likelier reading with a warning."""


class AmbiguousFile(FileError):
    """The file can be read in more than one way, and `ReadOptions` can settle which."""
