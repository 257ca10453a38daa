"""Hidden checks of `roc`."""

import numpy as np
import pytest
from roc import auc, best_threshold, rates_at, roc_auc, roc_curve

from reference import roc as ref


def scored(seed, decimals=6):
    """Forty samples, a third of them positive. Few decimals give many ties."""
    rng = np.random.default_rng(seed)
    y_true = rng.permutation([1] * 13 + [0] * 27)
    return y_true, (rng.normal(size=40) + y_true).round(decimals)


def check_curve(y_true, scores):
    expected = ref.roc_curve(y_true, scores)
    for part, right in zip(roc_curve(y_true, scores), expected, strict=True):
        assert len(part) == len(right)
        assert list(part) == pytest.approx(list(right))


def check_area(y_true, scores):
    expected = ref.roc_auc(y_true, scores)
    assert roc_auc(y_true, scores) == pytest.approx(expected)


@pytest.mark.task("rates_at", points=1)
def test_rates_between_scores():
    """Both rates are right at a threshold between two scores."""
    assert tuple(rates_at([1, 0, 0, 1, 0, 1, 0, 0], [7, 6, 5, 4, 3, 2, 1, 0], 3.5)) == pytest.approx((2 / 5, 2 / 3))


@pytest.mark.task("rates_at", points=1, hint="The README says on which side a score that equals the threshold falls.")
def test_rates_on_scores():
    """Both rates are right when scores equal the threshold."""
    y_true, scores = scored(1, decimals=0)
    for fpr, tpr, threshold in zip(*ref.roc_curve(y_true, scores), strict=True):
        assert tuple(rates_at(y_true, scores, threshold)) == pytest.approx((fpr, tpr))


@pytest.mark.task("rates_at", points=1)
def test_rates_beyond_scores():
    """The rates are 0 above every score and 1 below every score."""
    assert tuple(rates_at([0, 1, 1], [0.3, 0.2, 0.6], 2.0)) == (0, 0)
    assert tuple(rates_at([0, 1, 1], [0.3, 0.2, 0.6], -2.0)) == (1, 1)


@pytest.mark.task("roc_curve", points=3)
def test_curve_of_lists():
    """The curve of a few unsorted samples runs from (0, 0) to (1, 1)."""
    check_curve([0, 1, 0, 1, 0], [0.35, 0.8, 0.1, 0.3, 0.6])


@pytest.mark.task("roc_curve", points=3)
def test_curve_of_any_scores():
    """Scores need not lie between 0 and 1."""
    check_curve(*scored(2))


@pytest.mark.task("roc_curve", points=3, hint="No threshold can separate two equal scores.")
def test_curve_of_one_tie():
    """A tie gives one point, whichever sample comes first."""
    check_curve([0, 1], [0.5, 0.5])
    check_curve([1, 0], [0.5, 0.5])


@pytest.mark.task("roc_curve", points=3)
def test_curve_of_many_ties():
    """The curve has one point for each distinct score."""
    y_true, scores = scored(3, decimals=0)
    check_curve(y_true, scores.astype(int))


@pytest.mark.task("roc_curve", points=3)
def test_curve_of_close_scores():
    """Scores that are very close still get a point each."""
    check_curve([0, 1, 1], [0.50002, 0.50004, 0.50001])


@pytest.mark.task("auc", points=2)
def test_area_of_steps():
    """Vertical steps add no area."""
    assert auc([0, 0, 1], [0, 1, 1]) == pytest.approx(1.0)
    assert auc([0, 1, 1], [0, 0, 1]) == pytest.approx(0.0)


@pytest.mark.task("auc", points=2)
def test_area_of_a_slope():
    """The area under the diagonal is a half."""
    assert auc([0, 1], [0, 1]) == pytest.approx(0.5)


@pytest.mark.task("auc", points=2)
def test_area_of_uneven_points():
    """The area is right for unevenly spaced points."""
    fpr, tpr, _ = ref.roc_curve(*scored(4, decimals=0))
    expected = ref.auc(fpr, tpr)
    assert auc(fpr, tpr) == pytest.approx(expected)


@pytest.mark.task("roc_auc", points=2)
def test_auc_depends_on_order_only():
    """Only the order of the scores matters."""
    check_area([0, 1], [0.6, 0.9])
    check_area([1, 0, 0], [0.1, 0.2, 0.3])


@pytest.mark.task("roc_auc", points=2)
def test_auc_of_arrays():
    """AUC is right for classes of different sizes that overlap."""
    check_area(*scored(5))


@pytest.mark.task("roc_auc", points=2)
def test_auc_of_balanced_classes():
    """AUC is right for classes of the same size."""
    check_area([1, 1, 1, 0, 0, 0], [0.2, 0.5004, 0.9, 0.1, 0.5002, 0.8])


@pytest.mark.task("roc_auc", points=2, hint="The README says what a tied pair is worth.")
def test_auc_of_one_tie():
    """A tie is worth the same, whichever sample comes first."""
    check_area([0, 1], [0.5, 0.5])
    check_area([1, 0], [0.5, 0.5])


@pytest.mark.task("roc_auc", points=2)
def test_auc_of_many_ties():
    """AUC is right with many ties."""
    check_area(*scored(6, decimals=0))


@pytest.mark.task("best_threshold", points=2)
def test_threshold_follows_costs():
    """The threshold moves with the costs."""
    y_true, scores = scored(7, decimals=1)
    for costs in [(1, 1), (1, 7), (7, 1), (2, 3), (0.5, 1.25)]:
        expected = ref.best_threshold(y_true, scores, *costs)
        assert best_threshold(y_true, scores, *costs) == pytest.approx(expected)


@pytest.mark.task("best_threshold", points=2)
def test_threshold_flags_nothing():
    """When every alarm costs too much, the threshold flags nothing."""
    assert best_threshold([0, 1, 0], [0.7, 0.4, 0.2], 9, 2) == np.inf


@pytest.mark.task("best_threshold", points=2)
def test_threshold_flags_everything():
    """When every miss costs too much, the threshold flags everything."""
    assert best_threshold([1, 0, 1], [0.7, 0.4, -0.2], 2, 9) == pytest.approx(-0.2)


@pytest.mark.task("best_threshold", points=2, hint="The README says which of two equally cheap thresholds wins.")
def test_threshold_among_equals():
    """Equally cheap thresholds are settled by the stated rule."""
    assert best_threshold([0, 1, 0, 1], [1, 2, 3, 4], 3, 3) == 4
