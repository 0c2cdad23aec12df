"""Orders and measures the effects of an `Explanation`."""

from dataclasses import replace
from typing import TypeVar

import numpy as np

from gnnviz.core.arrays import Floats, Indices, Mask
from gnnviz.core.graph.edges import Edges
from gnnviz.core.run.explanation import EdgeEffect, Explanation, FeatureEffect, RelationEffect

Effect = TypeVar("Effect", EdgeEffect, FeatureEffect, RelationEffect)

_ROUNDING_ERROR, _SHARE_OF_DOUBT = 1e-7, 1e-5
_LEAST_DOUBT = 1e-16


def most_promising_edges(
    edges: Edges, is_far: Mask, saliency: Floats, *, directed: bool
) -> Indices:
    """Distinct (src, dst) pairs to try: the near ones first, then by their senders' saliency."""
    pairs = np.column_stack([edges.src, edges.dst])[np.lexsort((-saliency[edges.src], is_far))]
    ends = pairs if directed else np.sort(pairs, axis=1)
    _, firsts = np.unique(ends[:, 0] * edges.num_nodes + ends[:, 1], return_index=True)
    return pairs[np.sort(firsts)]


def drop_between(original: Floats, changed: Floats) -> float:
    """What a removal takes from the reading of the original answer."""
    answer = original.argmax()
    return float(original[answer] - changed[answer])


def ranked(effects: list[Effect]) -> tuple[Effect, ...]:
    """Those that can be felt, the largest first."""
    felt = (found for found in effects if abs(found.effect) > _least_felt(found))
    return tuple(sorted(felt, key=lambda found: -abs(found.effect)))


def _least_felt(found: Effect) -> float:
    """Near certainty, a large change in the odds is a tiny one in the probability."""
    doubt = abs(1 - float(found.probabilities.max()))
    return min(_ROUNDING_ERROR, _SHARE_OF_DOUBT * doubt)


def in_log_odds(found: Explanation) -> Explanation:
    """The same trials, measured in the predicted answer's log-odds. Readings are probabilities."""

    def log_odds(probabilities: Floats) -> float:
        probability = np.clip(float(probabilities[found.predicted]), _LEAST_DOUBT, 1 - _LEAST_DOUBT)
        return float(np.log(probability) - np.log1p(-probability))

    def measured(effects: tuple[Effect, ...]) -> tuple[Effect, ...]:
        whole = log_odds(found.probabilities)
        return ranked([replace(e, effect=whole - log_odds(e.probabilities)) for e in effects])

    return replace(
        found,
        edges=measured(found.edges),
        features=measured(found.features),
        relations=measured(found.relations),
    )
