"""What every reader is handed besides its file."""

from dataclasses import dataclass, field
from pathlib import Path

from gnnviz.core.errors import FileError
from gnnviz.core.progress import SILENT, Progress
from gnnviz.formats.options import AmbiguousFile, ReadOptions


@dataclass(frozen=True)
class Reading:
    options: ReadOptions = field(default_factory=ReadOptions)
    progress: Progress = SILENT
    warnings: list[str] = field(default_factory=list)

    def warn(self, path: Path, cause: str, line: int | None = None) -> None:
        self.warnings.append(str(FileError(path, cause, line)))

    def doubt(self, path: Path, cause: str, line: int | None = None) -> None:
        """Report a guess, or stop for an answer if the user is there to give one."""
        if self.options.ask:
            raise AmbiguousFile(path, cause, line)
        self.warn(path, cause, line)
