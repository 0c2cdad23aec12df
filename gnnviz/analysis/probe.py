"""The classifier that measures how much an embedding learnt without labels says about them."""

import warnings

import numpy as np
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.preprocessing import normalize

from gnnviz.core.arrays import Floats, Indices

_UNSEEN_CLASS_LOGIT = -20.0


def probe_logits(
    embedding: Floats, train: Indices, train_labels: Indices, classes: int, strength: float = 1.0
) -> Floats:
    """Logistic regression on centred, unit-length rows, fitted on the `train` rows alone.

    `strength` is scikit-learn's `C`: the higher, the closer the fit.
    """
    logits = np.full((len(embedding), classes), _UNSEEN_CLASS_LOGIT, dtype=np.float32)
    seen = np.unique(train_labels)
    if not np.isfinite(embedding).all():
        return logits * np.nan
    if len(seen) == 1:
        logits[:, seen] = 0
        return logits
    directions = normalize(embedding - embedding[train].mean(axis=0))
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        classifier = LogisticRegression(C=strength).fit(directions[train], train_labels)
    scores = classifier.decision_function(directions)
    logits[:, seen] = scores if len(seen) > 2 else np.stack([-scores, scores], axis=1) / 2
    return logits
