"""The things that can be trained, a file each."""

from gnnviz.core.graph import Graph
from gnnviz.core.specs import TrainSpec
from gnnviz.engine.tasks.base import Task
from gnnviz.engine.tasks.nodes import FullBatchTask, SampledTask


def task_for(graph: Graph, spec: TrainSpec) -> Task:
    if spec.sampling.method == "none":
        return FullBatchTask(graph, spec)
    return SampledTask(graph, spec)
