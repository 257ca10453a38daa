import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays
from sklearn import preprocessing

from reference import wrangling


def test_split_labels_and_transpose():
    X, y = wrangling.split_labels([[1, 2, 3], [4, 5, 6]], column=1)
    assert (X.tolist(), y.tolist()) == ([[1, 3], [4, 6]], [2, 5])
    assert wrangling.transpose([[1, 2, 3], [4, 5, 6]]).tolist() == [[1, 4], [2, 5], [3, 6]]


def test_prior_and_baseline_accuracy():
    assert (wrangling.prior([1, 0, 0, 0]), wrangling.baseline_accuracy([1, 0, 0, 0])) == (0.25, 0.75)
    assert wrangling.baseline_accuracy(["a", "b", "c", "b"]) == 0.5


@given(st.integers(1, 200), st.integers(0, 99))
def test_sample_data_is_balanced_and_deterministic(row_count, seed):
    table = wrangling.sample_data(row_count, seed)
    assert table.shape == (row_count, 6)
    assert abs(2 * table[:, -1].sum() - row_count) == row_count % 2
    np.testing.assert_array_equal(table, wrangling.sample_data(row_count, seed))


@given(st.lists(st.sampled_from("abc"), min_size=5, max_size=50), st.floats(0.15, 0.85), st.booleans())
def test_train_test_split_keeps_each_row_with_its_label(y, test_share, stratify):
    split = wrangling.train_test_split(np.arange(len(y))[:, None], y, test_share, stratify=stratify)
    row_indices = np.concatenate([split.X_train, split.X_test]).ravel().astype(int)
    assert sorted(row_indices) == list(range(len(y)))
    assert [*split.y_train, *split.y_test] == [y[index] for index in row_indices]
    assert len(split.y_test) == round(test_share * len(y))
    if stratify:
        for label in "abc":
            assert abs(np.sum(split.y_test == label) - y.count(label) * len(split.y_test) / len(y)) < 1


def test_train_test_split_is_determined_by_seed():
    X, y = np.arange(40)[:, None], np.arange(40) % 2
    first, repeated, reseeded = (set(wrangling.train_test_split(X, y, seed=seed).X_test.flat) for seed in (1, 1, 2))
    assert first == repeated != reseeded


@pytest.mark.parametrize(
    ("fit_scaler", "sklearn_scaler_class"),
    [(wrangling.standard_scaler, preprocessing.StandardScaler), (wrangling.min_max_scaler, preprocessing.MinMaxScaler)],
)
@given(arrays(float, (9, 3), elements=st.integers(-50, 50).map(lambda tenths: tenths / 10)))
def test_scalers_fit_on_training_rows_only(fit_scaler, sklearn_scaler_class, X):
    np.testing.assert_allclose(fit_scaler(X[:6])(X[6:]), sklearn_scaler_class().fit(X[:6]).transform(X[6:]), atol=1e-9)


@pytest.mark.parametrize(
    ("function", "arguments", "expected_message"),
    [
        (wrangling.split_labels, ([[1], [0]],), "one column"),
        (wrangling.split_labels, ([[1, 0]], 2), "no column 2"),
        (wrangling.transpose, ([1, 2],), "shape"),
        (wrangling.prior, ([0, 2],), "0 or 1"),
        (wrangling.sample_data, (0,), "at least 1"),
        (wrangling.train_test_split, ([[1], [2]], [0]), "lengths differ"),
        (wrangling.train_test_split, ([[1], [2]], [0, 1], 0.1), "empty"),
        (wrangling.train_test_split, ([[1], [2]], [0, 1], np.nan), "test_share"),
        (wrangling.standard_scaler, ([[np.nan]],), "NaN"),
        (wrangling.min_max_scaler([[1, 2]]), ([[1]],), "columns"),
    ],
)
def test_wrangling_functions_reject_invalid_input(function, arguments, expected_message):
    with pytest.raises(ValueError, match=expected_message):
        function(*arguments)
