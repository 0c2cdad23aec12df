"""Errors worded for the person using the program."""

from pathlib import Path


class UserError(Exception):
    """A problem that the user can fix. Its text is a plain sentence, shown as it is."""


class FileError(UserError):
    """A problem in a file, at a 1-based physical line where there is one."""

    def __init__(self, path: Path | str, cause: str, line: int | None = None) -> None:
        super().__init__(path, cause, line)
        self.path, self.cause, self.line = Path(path), cause, line

    def __str__(self) -> str:
        place = self.path.name if self.line is None else f"{self.path.name}, line {self.line}"
        return f"{place}: {self.cause}"


class Cancelled(Exception):
    """Raised inside long work once its result is no longer wanted."""
