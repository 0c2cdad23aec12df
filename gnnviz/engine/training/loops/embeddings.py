"""DeepWalk and graph2vec. Labels, where there are any, reach the probe and not the embedding."""

from collections.abc import Mapping

import numpy as np

from gnnviz.analysis.corpora import Corpus, SubtreeCorpus, WalkCorpus
from gnnviz.analysis.probe import probe_output
from gnnviz.analysis.skip_gram import SkipGram
from gnnviz.core import limits
from gnnviz.core.arrays import Array, Floats
from gnnviz.core.errors import UserError
from gnnviz.core.presets import model_info
from gnnviz.core.seeds import rng_for
from gnnviz.core.specs import TrainSpec
from gnnviz.engine.training.loops.base import Loop, Tick
from gnnviz.tasks.base import Task


class SkipGramLoop(Loop):
    """Its `loss` is the mean over the epoch's pairs, each taken just before it is learnt."""

    def __init__(self, task: Task, spec: TrainSpec) -> None:
        self.task, self.spec, graph, width = task, spec, task.seen_graph, spec.model.hidden
        embedding = model_info(spec.model.kind).embedding
        assert embedding is not None
        self._probe_strength = embedding.probe_strength
        corpus_type = WalkCorpus if embedding.corpus == "walks" else SubtreeCorpus
        self._corpus: Corpus = corpus_type(graph, spec)
        items, context_counts = self._corpus.items, self._corpus.context_counts
        cells = (items + len(context_counts)) * width
        limits.FEATURE_CELLS.check(cells, "The embedding", "Choose a smaller width.")
        self.layer_names = ("Embedding", "Probe") if task.output_width else ("Embedding",)
        self._model = SkipGram(items, context_counts, width, rng_for("vectors", spec.seed))
        items_seen, contexts, _ = next(self._corpus.pairs(0))
        untrained_loss = self._model.learn(
            items_seen, contexts, spec.skip_gram.negatives, 0.0, rng_for("negatives", spec.seed)
        )
        self._loss = untrained_loss / max(len(contexts), 1)

    def train_epoch(self, epoch: int, learning_rate: float, tick: Tick) -> None:
        rng = np.random.default_rng([self.spec.seed, epoch, 1])
        loss, pairs = 0.0, 0
        negatives = self.spec.skip_gram.negatives
        for items, contexts, done in self._corpus.pairs(epoch):
            loss += self._model.learn(items, contexts, negatives, learning_rate, rng)
            pairs += len(items)
            if done < 1:
                tick(done)
        self._loss = loss / pairs

    def evaluate(self) -> tuple[Floats, ...]:
        embedding = self._embedding = self._model.vectors.copy()
        if not self.task.output_width:
            return (embedding,)
        return embedding, probe_output(self.task, embedding, self._probe_strength)

    def output(self, embeddings: tuple[Floats, ...]) -> Floats | None:
        return self.task.output_of(embeddings, {})

    def own_metrics(self) -> dict[str, float]:
        return {"loss": self._loss}

    def weights(self) -> Mapping[str, Array]:
        # The frame's own array, so that it is stored and sent once.
        return {"embedding": self._embedding}

    def optimiser_state(self) -> Mapping[str, Array]:
        """Context vectors can far outnumber the items, and only more training needs them."""
        return {"contexts": self._model.context_vectors.copy()}

    def restore(self, weights: Mapping[str, Array], optimiser_state: Mapping[str, Array]) -> None:
        model = self._model
        contexts = optimiser_state.get("contexts", model.context_vectors)
        shapes = np.shape(weights.get("embedding", [])), contexts.shape
        if shapes != (model.vectors.shape, model.context_vectors.shape):
            raise UserError("The run's weights no longer fit its model. Train it again.")
        model.vectors[:], model.context_vectors[:] = weights["embedding"], contexts
