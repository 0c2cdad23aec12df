"""The recording of `gnnviz run`, inside each of the script's processes."""

import atexit
import json
import math
import os
import sys
from contextlib import suppress
from pathlib import Path

from torch import Tensor

from gnnviz.core.run import Run
from gnnviz.core.wording import counted
from gnnviz.diagnostics.report import closing_lines, has_errors
from gnnviz.recording.budget import Clock
from gnnviz.recording.destination import is_first_process, made_free, unused_name
from gnnviz.recording.options import Options
from gnnviz.recording.session import Session
from gnnviz.recording.startup import FOUND_ERRORS, RECORDINGS, SETTINGS
from gnnviz.tasks import task_of
from gnnviz.tasks.report import baselines_text, epoch_choice, headline


class ScriptSession(Session):
    def __init__(self, loading_seconds: float) -> None:
        self._settings = json.loads(os.environ[SETTINGS])
        self._process, self._is_over, self._is_first = os.getpid(), False, False
        task, every = self._settings["task"], self._settings["every"]
        options = Options(task=task, every=every)
        super().__init__(options, self._claim_path, _say, Clock(loading_seconds))

    def before_backward(self, loss: Tensor) -> None:
        # By now a distributed script has its process group.
        if not self._is_first:
            self._is_first = is_first_process()
            if not self._is_first:
                self.stop_listening()
                return
            if (processes := sys.modules.get("multiprocessing.util")) is not None:
                # A forked process ends without running `atexit`.
                processes.Finalize(None, self.end, exitpriority=100)
        super().before_backward(loss)

    def end(self) -> None:
        if self._is_over or os.getpid() != self._process:
            return
        self._is_over = True
        if (error := getattr(sys, "last_value", None)) is None:
            self.close()
        else:
            self.close("stopped", f"The script ended with {type(error).__name__}.")
        runs = self.file.runs()
        for run in (run for run in runs if run.history):
            _say(_summary(run))
        if (findings := self.findings()) is None:
            return
        for line in closing_lines(findings):
            _say(line)
        if has_errors(findings):
            with suppress(OSError):
                Path(self._settings["folder"], FOUND_ERRORS).touch()

    def _claim_path(self) -> Path:
        """The first process to train gets the name that was asked for."""
        path, listing = Path(self._settings["out"]), Path(self._settings["folder"], RECORDINGS)
        try:
            listing.touch(exist_ok=False)
        except OSError:
            path = unused_name(path.with_stem(f"{path.stem}-{os.getpid()}"))
        else:
            path = path if self._settings["replace"] else made_free(path, _say)
        with suppress(OSError), listing.open("a", encoding="utf-8") as paths:
            paths.write(f"{path}\n")
        return path


def record_script(loading_seconds: float = 0.0) -> None:
    session = ScriptSession(loading_seconds)
    atexit.register(session.end)
    if hasattr(os, "register_at_fork"):
        os.register_at_fork(after_in_child=lambda: _start_afresh(session))


def _start_afresh(inherited: ScriptSession) -> None:
    if inherited.is_listening:
        record_script()
        inherited.stop_listening()


def _summary(run: Run) -> str:
    """`Net: classification, 200 epochs. Test accuracy 81.0% at epoch 57, best on validation.`"""
    task = task_of(run)
    kind = "task unknown" if run.task.kind is None else task.title.lower()
    losses = list(run.history.get("loss", ()))
    epochs = len(losses)
    if losses and math.isnan(losses[-1]):
        epochs -= 1  # That is the trained model, which took no step.
    sentences = [f"{run.name}: {kind}, {counted(epochs, 'epoch')}."]
    if (best := headline(run)) is not None:
        choice = f", {epoch_choice(run)}" if run.is_monitored else ""
        sentences.append(f"{best.text} at epoch {best.epoch:,}{choice}.")
        sentences.append(
            baselines_text(best.metric, task.baselines(best.part)) if best.part else ""
        )
    return " ".join(filter(None, sentences))


def _say(sentence: str) -> None:
    """Past any redirection of the script's, whose log must stay as it was."""
    with suppress(OSError, ValueError):
        print(f"gnnviz: {sentence}", file=sys.__stderr__, flush=True)
