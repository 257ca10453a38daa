import numpy as np
import pandas as pd
import pytest
import validation
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import StratifiedKFold
from sklearn.naive_bayes import GaussianNB

FEATURE_NAMES = ["monthly_trips", "metres_to_station", "age"]


@pytest.fixture
def members():
    return pd.read_csv("members.csv")


@pytest.fixture
def arrays(members):
    return members[FEATURE_NAMES].to_numpy(), members["cancelled"].to_numpy()


@pytest.mark.task("separate_target", points=1, hint="A model that sees the target learns nothing.")
def test_separate_target(members):
    """The features are all the other columns."""
    features, target = validation.separate_target(members.copy())
    pd.testing.assert_frame_equal(features, members[FEATURE_NAMES])
    pd.testing.assert_series_equal(target, members["cancelled"])


@pytest.mark.task("split_members", points=2, hint="Count each class in the test set, for several seeds.")
def test_split_members():
    """The split is stratified and repeatable, and keeps each row with its label."""
    X, y = np.arange(80).reshape(-1, 1), np.repeat([0, 1], [60, 20])
    test_sets = set()
    for seed in (11, 12, 13, 11):
        X_train, X_test, y_train, y_test = validation.split_members(X, y, seed)
        assert (len(y_train), len(y_test), y_test.sum()) == (60, 20, 5)
        assert np.array_equal(y[X_train.ravel()], y_train)
        test_sets.add(X_test.tobytes())
    assert len(test_sets) == 3


@pytest.mark.task("scale_features", points=2, hint="Whose mean is subtracted from the test set?")
def test_scale_features(arrays):
    """Both sets are scaled with the statistics of the training set."""
    X_train, X_test = arrays[0][:100], arrays[0][100:]
    for scaled, original in zip(validation.scale_features(X_train, X_test), (X_train, X_test), strict=True):
        np.testing.assert_allclose(scaled, (original - X_train.mean(axis=0)) / X_train.std(axis=0))


@pytest.mark.task("build_pipeline", points=1, hint="The pipeline has two steps, and C falls as the penalty rises.")
def test_build_pipeline():
    """The pipeline standardizes before it classifies."""
    pipeline = validation.build_pipeline(8)
    assert pipeline[-1].get_params()["C"] == pytest.approx(0.125)
    assert pipeline[:-1].fit_transform(np.array([[10.0], [30.0]])).ravel() == pytest.approx([-1, 1])


@pytest.mark.task("estimate_auc", points=2, hint="Check the metric, and how the folds are made.")
def test_estimate_auc(arrays):
    """The estimate is the mean AUC on the folds that were held out."""
    X, y = arrays
    scores = [
        roc_auc_score(y[test], GaussianNB().fit(X[train], y[train]).predict_proba(X[test])[:, 1])
        for train, test in StratifiedKFold(3, shuffle=True, random_state=0).split(X, y)
    ]
    assert validation.estimate_auc(GaussianNB(), X, y, 3) == pytest.approx(np.mean(scores))


@pytest.mark.task("measure_recall", points=2, hint="Which rows does the model learn from, and which is it scored on?")
def test_measure_recall(arrays):
    """Recall is measured on rows that the model has not seen."""
    X, y = arrays
    expected = GaussianNB().fit(X[:40], y[:40]).predict(X[40:][y[40:] == 1]).mean()
    assert validation.measure_recall(GaussianNB(), X[:40], X[40:], y[:40], y[40:]) == pytest.approx(expected)
