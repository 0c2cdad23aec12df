import numpy as np
import pytest
from scipy.special import expit

from gnnviz.analysis.probe import probe_logits
from gnnviz.analysis.skip_gram import descend, noise_table


def test_a_step_follows_the_gradient_of_the_negative_sampling_loss():
    vectors, contexts = np.random.default_rng(0).normal(size=(2, 4, 6)).astype(np.float32)
    item, before = vectors[1].copy(), contexts.copy()
    truth, sampled = np.array([1, 0, 0]), [2, 0, 3]
    beliefs = expit(before[sampled] @ item)
    pair, noise = np.array([[1], [2]], np.int32), np.array([[0, 2, 3]], np.int32)

    loss = descend(vectors, contexts, *pair, noise, np.float32(0.1))

    pulls = 0.1 * (truth - beliefs)
    assert loss == pytest.approx(-np.log(np.where(truth, beliefs, 1 - beliefs)).sum(), rel=1e-5)
    np.testing.assert_allclose(vectors[1], item + pulls @ before[sampled], atol=1e-6)
    np.testing.assert_allclose(
        contexts[sampled], before[sampled] + np.outer(pulls, item), atol=1e-6
    )


def test_noise_follows_counts_to_the_three_quarters():
    table = noise_table(np.array([16, 0, 1, 81]))
    assert np.bincount(table) / len(table) == pytest.approx(np.array([8, 0, 1, 27]) / 36, abs=0.02)


@pytest.mark.parametrize("seen", [[0, 1, 2], [0, 2], [1]])
def test_the_probe_predicts_only_classes_that_it_was_shown(seen):
    labels = np.arange(30) % 3
    embedding = np.eye(3)[labels] + np.random.default_rng(0).normal(0, 0.05, (30, 3))
    train = np.flatnonzero(np.isin(labels, seen))[:9]
    predicted = probe_logits(embedding, train, labels[train], 3).argmax(axis=1)
    known = np.isin(labels, seen)
    assert (predicted[known] == labels[known]).all()
    assert set(predicted) == set(seen)
