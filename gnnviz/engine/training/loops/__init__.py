"""The ways of going through an epoch, a file each."""

from gnnviz.core.errors import UserError
from gnnviz.core.presets import is_embedding
from gnnviz.core.specs import TrainSpec
from gnnviz.engine.training.loops.base import Loop
from gnnviz.engine.training.loops.nodes import FullBatchLoop, SampledLoop
from gnnviz.engine.training.loops.triples import TripleLoop
from gnnviz.tasks.base import Task
from gnnviz.tasks.links import Links


def loop_for(task: Task, spec: TrainSpec) -> Loop:
    predicts_nodes = task.spec.level == "node" and not is_embedding(spec.model.kind)
    if not predicts_nodes and (spec.inductive or spec.sampling.method != "none"):
        raise UserError(
            "Neighbour sampling and hidden test nodes are for predicting nodes. Switch them off."
        )
    if is_embedding(spec.model.kind):
        # Imported late: numba and scikit-learn take a second that other models need not wait.
        from gnnviz.engine.training.loops.embeddings import SkipGramLoop

        return SkipGramLoop(task, spec)
    if isinstance(task, Links):
        if task.has_triples:
            return TripleLoop(task, spec)
        from gnnviz.engine.training.loops.pairs import PairLoop  # It needs numba too.

        return PairLoop(task, spec)
    if task.spec.level == "graph":
        from gnnviz.engine.training.loops.graphs import GraphLoop  # So does this.

        return GraphLoop(task, spec)
    if spec.sampling.method == "none":
        return FullBatchLoop(task, spec)
    return SampledLoop(task, spec)
