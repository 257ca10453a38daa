"""Public checks of `roc`, on the README's example. The hidden checks use other scores."""

from contextlib import suppress
from math import inf

import numpy as np
import pytest
from roc import auc, best_threshold, rates_at, roc_auc, roc_curve

Y_TRUE = [1, 1, 0, 0, 1, 0, 0]
SCORES = [0.9, 0.7, 0.7, 0.6, 0.55, 0.2, 0.2]
FPR = [0, 0, 1 / 4, 2 / 4, 2 / 4, 1]
TPR = [0, 1 / 3, 2 / 3, 2 / 3, 1, 1]


def panel(left, caption, colour, fpr, tpr):
    points = [(180 * float(x), 180 - 180 * float(y)) for x, y in zip(fpr, tpr, strict=True)]
    line = " ".join(f"{x:.1f},{y:.1f}" for x, y in points)
    dots = "".join(f'<circle cx="{x:.1f}" cy="{y:.1f}" r="3" fill="{colour}"/>' for x, y in points)
    return (
        f'<g transform="translate({left} 32)"><text x="90" y="-12" font-weight="bold">{caption}</text>'
        '<path d="M0 180V0H180V180H0L180 0" fill="none" stroke="#bbb"/>'
        f'<polyline points="{line}" fill="none" stroke="{colour}" stroke-width="2"/>{dots}'
        '<text x="-9" y="194">0</text><text x="180" y="196">1</text><text x="-10" y="5">1</text>'
        '<text x="90" y="200">false positive rate</text>'
        '<text transform="translate(-12 90) rotate(-90)">true positive rate</text></g>'
    )


def picture(fpr, tpr):
    return (
        '<svg xmlns="http://www.w3.org/2000/svg" width="460" height="244" viewBox="0 0 460 244" '
        'font-family="sans-serif" font-size="13" text-anchor="middle">'
        '<title>Your ROC curve beside the right one</title><rect width="460" height="244" fill="white"/>'
        f"{panel(35, 'Your curve', '#b3401a', fpr, tpr)}{panel(265, 'The right curve', '#1a5fb4', FPR, TPR)}</svg>"
    )


@pytest.mark.task("rates_at", points=1)
def test_rates_at():
    """At the threshold 0.7 the example's rates are 1/4 and 2/3."""
    assert tuple(rates_at(Y_TRUE, SCORES, 0.7)) == pytest.approx((1 / 4, 2 / 3))


@pytest.mark.task("rates_at", points=1)
def test_rates_beyond_scores():
    """The rates are 0 above every score and 1 below every score."""
    y_true, scores = np.array([0, 1]), np.array([-3, 8])
    assert [*rates_at(y_true, scores, 9), *rates_at(y_true, scores, -4)] == [0, 0, 1, 1]


@pytest.mark.task("roc_curve", points=3)
def test_curve_points(record_property):
    """The example's curve has the six points in the README."""
    fpr, tpr, _ = roc_curve(Y_TRUE, SCORES)
    with suppress(TypeError, ValueError):  # an answer that cannot be drawn is still judged below
        if [*fpr, *tpr] != pytest.approx(FPR + TPR):
            record_property("picture", picture(fpr, tpr))
    assert list(fpr) == pytest.approx(FPR)
    assert list(tpr) == pytest.approx(TPR)


@pytest.mark.task("roc_curve", points=3)
def test_curve_thresholds():
    """The thresholds are infinity and then each distinct score, from the highest down."""
    _, _, thresholds = roc_curve(Y_TRUE, SCORES)
    assert list(thresholds) == pytest.approx([inf, 0.9, 0.7, 0.6, 0.55, 0.2])


@pytest.mark.task("roc_curve", points=3)
def test_curve_of_unsorted_scores():
    """Scores are any finite numbers in any order, and each distinct score has a point."""
    fpr, tpr, thresholds = roc_curve(np.array([0, 1, 1, 0]), np.array([-2, 7, -2, 7 + 1e-10]))
    assert (list(fpr), list(tpr)) == ([0, 0.5, 0.5, 1], [0, 0, 0.5, 1])
    assert list(thresholds) == [inf, 7 + 1e-10, 7, -2]


@pytest.mark.task("auc", points=2)
def test_auc():
    """The area under the example's curve is 19/24."""
    assert auc(FPR, TPR) == pytest.approx(19 / 24)


@pytest.mark.task("auc", points=2)
def test_auc_of_one_bend():
    """The points are joined with straight lines, and may be unevenly spaced."""
    assert auc(np.array([0, 0.2, 1]), np.array([0, 0.7, 1])) == pytest.approx(0.75)


@pytest.mark.task("roc_auc", points=2)
def test_roc_auc():
    """The example's pairs give the same 19/24."""
    assert roc_auc(Y_TRUE, SCORES) == pytest.approx(19 / 24)


@pytest.mark.task("roc_auc", points=2)
def test_roc_auc_below_half():
    """Only the order of the scores matters, and an AUC below 0.5 is returned as it is."""
    assert roc_auc(np.array([0, 1, 0, 1]), np.array([30, 10, 20, 20])) == pytest.approx(1 / 8)


@pytest.mark.task("best_threshold", points=2)
def test_costly_misses():
    """When a miss costs 5 and a false alarm 1, the best threshold is 0.55."""
    assert best_threshold(Y_TRUE, SCORES, 1, 5) == pytest.approx(0.55)


@pytest.mark.task("best_threshold", points=2)
def test_flagging_nothing():
    """Flagging nothing can be the cheapest choice."""
    assert best_threshold([0, 1], [0.8, 0.3], 5, 1) == inf


@pytest.mark.task("best_threshold", points=2)
def test_equally_cheap_thresholds():
    """Of equally cheap thresholds, the highest wins."""
    assert best_threshold(np.array([1, 0, 1]), np.array([2, 5, 8]), 3, 3) == 8


@pytest.mark.task("best_threshold", points=2)
def test_flagging_everything():
    """Flagging everything can be the cheapest choice, and costs are per sample."""
    assert best_threshold([0, 0, 1], [6, 4, 1], 2, 5) == 1
    assert best_threshold([0, 0, 0, 1], [6, 5, 4, 1], 2, 5) == inf


@pytest.mark.task("best_threshold", points=2)
def test_tie_among_unsorted_scores():
    """The highest of equally cheap thresholds wins, in whatever order the scores come."""
    assert best_threshold([1, 0, 1], [1, 2, 3], 1, 1) == 3
