"""One request in flight, wherever it runs."""

import time
from collections.abc import Callable
from queue import SimpleQueue
from typing import Any

from gnnviz.core.errors import Cancelled
from gnnviz.core.progress import Progress
from gnnviz.jobs.protocol import (
    Cancel,
    Command,
    Failed,
    Published,
    Reply,
    Reported,
    Succeeded,
)
from gnnviz.jobs.request import Request

_SECONDS_BETWEEN_REPORTS = 0.05


class Job(Progress):
    """Carries commands to a request and its replies to `listener`, in the thread that runs it."""

    def __init__(self, request: Request[Any], listener: Callable[[Reply], None]) -> None:
        self.request, self.listener = request, listener
        self.cancelled = False
        self.controls: SimpleQueue[Command | Cancel | None] = SimpleQueue()
        self._reported_at = 0.0

    def control(self, message: Command | Cancel) -> None:
        self.cancelled |= isinstance(message, Cancel)
        self.controls.put(message)

    def execute(self) -> None:
        """Run the request here. The last reply is always `Succeeded` or `Failed`."""
        try:
            self._stop_if_cancelled()
            self.listener(Succeeded(self.request.run(self)))
        except Exception as error:
            self.listener(Failed(error))

    def report(self, text: str, fraction: float | None = None) -> None:
        self._stop_if_cancelled()
        now = time.monotonic()
        if now - self._reported_at >= _SECONDS_BETWEEN_REPORTS:
            self._reported_at = now
            self.listener(Reported(text, fraction))

    def publish(self, partial: Any) -> None:
        self.listener(Published(partial))

    def commands(self) -> list[Any]:
        waiting = [self.controls.get() for _ in range(self.controls.qsize())]
        return [message.value for message in waiting if isinstance(message, Command)]

    def _stop_if_cancelled(self) -> None:
        if self.cancelled:
            raise Cancelled
