"""Hidden checks of `wrangling`."""

import numpy as np
import pytest
from wrangling import centre, fill_missing, hold_out, load_table, scale_min_max, shuffle_rows, split_label

from reference import wrangling as ref

NAN = float("nan")


def same(result, expected):
    assert np.shape(result) == np.shape(expected)
    np.testing.assert_allclose(result, expected, atol=1e-9)


def measurements(rows, seed):
    return np.random.default_rng(seed).normal([0, 50, -3], [1, 20, 0.1], (rows, 3))


def loaded(folder, text):
    path = folder / "table.csv"
    path.write_text(text, encoding="utf-8")
    return load_table(str(path))


@pytest.mark.task("load_table", points=1)
def test_load_numbers(tmp_path):
    """Every row below the header is loaded, and nothing else."""
    same(loaded(tmp_path, "a,b\n1.5,-2\n3,4e2\n5,6\n"), [[1.5, -2], [3, 400], [5, 6]])


@pytest.mark.task("load_table", points=1)
def test_load_gaps(tmp_path):
    """An empty cell becomes NaN."""
    same(loaded(tmp_path, "a,b,c\n1,,3\n,5,6\n"), [[1, NAN, 3], [NAN, 5, 6]])


@pytest.mark.task("load_table", points=1)
def test_load_thin_tables(tmp_path):
    """A single row or a single column is still a 2-D table."""
    same(loaded(tmp_path, "a,b,c\n7,8,9\n"), [[7, 8, 9]])
    same(loaded(tmp_path, "a\n7\n8\n"), [[7], [8]])


@pytest.mark.task("fill_missing", points=1)
def test_fill_by_column():
    """Each gap is filled from the known values of its own column."""
    table = [[1, NAN, 0], [NAN, 40, 5], [2, NAN, 6], [9, 10, 7]]
    same(fill_missing(table), [[1, 25, 0], [4, 40, 5], [2, 25, 6], [9, 10, 7]])


@pytest.mark.task("fill_missing", points=1)
def test_fill_nothing():
    """A table without gaps stays as it is."""
    same(fill_missing(measurements(3, 1)), measurements(3, 1))


@pytest.mark.task("fill_missing", points=1)
def test_fill_keeps_its_argument():
    """Filling leaves the caller's table unchanged."""
    table = np.array([[NAN, 1], [2, 3]])
    same(fill_missing(table), [[2, 1], [2, 3]])
    assert np.isnan(table[0, 0])


@pytest.mark.task("split_label", points=1)
def test_label_in_any_column():
    """The labels may stand in any column."""
    for column in (0, 1, 2):
        features, labels = split_label(measurements(4, 2), column)
        X, y = ref.split_labels(measurements(4, 2), column)
        same(features, X)
        same(labels, y)


@pytest.mark.task("split_label", points=1)
def test_label_from_the_end():
    """A column may be counted from the end, and a single feature is still a table."""
    features, labels = split_label([[5, 1], [6, 0], [7, 0]], -1)
    same(features, [[5], [6], [7]])
    same(labels, [1, 0, 0])


@pytest.mark.task("shuffle_rows", points=2)
def test_shuffle_keeps_rows():
    """Every row survives a shuffle, whole and once."""
    table = np.arange(60).reshape(20, 3).tolist()
    assert sorted(np.asarray(shuffle_rows(np.array(table), np.random.default_rng(3))).tolist()) == table


@pytest.mark.task("shuffle_rows", points=2, hint="All the randomness must come from the generator that is passed in.")
def test_shuffle_follows_the_generator():
    """The order depends on the generator and on nothing else."""
    first, again, other = (
        np.asarray(shuffle_rows([[row] for row in range(20)], np.random.default_rng(seed))).tolist()
        for seed in (4, 4, 5)
    )
    assert first == again != other


@pytest.mark.task("shuffle_rows", points=2)
def test_shuffle_keeps_its_argument():
    """Shuffling leaves the caller's table unchanged."""
    table = measurements(20, 6)
    shuffle_rows(table, np.random.default_rng(6))
    same(table, measurements(20, 6))


@pytest.mark.task("hold_out", points=1)
def test_hold_out_last_rows():
    """The last rows are the test rows, and the others are the training rows."""
    train, test = hold_out(measurements(10, 7), 0.3)
    same(train, measurements(10, 7)[:7])
    same(test, measurements(10, 7)[7:])


@pytest.mark.task("hold_out", points=1)
def test_hold_out_rounds():
    """The number of test rows is rounded to the nearest whole number."""
    table = [[row, 0] for row in range(9)]
    assert [len(part) for part in hold_out(table, 0.2)] == [7, 2]
    assert [len(part) for part in hold_out(table, 0.35)] == [6, 3]
    assert [len(part) for part in hold_out(table, 0.4)] == [5, 4]


@pytest.mark.task("hold_out", points=1)
def test_hold_out_nothing():
    """With a share of 0, every row is a training row."""
    assert [len(part) for part in hold_out(measurements(5, 8), 0.0)] == [5, 0]


@pytest.mark.task("centre", points=1)
def test_centre_whole_numbers():
    """A square table of whole numbers is centred feature by feature."""
    same(centre([[1, 10], [2, 50]]), [[-0.5, -20], [0.5, 20]])


@pytest.mark.task("centre", points=1)
def test_centre_keeps_its_argument():
    """Centring moves the features without stretching them, and leaves the caller's table unchanged."""
    table, original = measurements(7, 9), measurements(7, 9)
    same(centre(table), original - ref.standard_scaler(original).offset)
    same(table, original)


@pytest.mark.task("scale_min_max", points=3)
def test_scale_training_rows():
    """Each feature of the training rows runs from 0 to 1."""
    expected = ref.min_max_scaler(measurements(8, 10))(measurements(8, 10))
    train, test = scale_min_max(measurements(8, 10), measurements(8, 10)[:3])
    same(train, expected)
    same(test, expected[:3])


@pytest.mark.task("scale_min_max", points=3, hint="The test rows stand for data that you have not seen yet.")
def test_scale_test_rows():
    """Test rows outside the training range are scaled like any others."""
    train, test = scale_min_max([[2, 10], [6, 11]], [[0, 13], [8, 10]])
    same(train, [[0, 0], [1, 1]])
    same(test, [[-0.5, 3], [1.5, 0]])


@pytest.mark.task("scale_min_max", points=3)
def test_scale_constant_feature():
    """A feature that is constant in training is only shifted."""
    train, test = scale_min_max([[4, 1], [4, 3]], [[7, 2]])
    same(train, [[0, 0], [0, 1]])
    same(test, [[3, 0.5]])


@pytest.mark.task("scale_min_max", points=3)
def test_scale_keeps_its_arguments():
    """Scaling leaves the caller's tables unchanged."""
    train, test = measurements(5, 11), measurements(2, 12)
    scale_min_max(train, test)
    same(train, measurements(5, 11))
    same(test, measurements(2, 12))
