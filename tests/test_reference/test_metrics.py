import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as sklearn_metrics

from reference import metrics

RATIO_METRICS = [metrics.precision, metrics.recall, metrics.f1]
LABEL_SETS = [[0, 1], [-1, 0, 2, 7], [-(2**62), 5, 2**62], ["cat", "dog", "", "Émeu"], [False, True], [0.0, 1.0, 3.0]]


def make_label_pair_strategy(label_set):
    label = st.sampled_from(label_set)
    return st.lists(st.tuples(label, label), min_size=1, max_size=20).map(lambda pairs: np.array(pairs).T.tolist())


label_pairs = st.sampled_from(LABEL_SETS).flatmap(make_label_pair_strategy)
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning:sklearn")


@given(make_label_pair_strategy([0, 1]))
def test_binary_metrics_match_scikit_learn(pair):
    tn, fp, fn, tp = sklearn_metrics.confusion_matrix(*pair, labels=[0, 1]).ravel()
    assert metrics.confusion_counts(*pair) == (tp, fp, fn, tn)
    expected = sklearn_metrics.precision_recall_fscore_support(*pair, average="binary", zero_division=0)[:3]
    assert [metric(*pair) for metric in RATIO_METRICS] == pytest.approx(expected)
    assert metrics.specificity(*pair) == pytest.approx(
        sklearn_metrics.recall_score(*pair, pos_label=0, zero_division=0)
    )


@given(label_pairs)
def test_confusion_matrix_and_accuracy_match_scikit_learn(pair):
    assert metrics.classes(*pair) == sorted({*pair[0], *pair[1]})
    assert metrics.confusion_matrix(*pair).tolist() == sklearn_metrics.confusion_matrix(*pair).tolist()
    assert metrics.accuracy(*pair) == pytest.approx(sklearn_metrics.accuracy_score(*pair))
    assert metrics.error_rate(*pair) == pytest.approx(sklearn_metrics.zero_one_loss(*pair))


@pytest.mark.parametrize("average", ["per-class", "macro", "micro", "weighted"])
@given(label_pairs)
def test_averages_match_scikit_learn(average, pair):
    sklearn_average = None if average == "per-class" else average
    expected = sklearn_metrics.precision_recall_fscore_support(*pair, average=sklearn_average, zero_division=0)[:3]
    np.testing.assert_allclose([metric(*pair, average=average) for metric in RATIO_METRICS], expected)


@given(label_pairs)
def test_per_class_specificity_is_one_vs_rest(pair):
    expected = [tn / max(tn + fp, 1) for (tn, fp), _ in sklearn_metrics.multilabel_confusion_matrix(*pair)]
    np.testing.assert_allclose(metrics.specificity(*pair, average="per-class"), expected)


def test_positive_selects_positive_class():
    assert metrics.sensitivity(["spam", "spam", "ham"], ["spam", "ham", "ham"], positive="spam") == 0.5
    assert metrics.confusion_counts([-1, 1, 1], [1, 1, -1]) == (1, 1, 1, 0)


def test_column_and_row_vectors_do_not_broadcast():
    assert metrics.accuracy([[0], [1]], [0, 1]) == metrics.f1([[0], [1]], [[0, 1]]) == 1


def test_confusion_matrix_does_not_overflow_uint8():
    labels = np.arange(250, dtype=np.uint8)
    assert (metrics.confusion_matrix(labels, labels) == np.eye(250)).all()


def test_accuracy_accepts_object_arrays():
    assert metrics.accuracy(np.array(["a", "b"], dtype=object), ["a", "a"]) == 0.5
    assert metrics.accuracy(np.array([1, 0], dtype=object), [1, 1]) == 0.5


@pytest.mark.parametrize("metric", [metrics.accuracy, metrics.f1, metrics.confusion_matrix])
@pytest.mark.parametrize(
    ("y_true", "y_pred", "expected_message"),
    [
        ([1, 0], [1], "lengths differ"),
        ([], [], "empty"),
        ([1, np.nan], [1, 0], "NaN"),
        ([1, None], [1, 0], "not real numbers"),
        (["a", np.nan], ["a", "b"], "mixes text"),
        ([1, 0], [0.9, 0.2], "threshold"),
        ([1, 0], ["1", "0"], "same kind"),
        ([[1, 0], [0, 1]], [[1, 0], [0, 1]], "shape"),
        ([[1, 0], [0]], [1, 0], "different lengths"),
        (np.ma.array([1, 0], mask=[0, 1]), [1, 0], "masked"),
    ],
)
def test_metrics_reject_invalid_labels(metric, y_true, y_pred, expected_message):
    with pytest.raises(ValueError, match=expected_message):
        metric(y_true, y_pred)


@pytest.mark.parametrize("labels", [[0, 1, 2], [0, 2], ["spam", "ham"], ["spam"]])
def test_binary_average_requires_valid_positive_class(labels):
    with pytest.raises(ValueError, match="`positive`"):
        metrics.recall(labels, labels)


def test_unknown_average_and_too_many_classes_are_rejected():
    with pytest.raises(ValueError, match="macro"):
        metrics.f1([0], [0], average="mean")
    with pytest.raises(ValueError, match="limit"):
        metrics.confusion_matrix(range(5001), range(5001))
