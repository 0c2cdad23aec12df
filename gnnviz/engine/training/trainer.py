"""The one training loop. It publishes `RunUpdate`s, and keeps no frame that it has sent."""

import math
import time
import uuid
from collections import defaultdict
from dataclasses import replace

import numpy as np
import torch

from gnnviz.core.arrays import Floats
from gnnviz.core.errors import Cancelled, UserError, in_users_words
from gnnviz.core.graph import Graph
from gnnviz.core.interrupts import uninterrupted
from gnnviz.core.progress import Progress
from gnnviz.core.run import Frame, Outcome, Run, RunUpdate
from gnnviz.core.run.health import Health
from gnnviz.core.run.steering import Pause, Resume, SetLearningRate, StepOnce, Stop
from gnnviz.core.specs import TrainSpec
from gnnviz.core.specs.model_file import pinned, require_unchanged
from gnnviz.diagnostics.report import finding_lines
from gnnviz.diagnostics.rules.numbers import first_nan
from gnnviz.engine.rng import seeded
from gnnviz.engine.training.loops import loop_for
from gnnviz.engine.training.loops.base import Loop
from gnnviz.engine.training.trial import TrialProgress, trial_spec
from gnnviz.recording.losses.of_task import loss_for
from gnnviz.tasks import task_for, task_of
from gnnviz.tasks.base import Task

_SECONDS_BETWEEN_UPDATES = 0.1
_SECONDS_BETWEEN_CHECKS_WHILE_PAUSED = 0.02
_RUNAWAY_LOSS_RATIO = 1e6


def start_run(graph: Graph, spec: TrainSpec, name: str, progress: Progress) -> None:
    """Publishes the `Run`, without frames, before its updates."""
    progress.report("Preparing the model")
    spec = spec.changed(model=pinned(spec.model))
    task = task_for(graph, spec)
    loop = loop_for(task, spec)
    run_id = uuid.uuid4().hex
    run = Run(
        run_id, name, graph, spec, task.spec, task.targets, loop.layer_names, inputs=loop.inputs
    )
    progress.publish(run)
    Trainer(loop, run, spec.learning_rate, progress).train()


def continue_run(run: Run, learning_rate: float | None, progress: Progress) -> None:
    if run.recorded or not run.frames or run.frames[-1].epoch != run.last_epoch:
        raise UserError("This run holds no weights to continue from. Start a new one.")
    progress.report("Preparing the model")
    require_unchanged(run.spec.model)
    loop = loop_for(task_of(run), run.spec)
    loop.restore(run.frames[-1].weights, run.optimiser_state)
    latest_rate = float(run.history.get("learning_rate", [run.spec.learning_rate])[-1])
    Trainer(loop, run, learning_rate or latest_rate, progress).train()


class _Stopped(Exception):
    pass


class _Diverged(Exception):
    pass


class Trainer:
    def __init__(self, loop: Loop, run: Run, learning_rate: float, progress: Progress) -> None:
        self._loop, self._spec, self._progress = loop, run.spec, progress
        self._graph, self._learning_rate = run.graph, learning_rate
        self._epoch = run.last_epoch
        self._pause_after = math.inf
        self._mid_epoch = False
        self._first_loss = run.history.get("loss", [None])[0]
        self._outbox = _Outbox(run)
        self._scorer = _Scorer(loop.task)
        self._started = time.perf_counter() - run.train_seconds
        self._published_at = -math.inf
        self._monitor = loop.monitor

    def train(self) -> None:
        try:
            with self._loop.computing():
                if self._monitor is not None:
                    self._monitor.look_at_model(self._epoch)
                while self._epoch < self._spec.epochs:
                    self._advance()
            self._try_learnable_features()
        except _Diverged as divergence:
            self._finish("diverged", self._explained(divergence))
        except _Stopped:
            self._finish("stopped", f"Stopped after epoch {self._epoch:,}.")
        except (Cancelled, KeyboardInterrupt):
            self._finish("stopped", f"Cancelled after epoch {self._epoch:,}.")
            raise
        except Exception as error:
            cause = in_users_words(error) or error
            self._finish("stopped", f"Epoch {self._epoch + 1:,} failed. {cause}")
            raise
        else:
            self._finish("finished")

    def _advance(self) -> None:
        epoch = self._epoch + 1
        if epoch:
            self._tick(0.0)
        with seeded(self._spec.seed, epoch, 1):
            self._mid_epoch = True
            if epoch:
                rate = self._learning_rate * self._spec.rate_decay ** (epoch - 1)
                self._loop.train_epoch(epoch, rate, self._tick)
            embeddings = self._loop.evaluate()
        frame = Frame(epoch, embeddings, self._loop.weights(), self._loop.output(embeddings))
        metrics = {**self._scorer.score(frame), **self._loop.own_metrics()}
        self._check(metrics["loss"], embeddings[-1])
        if self._monitor is not None:
            self._monitor.evaluated(epoch, embeddings)
        metrics["learning_rate"] = self._learning_rate
        with uninterrupted():
            self._outbox.add(frame, metrics)
            self._epoch, self._mid_epoch = epoch, False
        if time.perf_counter() - self._published_at >= _SECONDS_BETWEEN_UPDATES:
            self._publish()

    def _check(self, loss: float, outputs: Floats) -> None:
        if not math.isfinite(loss + torch.from_numpy(outputs).sum().item()):
            if self._monitor is not None:
                self._monitor.find_nan(self._epoch + 1, outputs)
            raise _Diverged("the outputs are no longer finite")
        if self._first_loss is None:
            self._first_loss = loss
        if loss > _RUNAWAY_LOSS_RATIO * max(self._first_loss, 1):
            raise _Diverged(f"the loss has grown to {loss:.2g}")

    def _explained(self, divergence: _Diverged) -> str:
        if self._epoch < 0:
            run = replace(self._outbox.run, health=self._health() or Health())
            causes = [line for finding in first_nan(run) for line in finding_lines(finding)]
            advice = "Scale the features or the edge weights, or use fewer layers."
            if self._spec.model.runs_user_code and causes:
                advice = "\n".join(["", *causes])
            raise UserError(f"The untrained model's outputs are not finite. {advice}")
        return (
            f"Training diverged at epoch {self._epoch + 1:,}: {divergence}. The earlier epochs "
            f"are kept. Try a learning rate below {self._learning_rate:g}."
        )

    def _try_learnable_features(self) -> None:
        """Where a few columns give a weak score, the edges alone may well give a better one."""
        if self._monitor is None or not self._monitor.has_few_features:
            return
        self._publish()
        if (spec := trial_spec(self._outbox.run)) is not None:
            paused_at, trial = time.perf_counter(), TrialProgress(self._progress)
            start_run(self._graph, spec, "", trial)
            self._started += time.perf_counter() - paused_at
            self._monitor.note_trial(trial.result())

    def _health(self) -> Health | None:
        return None if self._monitor is None else self._monitor.update()

    def _tick(self, done: float) -> None:
        epochs = self._spec.epochs
        text = f"Epoch {self._epoch + 1:,} of {epochs:,}"
        self._progress.report(text, (self._epoch + done) / epochs)
        self._obey()
        if self._epoch < self._pause_after:
            return
        self._publish()
        while self._epoch >= self._pause_after:
            paused_at = time.perf_counter()
            time.sleep(_SECONDS_BETWEEN_CHECKS_WHILE_PAUSED)
            self._started += time.perf_counter() - paused_at
            self._progress.report(f"Paused after epoch {self._epoch:,}", self._epoch / epochs)
            self._obey()

    def _obey(self) -> None:
        for command in self._progress.commands():
            match command:
                case Pause():
                    self._pause_after = self._epoch
                case Resume():
                    self._pause_after = math.inf
                case StepOnce():
                    running = math.isinf(self._pause_after)
                    self._pause_after = (self._epoch if running else self._pause_after) + 1
                case SetLearningRate(value):
                    self._learning_rate = value
                case Stop():
                    raise _Stopped

    def _update(self) -> RunUpdate:
        self._published_at = time.perf_counter()
        seconds = self._published_at - self._started
        return replace(self._outbox.take(), train_seconds=seconds, health=self._health())

    @uninterrupted()
    def _publish(self) -> None:
        self._progress.publish(self._update())

    @uninterrupted()
    def _finish(self, outcome: Outcome, explanation: str = "") -> None:
        update = replace(self._update(), outcome=outcome, explanation=explanation)
        # Part-way through an epoch, the optimiser has moved on from the last frame.
        state = {} if self._mid_epoch else self._loop.optimiser_state()
        self._progress.publish(replace(update, optimiser_state=state))


class _Scorer:
    """The losses and the task's metrics. The test part gets metrics alone, which steer nothing."""

    def __init__(self, task: Task) -> None:
        split = task.targets.split
        parts = {"loss": split.train, "val_loss": split.val}
        self._task = task
        self._parts = {name: torch.tensor(items) for name, items in parts.items() if len(items)}
        self._loss = loss_for(task) if self._parts else None

    def score(self, frame: Frame) -> dict[str, float]:
        if self._loss is None or frame.output is None:
            return {}
        output = torch.from_numpy(frame.output)
        losses = {
            name: self._loss(output.index_select(0, items), items).item()
            for name, items in self._parts.items()
        }
        return losses | self._task.scores(frame)


class _Outbox:
    """What has not been published: all metrics, and only those frames that the run would keep."""

    def __init__(self, run: Run) -> None:
        self.run = replace(run, frames=())
        """As it has been published, without its frames."""
        self._history: defaultdict[str, list[float]] = defaultdict(list)
        self._frames: list[Frame] = []

    def add(self, frame: Frame, metrics: dict[str, float]) -> None:
        for name, value in metrics.items():
            self._history[name].append(value)
        self._frames.append(frame)

    def take(self) -> RunUpdate:
        history = {name: np.array(values) for name, values in self._history.items()}
        grown = self.run.updated(RunUpdate(tuple(self._frames), history))
        self.run, self._frames = replace(grown, frames=()), []
        self._history.clear()
        return RunUpdate(grown.frames, history)
