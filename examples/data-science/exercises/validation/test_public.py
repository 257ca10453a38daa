import numpy as np
import pandas as pd
import pytest
import validation
from sklearn.naive_bayes import GaussianNB


@pytest.mark.task("separate_target")
def test_separate_target():
    """The target is not among the features."""
    features, target = validation.separate_target(pd.DataFrame({"age": [30, 40], "cancelled": [1, 0]}))
    assert list(features.columns) == ["age"]
    assert list(target) == [1, 0]


@pytest.mark.task("split_members")
def test_split_members():
    """The test set has a quarter of the cancellations, whatever the seed."""
    X, y = np.arange(40).reshape(-1, 1), np.repeat([0, 1], [28, 12])
    splits = [validation.split_members(X, y, seed) for seed in range(4)]
    assert [y_test.sum() for *_, y_test in splits] == [3, 3, 3, 3]
    assert not np.array_equal(splits[0][1], splits[1][1]), "two seeds gave the same test set"


@pytest.mark.task("scale_features")
def test_scale_features():
    """The test set is measured against the training set."""
    _, scaled = validation.scale_features(np.array([[0.0], [2.0]]), np.array([[3.0], [5.0]]))
    assert scaled.ravel() == pytest.approx([2, 4])


@pytest.mark.task("build_pipeline")
def test_build_pipeline():
    """A higher penalty gives a lower C."""
    pipeline = validation.build_pipeline(4)
    assert len(pipeline) == 2
    assert pipeline[-1].get_params()["C"] == 0.25


@pytest.mark.task("estimate_auc")
def test_estimate_auc():
    """Four folds of the members give a known AUC."""
    members = pd.read_csv("members.csv")
    X, y = members[["monthly_trips"]].to_numpy(), members["cancelled"].to_numpy()
    assert validation.estimate_auc(GaussianNB(), X, y, 4) == pytest.approx(0.7261, abs=1e-4)


@pytest.mark.task("measure_recall")
def test_measure_recall():
    """The model finds one of the two cancellations in the test set."""
    X_train, X_test = np.array([[0.0], [1.0], [8.0], [9.0]]), np.array([[0.0], [1.0], [2.0], [9.0]])
    labels = np.array([0, 0, 1, 1])
    assert validation.measure_recall(GaussianNB(), X_train, X_test, labels, labels) == 0.5
