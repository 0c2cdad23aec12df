"""The things that can be trained, a file each."""

from gnnviz.core.graph import Graph
from gnnviz.core.specs import EMBEDDING_MODELS, TrainSpec
from gnnviz.engine.tasks.base import Task
from gnnviz.engine.tasks.graphs import GraphTask
from gnnviz.engine.tasks.nodes import FullBatchTask, SampledTask


def task_for(graph: Graph, spec: TrainSpec) -> Task:
    if spec.model.kind in EMBEDDING_MODELS:
        # Imported late: numba and scikit-learn take a second that other models need not wait.
        from gnnviz.engine.tasks.embeddings import SkipGramTask

        return SkipGramTask(graph, spec)
    if graph.collection is not None:
        return GraphTask(graph, spec)
    if spec.sampling.method == "none":
        return FullBatchTask(graph, spec)
    return SampledTask(graph, spec)
