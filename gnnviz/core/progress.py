"""How long work talks to whoever started it."""

from typing import Any


class Progress:
    """The silent default. The window, the worker and the command line each override it."""

    def report(self, text: str, fraction: float | None = None) -> None:
        """Say what is happening. Call it often: it is also where `Cancelled` is raised."""

    def publish(self, partial: Any) -> None:
        """Hand over part of the result, such as new frames or a layout still settling."""

    def commands(self) -> list[Any]:
        """Take the commands sent since the last call, without waiting."""
        return []


SILENT = Progress()
