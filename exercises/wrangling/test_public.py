"""Public checks of `wrangling`, on the README's example. The hidden checks use other tables."""

from math import nan

import numpy as np
import pytest
from wrangling import centre, fill_missing, hold_out, load_table, scale_min_max, shuffle_rows, split_label

LOADED = [[10, 2, 0], [20, nan, 0], [30, 6, 1], [40, 4, 1]]
FILLED = [[10, 2, 0], [20, 4, 0], [30, 6, 1], [40, 4, 1]]
FEATURES = [[10, 2], [20, 4], [30, 6], [40, 4]]


@pytest.mark.task("load_table", points=1)
def test_load_table():
    """plants.csv has four rows of numbers, with one gap."""
    np.testing.assert_allclose(load_table("plants.csv"), LOADED)


@pytest.mark.task("load_table", points=1)
def test_load_table_of_one_row_or_column(tmp_path):
    """One row, or one column, is still a 2-D table."""
    (tmp_path / "row.csv").write_text("a,b\n1,2\n")
    (tmp_path / "column.csv").write_text("a\n1\n2\n")
    assert np.asarray(load_table(str(tmp_path / "row.csv"))).tolist() == [[1, 2]]
    assert np.asarray(load_table(str(tmp_path / "column.csv"))).tolist() == [[1], [2]]


@pytest.mark.task("fill_missing", points=1)
def test_fill_missing():
    """The gap in the example becomes 4."""
    np.testing.assert_allclose(fill_missing(LOADED), FILLED)


@pytest.mark.task("fill_missing", points=1)
def test_fill_missing_by_column():
    """Each gap gets the mean of its own column, and the argument is not changed."""
    table = np.array([[nan, 1], [2, 2], [3, nan], [10, 9]])
    np.testing.assert_allclose(fill_missing(table), [[5, 1], [2, 2], [3, 4], [10, 9]])
    assert np.isnan(table).sum() == 2, "The argument was changed."


@pytest.mark.task("split_label", points=1)
def test_split_label():
    """The example has two features and a label."""
    features, labels = split_label(FILLED, 2)
    np.testing.assert_allclose(features, FEATURES)
    np.testing.assert_allclose(labels, [0, 0, 1, 1])


@pytest.mark.task("split_label", points=1)
def test_split_label_in_other_columns():
    """The label may be in the first column, and -1 is the last."""
    features, labels = split_label(np.array([[1, 2, 3], [4, 5, 6]]), 0)
    assert (np.asarray(features).tolist(), list(labels)) == ([[2, 3], [5, 6]], [1, 4])
    features, labels = split_label([[1, 2], [3, 4]], -1)
    assert (np.asarray(features).tolist(), list(labels)) == ([[1], [3]], [2, 4])


@pytest.mark.task("shuffle_rows", points=2)
def test_shuffle_rows():
    """A shuffle gives the same rows in another order."""
    table = [[row, -row] for row in range(15)]
    shuffled = shuffle_rows(table, np.random.default_rng(0))
    assert np.shape(shuffled) == (15, 2)
    assert np.asarray(shuffled).tolist() != table
    assert sorted(np.asarray(shuffled).tolist()) == table


@pytest.mark.task("shuffle_rows", points=2)
def test_shuffle_rows_keeps_argument():
    """A shuffle does not change its argument, be it a list or an array."""
    rows = [[row, -row] for row in range(9)]
    for table in ([row[:] for row in rows], np.array(rows)):
        shuffled = shuffle_rows(table, np.random.default_rng(0))
        assert np.asarray(table).tolist() == rows, "The argument was changed."
        assert sorted(np.asarray(shuffled).tolist()) == rows


@pytest.mark.task("shuffle_rows", points=2)
def test_shuffle_rows_uses_rng():
    """All the randomness of a shuffle comes from `rng`."""
    first, repeated, other = (
        np.asarray(shuffle_rows([[row] for row in range(12)], np.random.default_rng(seed))).tolist()
        for seed in (1, 1, 2)
    )
    assert first == repeated, "Equal generators gave different results."
    assert first != other, "Different generators gave the same result."


@pytest.mark.task("hold_out", points=1)
def test_hold_out():
    """A share of 0.25 holds out the last of four rows."""
    train, test = hold_out(FEATURES, 0.25)
    np.testing.assert_allclose(train, [[10, 2], [20, 4], [30, 6]])
    np.testing.assert_allclose(test, [[40, 4]])


@pytest.mark.task("hold_out", points=1)
def test_hold_out_rounds():
    """The number of test rows is rounded to the nearest whole number, which may be 0."""
    for test_share, row_counts in ((0.45, [2, 2]), (0.3, [3, 1]), (0, [4, 0])):
        assert [len(part) for part in hold_out(np.array(FEATURES), test_share)] == row_counts


@pytest.mark.task("centre", points=1)
def test_centre():
    """The example's features are centred as in the README."""
    np.testing.assert_allclose(centre(FEATURES), [[-15, -2], [-5, 0], [5, 2], [15, 0]], atol=1e-9)


@pytest.mark.task("centre", points=1)
def test_centre_keeps_argument():
    """The mean may be a fraction, and the argument is not changed."""
    np.testing.assert_allclose(centre([[0, 1], [1, 4]]), [[-0.5, -1.5], [0.5, 1.5]])
    table = np.array([[0.0], [1.0], [8.0]])
    np.testing.assert_allclose(centre(table), [[-3], [-2], [5]])
    assert table.tolist() == [[0], [1], [8]], "The argument was changed."


@pytest.mark.task("centre", points=1)
def test_centre_fractions():
    """Values may be fractions."""
    np.testing.assert_allclose(centre([[0.25], [0.75]]), [[-0.25], [0.25]])


@pytest.mark.task("scale_min_max", points=3)
def test_scale_training_rows():
    """The training rows run from 0 to 1."""
    train, _ = scale_min_max([[10, 2], [20, 4], [30, 6]], [[40, 4]])
    np.testing.assert_allclose(train, [[0, 0], [0.5, 0.5], [1, 1]], atol=1e-9)


@pytest.mark.task("scale_min_max", points=3)
def test_scale_test_rows():
    """The test plant is taller than any in training."""
    _, test = scale_min_max([[10, 2], [20, 4], [30, 6]], [[40, 4]])
    np.testing.assert_allclose(test, [[1.5, 0.5]])


@pytest.mark.task("scale_min_max", points=3)
def test_scale_constant_feature():
    """A feature that is constant in training is shifted to 0 and not stretched."""
    train, test = scale_min_max([[3, 0], [3, 0.5]], [[5, -1]])
    np.testing.assert_allclose([*train, *test], [[0, 0], [0, 1], [2, -2]], atol=1e-9)


@pytest.mark.task("scale_min_max", points=3)
def test_scale_keeps_arguments():
    """Scaling does not change its arguments."""
    train, test = np.array([[2.0], [4.0]]), np.array([[3.0]])
    scale_min_max(train, test)
    assert (train.tolist(), test.tolist()) == ([[2], [4]], [[3]]), "An argument was changed."


@pytest.mark.task("scale_min_max", points=3)
def test_scale_fractions():
    """Test rows may hold fractions, below the training range too."""
    np.testing.assert_allclose(scale_min_max([[1], [3]], [[0.5]])[1], [[-0.25]])
