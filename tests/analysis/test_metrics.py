import numpy as np
import pytest
from scipy.special import softmax
from sklearn.metrics import confusion_matrix, log_loss

from gnnviz.analysis.metrics import Predictions, by_degree, by_distance, nearest_items
from gnnviz.core.run import Frame


def test_predictions_agree_with_scikit_learn_and_pass_over_unlabelled_items():
    rng = np.random.default_rng(0)
    logits, labels = rng.normal(size=(60, 3)), rng.integers(-1, 3, 60)
    predictions, known = Predictions(Frame(0, (logits,)), labels), labels >= 0
    expected = confusion_matrix(labels[known], logits.argmax(axis=1)[known])
    assert np.array_equal(predictions.confusion(np.arange(60), 3), expected)
    assert predictions.wrong.sum() == expected.sum() - np.trace(expected)
    assert np.nanmean(predictions.loss) == pytest.approx(
        log_loss(labels[known], softmax(logits, axis=1)[known]), 1e-5
    )
    assert predictions.confidence == pytest.approx(softmax(logits, axis=1).max(axis=1))


def test_huge_logits_stay_finite():
    assert Predictions(Frame(0, (np.array([[1e30, 0.0]]),)), np.array([0])).loss == [0]


def test_a_class_without_a_logit_is_wrong_at_infinite_loss():
    predictions = Predictions(Frame(0, (np.array([[1.0, 0.0]]),)), np.array([2]))
    assert predictions.loss == [np.inf]
    assert predictions.confusion(np.array([0]), 3)[2].tolist() == [1, 0, 0]


def test_groups_by_degree_leave_out_empty_ranges():
    groups = by_degree(np.arange(1, 6), np.array([99, 0, 4, 5, 8, 17]))
    assert groups.names == ("0", "4", "5–8", "17–32")
    assert groups.members(2, 2).tolist() == [3, 4]
    assert groups.share(np.array([1, 1, 0, 1, 0, 0], bool)).tolist() == [1, 0, 0.5, 0]


def test_groups_by_distance_keep_the_unreachable_apart():
    groups = by_distance(np.arange(4), np.array([1, 9, -1, 6]))
    assert groups.names == ("1", "6+", "none")
    assert groups.sizes.tolist() == [1, 2, 1]


def test_nearest_items_leave_out_the_item_itself():
    nearest, distances = nearest_items(np.array([[0.0, 0], [3, 4], [0, 1], [0, 0]]), 0, 9)
    assert (nearest.tolist(), distances.tolist()) == ([3, 2, 1], [0, 1, 5])
    assert not len(nearest_items(np.ones((1, 2)), 0, 3)[0])
