"""Runs requests off the window's thread, and delivers their replies on it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar

from PySide6.QtCore import QEventLoop, QObject, Qt, QTimer, Signal

from gnnviz.core.errors import Cancelled, UserError
from gnnviz.core.progress import Progress
from gnnviz.core.specs.user_code import AWAITS_CONSENT, code_in
from gnnviz.jobs.job import Job
from gnnviz.jobs.pool import Pool
from gnnviz.jobs.protocol import Cancel, Command, Failed, Published, Reply, Reported, Succeeded
from gnnviz.jobs.request import Lane, Request, Result
from gnnviz.state.notices import Notices


@dataclass(frozen=True)
class InThread(Request[Result]):
    """Makes a request of any function, to run in a thread of the window's process."""

    lane: ClassVar[Lane] = Lane.THREAD
    work: Callable[[Progress], Result]

    def run(self, progress: Progress) -> Result:
        return self.work(progress)


@dataclass(eq=False)
class Task:
    """A started request. Exactly one of `on_result`, `on_error` and `on_cancel` is called."""

    job: Job | None
    """`None` once it has ended."""
    title: str
    on_result: Callable[[Any], object] | None
    on_partial: Callable[[Any], object] | None
    on_error: Callable[[Exception], object] | None
    on_cancel: Callable[[], object] | None
    end: Callable[["Task"], None]
    running: bool = True
    text: str = ""
    fraction: float | None = None

    def send(self, command: Any) -> None:
        if self.job is not None:
            self.job.control(Command(command))

    def cancel(self) -> None:
        """Takes effect at once: no later reply is delivered. A job that hangs is killed."""
        if self.running and self.job is not None:
            self.job.control(Cancel())
            self.finish(self.on_cancel)

    def finish(self, callback: Callable[..., object] | None, *arguments: object) -> None:
        """Lets go of the request and the callbacks, which may hold a whole document."""
        self.job = self.on_result = self.on_partial = self.on_error = self.on_cancel = None
        self.end(self)
        if callback is not None:
            callback(*arguments)


def wait_for(task: Task | None) -> None:
    """Let a task end. The window goes on painting, and takes no input."""
    flags = QEventLoop.ProcessEventsFlag
    while task is not None and task.running:
        QEventLoop().processEvents(flags.WaitForMoreEvents | flags.ExcludeUserInputEvents)


class Tasks(QObject):
    changed = Signal()
    """A task started, ended or reported progress."""
    results_outdated = Signal()
    """Another document has been opened."""
    _replied = Signal(object, object)

    def __init__(
        self, pool: Pool, notices: Notices, code_trusted: Callable[[], bool] = lambda: True
    ) -> None:
        super().__init__()
        self.pool, self._notices = pool, notices
        self._code_trusted = code_trusted
        self._running: dict[object, Task] = {}
        self._closed = False
        self._replied.connect(self._deliver, Qt.ConnectionType.QueuedConnection)

    @property
    def running(self) -> list[Task]:
        return list(self._running.values())

    def start(
        self,
        request: Request[Result],
        on_result: Callable[[Result], object] | None = None,
        *,
        title: str = "",
        on_partial: Callable[[Any], object] | None = None,
        on_error: Callable[[Exception], object] | None = None,
        on_cancel: Callable[[], object] | None = None,
    ) -> Task:
        """A task with a `title` shows its progress and a Cancel button. Errors become notices."""
        ticket = object()
        job = Job(request, lambda reply: self._replied.emit(ticket, reply))
        on_error = on_error or self._notices.report
        task = Task(job, title, on_result, on_partial, on_error, on_cancel, self._end)
        if self._closed:
            task.running = False
            return task
        self._running[ticket] = task
        if not self._code_trusted() and code_in(request):
            job.listener(Failed(UserError(AWAITS_CONSENT)))
        else:
            # Begun at once, it would compete with the rest of this slot for the interpreter.
            QTimer.singleShot(0, self, partial(self._submit, ticket))
        self.changed.emit()
        return task

    def forget_document(self) -> None:
        """Frees what was kept of the last document, here and in the workers."""
        self.results_outdated.emit()
        QTimer.singleShot(0, self, self.pool.free_memory)

    def close(self) -> None:
        """Cancel everything, and start nothing more."""
        self._closed = True
        for task in self.running:
            task.cancel()

    def _submit(self, ticket: object) -> None:
        task = self._running.get(ticket)
        if task is not None and task.job is not None:
            self.pool.submit(task.job)

    def _end(self, task: Task) -> None:
        task.running = False
        self._running = {key: other for key, other in self._running.items() if other is not task}
        self.changed.emit()

    def _deliver(self, ticket: object, reply: Reply) -> None:
        if (task := self._running.get(ticket)) is None:
            return
        match reply:
            case Reported(text, fraction):
                task.text, task.fraction = text, fraction
                self.changed.emit()
            case Published(part) if task.on_partial:
                task.on_partial(part)
            case Succeeded(result):
                task.finish(task.on_result, result)
            case Failed(Cancelled()):
                task.cancel()
            case Failed(error):
                task.finish(task.on_error, error)
