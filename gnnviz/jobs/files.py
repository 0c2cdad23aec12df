"""Opening and saving files."""

from dataclasses import dataclass, field
from pathlib import Path

from gnnviz.core.document import Document
from gnnviz.core.progress import Progress
from gnnviz.formats.options import ReadOptions
from gnnviz.jobs.request import Lane, Request

DOCUMENT_SUFFIX = ".gnnviz"


@dataclass(frozen=True)
class Opened:
    document: Document
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True)
class OpenSource(Request[Opened]):
    """A graph file, a dataset's folder or name, an example's name or a `.gnnviz` file."""

    source: str | Path
    options: ReadOptions = field(default_factory=ReadOptions)
    lane = Lane.FILES

    def run(self, progress: Progress) -> Opened:
        path = Path(self.source).expanduser()
        if path.suffix.lower() == DOCUMENT_SUFFIX:
            from gnnviz.formats.document_file import load_document

            return Opened(load_document(path, progress))
        from gnnviz.formats.registry import read_source

        dataset = read_source(self.source, self.options, progress)
        return Opened(Document.of(dataset), dataset.warnings)
