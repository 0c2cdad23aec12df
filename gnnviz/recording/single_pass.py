"""The run that `gnnviz.show` makes of a live model."""

import warnings
from dataclasses import replace
from typing import Any

import numpy as np

from gnnviz.core.errors import UserError
from gnnviz.core.graph.dataset import Dataset
from gnnviz.core.run import Frame, Run, RunUpdate
from gnnviz.core.specs import TaskKind
from gnnviz.recording.adapters.tables import is_heterogeneous
from gnnviz.recording.file import recorded_run
from gnnviz.recording.model import RecordedModel
from gnnviz.recording.options import Options
from gnnviz.recording.plan import inputs_of, plan_of
from gnnviz.recording.scores import scores_of
from gnnviz.recording.snapshots import take_snapshot
from gnnviz.recording.study import Study
from gnnviz.recording.traces import TRACE_NUMBERS, numbers_in, trace_of


def single_pass(
    model: Any, source: Any, dataset: Dataset, features: Any, task: TaskKind | None
) -> Run:
    """One epoch: the model as it is now, with its trace. There is no loss to show the task."""
    study = Study(RecordedModel(model))
    options = Options(source=source, dataset=dataset, features=features, task=task, every=1)
    try:
        return _run(study, options)
    except Exception as error:
        # Typed models are called in many ways, and the graph alone is still worth showing.
        if not is_heterogeneous(dataset.graph):
            raise
        reason = f"The model cannot be traced when it is called with features by type. {error}"
        warnings.warn(f"gnnviz: {reason}", stacklevel=4)
        run = recorded_run(study.model.name, dataset.graph)
        return replace(run, outcome="stopped", explanation=reason)


def _run(study: Study, options: Options) -> Run:
    inputs = inputs_of(study, options, is_final=True)
    if inputs.obstacle:
        raise UserError(inputs.obstacle)
    plan = plan_of(study, options, inputs)
    snapshot = take_snapshot(plan)
    layers = tuple(snapshot.embeddings.values())
    has_frame = bool(layers) and not np.isnan(layers[-1]).any()
    frames = (Frame(0, layers, output=snapshot.output),) if has_frame else ()
    scores = {} if snapshot.output is None else scores_of(plan, snapshot.output)
    trace = trace_of(plan, lambda forward: numbers_in(forward) <= TRACE_NUMBERS)
    update = RunUpdate(
        frames=frames,
        history={name: np.array([value]) for name, value in (scores or {"loss": np.nan}).items()},
        outcome="finished",
        traces={0: trace.within(TRACE_NUMBERS)},
    )
    run = recorded_run(study.model.name, plan.graph)
    names = tuple(snapshot.embeddings)
    return replace(run, task=plan.task, targets=plan.targets, layer_names=names).updated(update)
