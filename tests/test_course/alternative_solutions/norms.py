"""The norms exercise, answered with loops and lists."""

import math

import numpy as np


def gaps(y, predicted):
    return [a - b for a, b in zip(np.array(y).flat, np.array(predicted).flat, strict=True)]


def l1(y, predicted):
    return sum(abs(gap) for gap in gaps(y, predicted))


def l2(y, predicted):
    return math.hypot(*gaps(y, predicted))


def mae(y, predicted):
    return l1(y, predicted) / np.size(y)


def rmse(y, predicted):
    return l2(y, predicted) / np.size(y) ** 0.5


def l1_penalty(weights, strength):
    _, *rest = np.array(weights).flat
    return sum(strength * abs(weight) for weight in rest)


def l1_penalty_gradient(weights, strength):
    _, *rest = np.array(weights).flat
    return [0] + [math.copysign(strength, weight) if weight else 0 for weight in rest]


def best_line(x, y, lines, norm):
    return list(min(lines, key=lambda line: norm(y, [line[0] * value + line[1] for value in x])))
